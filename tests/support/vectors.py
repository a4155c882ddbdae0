"""Made-up embedding models, and entries written straight to the outbox. PYTEST_DONT_REWRITE"""

import time
import uuid
import zlib
from contextlib import contextmanager
from subprocess import TimeoutExpired

import numpy as np
import psutil
import pytest
from django.db import transaction
from django.utils import timezone

from search import milvus
from search.embedding import EmbeddingUnavailable, calibration, embedders
from search.models import Entry
from search.vectors import outbox, rebuild, writer
from search.vectors.lookup import nearest
from tenants.models import EndUser

CALIBRATION = {answer for _, answer in calibration.PAIRS}


class MadeUpModel:
    """Gives each text its own random direction, unrelated to any other model's."""

    dimension = 32

    def __init__(self, name):
        self.identity = name
        self.embedded = []
        self.refuses = lambda text: False

    def queries(self, texts):
        if any(map(self.refuses, texts)):
            raise EmbeddingUnavailable("The model refused.")
        seeds = [zlib.crc32(f"{self.identity}/{text}".encode()) for text in texts]
        rows = np.array([np.random.default_rng(s).normal(size=self.dimension) for s in seeds])
        return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)

    def passages(self, texts):
        rows = self.queries(texts)
        self.embedded += [text for text in texts if text not in CALIBRATION]
        return rows


@pytest.fixture
def embedders_by_name(tenant, settings, monkeypatch):
    made = {name: MadeUpModel(name) for name in ("old", "new")}

    def shared(name, _base_url):
        if name not in made:
            raise EmbeddingUnavailable(f"{name} could not be loaded.")
        return made[name]

    monkeypatch.setattr(embedders, "_shared", shared)
    monkeypatch.setattr(writer, "TURN_SECONDS", 600)
    settings.EMBEDDING_MODEL = "old"
    settings.MILVUS_CONSISTENCY = "Strong"
    return made


@pytest.fixture
def old(embedders_by_name):
    return embedders_by_name["old"]


@pytest.fixture
def new(embedders_by_name):
    return embedders_by_name["new"]


@pytest.fixture
def lite(services):
    """The embedded Milvus, for tests of what only it does."""
    if "milvus" not in services:
        pytest.skip("This needs the embedded Milvus Lite.")
    return services["milvus"]


@contextmanager
def killed(lite):
    lite.process.kill()
    lite.process.wait()
    try:
        yield
    finally:
        lite.start()
        lite.wait_until_ready()
        wait_for_milvus()


@contextmanager
def out_of_room(lite):
    """No file of Lite's can grow. If it ends, it is started again, as the supervisor would."""
    process = psutil.Process(lite.process.pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        try:
            lite.process.wait(timeout=5)
        except TimeoutExpired:
            process.rlimit(psutil.RLIMIT_FSIZE, limits)
        else:
            lite.start()
            lite.wait_until_ready()
            wait_for_milvus()


def wait_for_milvus():
    deadline = time.monotonic() + 30
    while True:
        try:
            return milvus.is_lite()
        except milvus.VectorsUnavailable:
            assert time.monotonic() < deadline
            time.sleep(0.02)


def customer(number):
    """Customers whose numbers differ by 64 share one of a small tenant's partitions."""
    id = uuid.UUID(int=uuid.uuid4().int >> 16 << 16 | number)
    return EndUser.objects.create(id=id, external_id=f"customer-{number}")


def lines(count, word="line"):
    return [f"{word} {number}" for number in range(count)]


@transaction.atomic
def store(owner, *texts, source="messages", **fields):
    entries = Entry.objects.bulk_create(
        Entry(
            end_user=owner,
            source=source,
            item_id=uuid.uuid4(),
            text=text,
            terms=[],
            created_at=timezone.now(),
            **fields,
        )
        for text in texts
    )
    outbox.owe(entries)
    return [entry.id for entry in entries]


@transaction.atomic
def remove(*ids):
    entries = Entry.objects.filter(id__in=ids)
    outbox.owe(entries)
    entries.delete()


def found(owner, text="anything", sources=("messages", "memories"), limit=1000, **filters):
    return nearest(
        text, end_user_id=owner and owner.id, sources=sources, limit=limit, **filters
    )().cosines


def finds_itself(owner, text):
    """True if the index holds the very vector that the query's model gives this text."""
    return max(found(owner, text).values(), default=0) > 0.999


def live():
    return rebuild.collections()[0]
