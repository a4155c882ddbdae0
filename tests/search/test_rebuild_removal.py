from contextlib import suppress
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from search import milvus
from search.milvus import VectorsUnavailable
from search.models import Entry, OutboxRow
from search.vectors import rebuild, writer
from search.vectors.removal import erase_vectors, purge_deleted
from tests.support.vectors import customer, found, killed, lines, live, out_of_room, remove, store

pytest_plugins = ["tests.support.vectors"]
pytestmark = pytest.mark.usefixtures("embedders_by_name")


@pytest.fixture
def mei(tenant):
    return customer(1)


@pytest.fixture
def neighbour(tenant):
    return customer(65)


@pytest.fixture
def files_with(lite, old, settings):
    """The kinds of Milvus's files in which a text's vector can be read."""

    def files_with(text):
        vector = old.queries([text])[0].tobytes()
        paths = settings.EMBEDDED_COLLECTIONS_DIR.parent.rglob("*")
        return {path.suffix for path in paths if path.is_file() and vector in path.read_bytes()}

    return files_with


def erase(end_user):
    Entry.objects.filter(end_user=end_user).delete()
    return erase_vectors(end_user.id)


def test_erasure_counts_the_persons_vectors_and_leaves_their_neighbours(
    mei, neighbour, old, settle
):
    store(mei, *lines(150, "mei"))
    store(neighbour, *lines(150))
    store(None, "shared", source="memories")
    settle()
    before, embedded = found(neighbour), len(old.embedded)

    report = erase(mei)

    assert (report.removed, report.remaining) == (150, 0)
    assert report.files_rewritten == live().on_lite
    assert len(found(mei)) == 1
    assert found(neighbour) == pytest.approx(before, abs=1e-6)
    assert len(old.embedded) == embedded
    assert erase_vectors(mei.id).removed == 0


def test_an_erasure_that_finds_no_room_leaves_nothing_once_it_is_repeated(
    mei, neighbour, lite, files_with, settle, monkeypatch
):
    store(mei, "erased")
    kept = store(neighbour, "kept")
    settle()
    drop_partition = milvus.drop_partition

    with monkeypatch.context() as patch, pytest.raises(VectorsUnavailable):
        patch.setattr(milvus, "drop_partition", out_of_room(lite)(drop_partition))
        erase(mei)

    assert erase(mei).remaining == 0
    assert files_with("erased") == set()
    assert found(neighbour).keys() == set(kept)


def test_erased_vectors_leave_segments_and_the_log_and_stay_away(
    mei, neighbour, lite, files_with, settle
):
    store(mei, "flushed")
    [deleted] = store(mei, "deleted earlier")
    kept = store(neighbour, "kept")
    settle()
    remove(deleted)
    store(mei, "unflushed")
    writer.take_turn()
    assert files_with("flushed") == files_with("deleted earlier") == {".parquet"}
    assert files_with("unflushed") == {".arrow"}

    erase(mei)

    assert not files_with("flushed") | files_with("deleted earlier") | files_with("unflushed")
    assert files_with("kept")
    with killed(lite):
        pass
    assert found(mei) == {}
    assert list(found(neighbour)) == kept


def test_the_read_back_reports_vectors_that_are_still_there(mei, lite, settle):
    store(mei, "her entry was not deleted")
    settle()

    assert erase_vectors(mei.id).remaining == 1


def test_a_neighbour_is_served_throughout_and_after_a_crash_at_any_point(
    mei, neighbour, lite, files_with, settle, monkeypatch
):
    kept = set(store(neighbour, *lines(3)))
    store(mei, "secret")
    settle()
    call = milvus.connection.call
    allowed = calls = 0

    def crashing(method, *args, **kwargs):
        nonlocal calls
        if method in ("insert", "create_partition", "flush", "drop_partition"):
            assert found(neighbour).keys() == kept
            calls += 1
            if calls > allowed:
                raise VectorsUnavailable
        return call(method, *args, **kwargs)

    monkeypatch.setattr(milvus.data, "call", crashing)
    monkeypatch.setattr(milvus.collections, "call", crashing)
    report = None
    while report is None:
        allowed, calls = allowed + 1, 0
        with suppress(VectorsUnavailable):
            report = erase(mei)

    assert allowed > 5
    assert not files_with("secret")
    assert found(neighbour).keys() == kept


