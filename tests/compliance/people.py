"""A customer who has a row in every table, and ways to look for what is left of them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from io import StringIO

from django.core.management import call_command
from django.db import connection, transaction

from compliance.linking import link_ids
from compliance.models import ImportTrace
from conversations.log import append_messages
from conversations.models import FailedBatch, Redaction
from memory.actions import remember_all
from memory.drafts import Draft
from memory.models import Alias, Conflict
from tenants import ledger
from tenants.audit import OPERATOR
from tenants.scope import current_tenant, tenant_scope


def populate(user_id, marker="KX-4471"):
    chat = [{"role": "user", "content": text} for text in (f"My locker is {marker}", "Thanks!")]
    session, (said, thanks), _ = append_messages(user_id, "chat-1", chat)
    person = session.end_user
    drafts = [
        Draft(f"Locker {marker}", citations={said.id: marker}, triples=[("user", "has", marker)]),
        Draft("Likes tea", metadata={"user_id": "omar", "note": marker}),
    ]
    first, second = sorted(m.id for m, _ in remember_all(person, drafts, actor=OPERATOR))
    Conflict.objects.create(end_user=person, first_id=first, second_id=second, dismissed=True)
    Alias.objects.create(
        end_user=person, alias="box", entity=marker, alias_key="box", entity_key="k"
    )
    Redaction.objects.create(message=thanks, body={"role": "user", "content": marker})
    ImportTrace.objects.create(end_user=person, kind="memory", fingerprint=first)
    FailedBatch.objects.create(
        session=session, work="summary", after=0, through=1, error="Cut off."
    )
    return person


def populate_with_two_ids(user_id, marker="KX-4471"):
    populate(user_id, marker)
    return link_ids(f"{user_id} as {marker}", into=user_id, actor=OPERATOR)


def tables_holding(text):
    """Searches every column of every table."""
    with connection.cursor() as cursor:

        def holds(table):
            cursor.execute(f"SELECT FROM {table} t WHERE strpos(t::text, %s) > 0 LIMIT 1", [text])
            return cursor.rowcount

        return {table for table in connection.introspection.table_names() if holds(table)}


@contextmanager
def then_restored():
    """Postgres goes back to where it was, as in a restore. The ledger does not."""
    with transaction.atomic():
        yield
        ledger.write_owed()
        transaction.set_rollback(True)


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()


def in_thread(function):
    """Start a function on a connection of its own, in this tenant. Returns its future."""
    tenant = current_tenant()

    def run():
        try:
            with tenant_scope(tenant):
                return function()
        finally:
            connection.close()

    return ThreadPoolExecutor(1).submit(run)


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM pg_locks WHERE NOT granted")
        return cursor.rowcount > 0
