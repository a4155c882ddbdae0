import shutil
from typing import Any

from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from config import probes
from config.settings.env import DATA_DIR
from conversations import llm
from conversations.llm.errors import ModelError
from search.embedding import EmbeddingUnavailable, embedder
from tenants.background import backlog
from tenants.management.base import ActionCommand
from tenants.models import Tenant
from tenants.scope import tenant_scope


class Command(ActionCommand):
    help = "Check each service and model, and say what to fix."

    def handle(self, **options: Any) -> None:
        checks = {**probes.SERVICES, "disk": _disk, "embedding model": _embedding_model}
        if llm.configured():
            checks["language model"] = _language_model
        if not probes.postgres():
            checks["migrations"] = _migrations
            if not _migrations():
                checks["background work"] = _background_work
        faults = 0
        for name, check in checks.items():
            fault = check()
            faults += bool(fault)
            self.stdout.write(f"{name:16} {fault or 'ok'}")
        if faults:
            raise CommandError(f"{faults} of {len(checks)} checks failed.")


def _disk() -> str | None:
    free = shutil.disk_usage(DATA_DIR).free
    return f"Only {free // 2**20} MB are free in {DATA_DIR}." if free < 2**30 else None


def _embedding_model() -> str | None:
    try:
        embedder().queries(["Is this working?"])
    except EmbeddingUnavailable as error:
        return str(error)
    return None


def _language_model() -> str | None:
    try:
        llm.chat(messages=[{"role": "user", "content": "Reply with one word."}])
    except ModelError as error:
        return str(error)
    return None


def _migrations() -> str | None:
    executor = MigrationExecutor(connection)
    unapplied = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return "Some are not applied: run `jide migrate`." if unapplied else None


def _background_work() -> str | None:
    failing = []
    for tenant in Tenant.objects.all():
        with tenant_scope(tenant):
            if backlog().failed:
                failing.append(tenant.name)
    return f"Some has failed for {', '.join(failing)}: see the admin." if failing else None
