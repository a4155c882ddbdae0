from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.utils import timezone

from search import milvus
from search.models import Entry, OutboxRow
from search.vectors import outbox, sync, writer
from tenants.audit import OPERATOR
from tenants.background import Backlog, backlog, retry_failed
from tenants.scope import tenant_scope
from tests.support.vectors import customer, finds_itself, found, lines, live, remove, store

pytest_plugins = ["tests.support.vectors"]
pytestmark = pytest.mark.usefixtures("embedders_by_name")


def retry_now():
    outbox.waiting().update(due_at=timezone.now())
    writer.take_turn()


def test_an_entry_is_pending_until_it_can_be_found(mei, settle):
    store(mei, "hello", "goodbye")
    assert backlog() == Backlog(pending=2)

    settle()

    assert backlog() == Backlog()
    assert finds_itself(mei, "goodbye")


def test_a_write_that_is_rolled_back_owes_nothing(mei, queued):
    with transaction.atomic():
        store(mei, "hello")
        transaction.set_rollback(True)

    assert backlog() == Backlog()
    assert queued == []


def test_a_sweep_finds_the_write_whose_task_was_lost(mei, queued, settle):
    store(mei, "hello")
    queued.clear()

    settle()

    assert finds_itself(mei, "hello")


def test_a_deleted_entry_loses_its_vector(mei, settle):
    gone, kept = store(mei, "one", "two")
    settle()

    remove(gone)
    settle()

    assert list(found(mei)) == [kept]


def test_an_entry_deleted_before_its_turn_is_never_embedded(mei, old, settle):
    remove(*store(mei, "secret"))

    settle()

    assert old.embedded == []
    assert backlog() == Backlog()


def test_a_passage_said_twice_in_a_batch_is_embedded_once(mei, old, settle):
    store(mei, "ok", "ok", "thanks")

    settle()

    assert sorted(old.embedded) == ["ok", "thanks"]
    assert len(found(mei)) == 3


def test_a_new_expiry_reaches_milvus_without_the_model(mei, old, settle):
    store(mei, "hello")
    settle()
    assert finds_itself(mei, "hello")

    Entry.objects.update(expires_at=timezone.now())
    outbox.owe(Entry.objects.all())
    settle()

    assert found(mei, alive_at=timezone.now()) == {}
    assert finds_itself(mei, "hello")
    assert old.embedded == ["hello"]


def test_a_batch_done_again_after_a_crash_leaves_one_row_an_entry(mei, settle):
    store(mei, *lines(3))
    settle()

    outbox.owe(Entry.objects.all())
    settle()

    assert milvus.count(live()) == len(found(mei)) == 3


def test_a_fresh_message_goes_ahead_of_its_tenants_import(mei, old):
    store(mei, *lines(5 * writer.BATCH))
    store(mei, "fresh")

    while not old.embedded:
        writer.step()

    assert finds_itself(mei, "fresh")
    assert backlog().pending > 3 * writer.BATCH


def test_a_batch_gathers_the_rows_of_those_who_have_waited_longest(tenant):
    first, second = customer(1), customer(2)
    ids = [store(owner, "hello")[0] for owner in (first, second, second, first)]

    assert {row.entry_id for row in outbox.next_batch(3)} == {ids[0], ids[3], ids[1]}


def test_an_import_keeps_one_task_in_the_queue_and_takes_turns(
    mei, other_tenant, old, queued, settle, monkeypatch
):
    monkeypatch.setattr(writer, "TURN_SECONDS", 0)
    for part in range(5):
        store(mei, *lines(writer.BATCH, f"part {part}"))
    with tenant_scope(other_tenant):
        store(None, "the other tenant's", source="documents")
    assert len(queued) == 2

    settle()

    assert old.embedded.index("the other tenant's") <= writer.BATCH


def test_a_tenant_has_one_writer_at_a_time(tenant, mei, old):
    def second_writer():
        with tenant_scope(tenant):
            writer.take_turn()
        connection.close()

    store(mei, "hello")
    with sync.writer_lock(), ThreadPoolExecutor() as pool:
        pool.submit(second_writer).result()
    assert old.embedded == []

    with ThreadPoolExecutor() as pool:
        pool.submit(second_writer).result()
    assert old.embedded == ["hello"]


def test_an_entry_that_the_model_refuses_fails_alone_and_can_be_retried(mei, old, settle):
    old.refuses = lambda text: text == "line 7"
    store(mei, *lines(20))
    settle()
    assert len(found(mei)) == 19
    assert backlog() == Backlog(pending=1)

    for _ in range(outbox.MAX_ATTEMPTS):
        retry_now()
    assert backlog() == Backlog(failed=1)

    old.refuses = lambda text: False
    retry_failed(actor=OPERATOR)
    settle()
    assert finds_itself(mei, "line 7")
    assert backlog() == Backlog()


def test_a_failure_goes_with_its_entry(mei):
    [id] = store(mei, "hello")
    OutboxRow.objects.update(due_at=None)
    assert backlog() == Backlog(failed=1)

    Entry.objects.filter(id=id).delete()

    assert backlog() == Backlog()


def test_however_long_the_model_is_away_nothing_fails(mei, old):
    old.refuses = lambda text: True
    store(mei, "hello")

    for _ in range(2 * outbox.MAX_ATTEMPTS):
        retry_now()
    assert backlog() == Backlog(pending=1)
    assert not outbox.due().exists()

    old.refuses = lambda text: False
    retry_now()
    assert finds_itself(mei, "hello")


def test_a_bulk_write_is_flushed_less_often_but_in_full_at_its_end(mei, lite):
    store(mei, *lines(writer.BATCH + 1))

    while outbox.due().count() > 1:
        writer.step()
    assert live().unflushed == writer.BATCH

    writer.step()
    assert live().unflushed == 0


def test_a_quiet_tenants_last_rows_are_flushed(mei, lite, settings, settle):
    store(mei, "hello")
    writer.take_turn()
    folder = settings.EMBEDDED_COLLECTIONS_DIR / live().name
    assert not any(folder.rglob("*.parquet"))

    settle()

    assert any(folder.rglob("*.parquet"))