def test_an_erasure_during_a_change_of_model_holds(mei, neighbour, settings, settle):
    store(mei, *lines(3, "mei"))
    kept = store(neighbour, "kept")
    settle()
    settings.EMBEDDING_MODEL = "new"
    writer.step()
    writer.step()
    assert [milvus.count(each, mei.id.hex) for each in rebuild.collections()] == [3, 3]

    erase(mei)

    assert [milvus.count(each, mei.id.hex) for each in rebuild.collections()] == [0, 0]
    settle()
    assert live().model == "new"
    assert found(mei) == {}
    assert list(found(neighbour)) == kept


def test_vectors_still_owed_to_an_erased_person_are_never_written(mei, old, settle):
    store(mei, "secret")

    assert erase(mei).removed == 0
    settle()

    assert old.embedded == []


def test_erasure_does_not_succeed_while_milvus_is_down(mei, lite):
    with killed(lite), pytest.raises(VectorsUnavailable):
        erase(mei)


def test_a_purge_takes_every_deleted_vector_out_of_the_files(mei, files_with, settle):
    gone, kept = store(mei, "gone", "kept")
    [chunk] = store(None, "old policy", source="documents")
    settle()
    remove(gone, chunk)
    settle()
    assert files_with("gone")
    assert files_with("old policy")

    purge_deleted()

    assert not files_with("gone") | files_with("old policy")
    assert list(found(mei)) == [kept]


def test_a_purge_first_applies_the_deletions_that_are_owed(mei, settle):
    gone, kept = store(mei, "gone", "kept")
    settle()
    remove(gone)

    purge_deleted()

    assert list(found(mei)) == [kept]


def test_a_purge_rewrites_only_the_partitions_in_which_something_was_deleted(
    mei, lite, settings, settle
):
    gone, _ = store(mei, "gone", "kept")
    store(customer(2), "untouched")
    settle()
    remove(gone)
    settle()
    partitions = settings.EMBEDDED_COLLECTIONS_DIR / live().name / "partitions"

    def files():
        return {path.relative_to(partitions) for path in partitions.glob("*/data/*")}

    before = files()
    purge_deleted()
    after = files()
    purge_deleted()

    assert {path.parts[0] for path in before ^ after} == {"owners_1"}
    assert files() == after


def test_a_purge_takes_out_the_vectors_of_an_erasure_that_is_unfinished(
    mei, neighbour, files_with, settle
):
    store(mei, "secret")
    kept = store(neighbour, "kept")
    settle()
    Entry.objects.filter(end_user=mei).delete()

    purge_deleted()

    assert not files_with("secret")
    assert list(found(neighbour)) == kept


def test_a_purge_finds_a_deletion_that_was_cut_short(mei, files_with, settle, monkeypatch):
    gone, _ = store(mei, "gone", "kept")
    settle()
    remove(gone)
    with monkeypatch.context() as patch:
        patch.setattr(milvus, "put", Mock(side_effect=VectorsUnavailable))
        writer.take_turn()
    assert list(milvus.fetch(live(), [gone])) == []

    purge_deleted()

    assert not files_with("gone")


def test_a_purge_that_was_interrupted_holds_up_no_write_and_can_be_repeated(
    mei, files_with, settle, monkeypatch
):
    first, second, kept = store(mei, "first", "second", "kept")
    settle()
    remove(first)
    drop = milvus.drop_partition

    def drop_and_stop(*arguments):
        drop(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(milvus, "drop_partition", drop_and_stop)
        purge_deleted()

    remove(second)
    new = store(other := customer(2), "new")
    settle()
    assert (list(found(mei)), list(found(other))) == ([kept], new)
    purge_deleted()
    assert not files_with("first") | files_with("second")
    assert list(found(mei)) == [kept]


def test_a_purge_is_not_misled_by_work_that_was_put_off(mei, neighbour, files_with, settle):
    gone, _ = store(neighbour, "gone", "kept")
    store(erased := customer(2), "secret")
    settle()
    remove(gone)
    store(mei, "still without a vector")
    OutboxRow.objects.update(due_at=timezone.now() + timedelta(hours=1))
    Entry.objects.filter(end_user=erased).delete()

    purge_deleted()

    assert not files_with("gone") | files_with("secret")
