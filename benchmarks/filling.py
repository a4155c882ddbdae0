"""Filling both stores with repeated real texts, each embedded once.

The rows are those that the API and the worker would write, less extracted memories. But each
vector is moved at random from its text's, so that none is a repeat. And Milvus gets them in larger
batches than from the worker, and so holds them in fewer files.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from unittest import mock

import numpy as np
from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from benchmarks import datasets
from conversations.log import index_messages
from conversations.models import Message, Session
from conversations.turns import tokens_of
from documents.models import Chunk, Document, Format
from language.pieces import split
from runtime.evaluation.cases import Customer
from search import index, milvus
from search.embedding import embedder
from search.milvus.rows import Row
from search.models import Collection, Entry, OutboxRow, Source
from search.vectors import partitions, rebuild, sync
from tenants.models import EndUser, Tenant
from tenants.scope import tenant_scope

SESSION = 200  # Messages.
DOCUMENT = 500  # Chunks.
BATCH = 4000
# A vector is moved by this share of the difference between two others. That leaves repeats about
# half as alike as they were, measured from the mean of all.
SCATTER = 0.5


def add_messages(tenant: Tenant, texts: Sequence[Customer], *, users: int, each: int) -> None:
    bodies = endless_bodies(texts)
    with _in_place_of_the_worker(tenant):
        for user in range(users):
            person = EndUser.objects.create(external_id=str(user))
            for number in range(each // SESSION):
                add_session(person, str(number), list(islice(bodies, SESSION)))


def endless_bodies(texts: Sequence[Customer]) -> Iterator[dict]:
    return cycle(
        message.model_dump(exclude={"id"})
        for customer in texts
        for session in customer.sessions
        for message in session.messages
    )


def add_chunks(tenant: Tenant, data: Path, count: int) -> list[str]:
    """Repeat XQuAD's passages in both languages. Returns questions about them."""
    passages = [*datasets.xquad(data, "zh"), *datasets.xquad(data, "en")]
    pieces = cycle(piece for passage in passages for piece in split(passage.text))
    with _in_place_of_the_worker(tenant):
        for number in range(count // DOCUMENT):
            _add_document(str(number), list(islice(pieces, DOCUMENT)))
    return [question for passage in passages for question in passage.questions.values()]


@transaction.atomic
def add_session(person: EndUser, name: str, bodies: list[dict]) -> Session:
    session = Session.objects.create(end_user=person, external_id=name, last_position=len(bodies))
    messages = Message.objects.bulk_create(
        Message(
            end_user=person,
            session=session,
            position=position,
            role=body["role"],
            body=body,
            tokens=tokens_of(body),
            created_at=timezone.now(),
        )
        for position, body in enumerate(bodies, start=1)
    )
    index_messages((message, message.body) for message in messages)
    return session


@transaction.atomic
def _add_document(name: str, texts: list[str]) -> None:
    document = Document.objects.create(
        external_id=name, title=name, format=Format.TEXT, chunk_count=len(texts)
    )
    chunks = Chunk.objects.bulk_create(
        Chunk(document=document, position=position, content=text)
        for position, text in enumerate(texts)
    )
    index.add(
        index.Item(
            Source.DOCUMENTS,
            chunk.id,
            None,
            chunk.content,
            chunk.created_at,
            thread=document.id,
            position=chunk.position,
        )
        for chunk in chunks
    )


def write_vectors() -> Collection:
    """Give the tenant's entries their vectors. The caller holds the writer's lock."""
    collection = rebuild.begin(settings.EMBEDDING_MODEL)
    entries = Entry.objects.defer("terms").order_by("id").iterator(BATCH)
    while batch := list(islice(entries, BATCH)):
        real = np.array([_vector_of(entry.passage()) for entry in batch])
        random = np.random.default_rng(batch[0].id)
        vectors = real + SCATTER * (random.permutation(real) - random.permutation(real))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        rows = [Row.of(entry) for entry in batch]
        for row, vector in zip(rows, vectors.tolist(), strict=True):
            row.vector = vector
        with in_bulk():
            milvus.put(collection, rows)
        if collection.on_lite:
            milvus.flush(collection)
    collection.change(live=True, walk_left=0)
    OutboxRow.objects.all().delete()
    return collection


def in_bulk() -> AbstractContextManager[int]:
    return mock.patch("search.milvus.data.LITE_ROWS_A_CALL", BATCH)


@cache
def _vector_of(passage: str) -> np.ndarray:
    return embedder().passages([passage])[0]


@contextmanager
def _in_place_of_the_worker(tenant: Tenant) -> Iterator[None]:
    """Keep the tenant's writer away while entries are added, then do its work."""
    with tenant_scope(tenant), sync.writer_lock():
        yield
        analyse()
        collection = write_vectors()
        for home in partitions.crowded(collection):
            partitions.rewrite(collection, home)
    analyse()


def analyse() -> None:
    """Do now what autovacuum would otherwise do in the middle of the timing."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
