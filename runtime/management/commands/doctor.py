import difflib
import os
import shutil
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from conversations.extraction.trial import SAMPLE, extract_sample
from conversations.llm.errors import ModelError
from conversations.llm.providers import operators_provider
from runtime import probes
from search.embedding import EmbeddingUnavailable, embedder
from tenants.background import backlog
from tenants.management.base import ActionCommand
from tenants.models import Tenant
from tenants.own_model import own_key
from tenants.scope import tenant_scope
from webhooks.models import Webhook

LEAST_FREE_BYTES = 2**30
LEAST_SECRET_LENGTH = 50
LONGEST_SILENCE = timedelta(seconds=30)  # Sweeps come every few seconds.


class Command(ActionCommand):
    help = "Check the settings, each service and each model, and say what to fix."

    def handle(self, **options: Any) -> None:
        self.faults = 0
        self.report("settings", _settings)
        self.report("disk", _disk)
        self.report("erasure ledger", _ledger)
        answering = {name: self.report(name, probe) for name, probe in probes.SERVICES.items()}
        if answering["postgres"] and self.report("migrations", _migrations):
            self.report("worker", _worker)
            self.report("background work", _background_work)
            self.report("tenants' secrets", _secrets)
        self.try_out("embedding model", _embedding)
        if settings.LLM_MODEL != "none":
            self.try_out("language model", _extraction)
        if self.faults:
            raise CommandError(f"Checks that failed: {self.faults}.")

    def report(self, name: str, probe: probes.Probe) -> bool:
        fault = probe()
        self.faults += bool(fault)
        self.stdout.write(f"{name:16} {fault or 'ok'}")
        return not fault

    def try_out(self, name: str, work: Callable[[], str]) -> None:
        """Give a model a piece of its real work, and show what came back."""
        try:
            outcome = f"ok: {work()}"
        except (EmbeddingUnavailable, ModelError) as error:
            outcome = str(error)
            self.faults += 1
        self.stdout.write(f"{name:16} {outcome}")


def _settings() -> str | None:
    # Only near misses: a platform such as Kubernetes sets JIDE_ variables of its own.
    faults = [
        f"{name} is ignored: did you mean {meant}?"
        for name in sorted(os.environ.keys() - settings.KNOWN_VARIABLES)
        if name.startswith("JIDE_")
        for meant in difflib.get_close_matches(name, settings.KNOWN_VARIABLES, n=1, cutoff=0.85)
    ]
    if len(settings.SECRET_KEY) < LEAST_SECRET_LENGTH:
        faults.append(f"JIDE_SECRET_KEY needs at least {LEAST_SECRET_LENGTH} random characters.")
    return " ".join(faults) or None


def _disk() -> str | None:
    stores = {
        settings.POSTGRES_DIR: settings.RUNS_POSTGRES,
        settings.MILVUS_DIR: settings.RUNS_MILVUS,
    }
    for folder, in_use in stores.items():
        if folder.exists() and not in_use:
            return f"{folder} is not used, and no erasure reaches it: delete it if you have moved."
    free = shutil.disk_usage(settings.DATA_DIR).free
    if free < LEAST_FREE_BYTES:
        return f"Only {free // 2**20} MB are free in {settings.DATA_DIR}."
    return None


def _ledger() -> str | None:
    ledger = settings.ERASURE_LEDGER
    nearest = next(path for path in [ledger, *ledger.parents] if os.access(path, os.F_OK))
    right_kind = nearest.is_file() if nearest == ledger else nearest.is_dir()
    if not (right_kind and os.access(nearest, os.W_OK)):
        return f"{ledger} cannot be written, so no erasure can finish: check JIDE_ERASURE_LEDGER."
    return None


def _migrations() -> str | None:
    executor = MigrationExecutor(connection)
    unapplied = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return "Some are not applied: run `jide migrate`." if unapplied else None


def _worker() -> str | None:
    silence = probes.connected_processes().get("jide worker")
    if silence is None or silence > LONGEST_SILENCE:
        return "None is at work: start `jide worker` and `jide beat`."
    return None


def _background_work() -> str | None:
    failing = _tenants_where(lambda: backlog().failed > 0)
    return f"Some work has failed in {failing}: see the admin." if failing else None


def _secrets() -> str | None:
    lost = _tenants_where(
        lambda: own_key() is None or any(each.secret is None for each in Webhook.objects.all())
    )
    advice = "put back the earlier JIDE_SECRET_KEY, or have their admins set them again"
    return f"Model keys or webhook secrets of {lost} cannot be read: {advice}." if lost else None


def _tenants_where(is_so: Callable[[], bool]) -> str:
    names = []
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant):
            if is_so():
                names.append(tenant.name)
    return ", ".join(names)


def _embedding() -> str:
    (vector,) = embedder().queries([SAMPLE])
    start = ", ".join(f"{number:.3f}" for number in vector[:3])
    return f"a sentence became {len(vector)} dimensions: {start}, …"


def _extraction() -> str:
    found = extract_sample(provider=operators_provider())
    kept = "; ".join(f"{memory.content!r} ({memory.type})" for memory in found.memories)
    return f"from {SAMPLE!r} it would keep {kept or 'nothing, so it may be too weak a model'}"
