import shutil
import threading
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from search import milvus
from search.milvus import VectorsUnavailable, connection
from search.models import Collection, Entry
from search.models.collection import name_prefix
from search.vectors import rebuild, writer
from search.vectors.lookup import nearest
from search.vectors.removal import erase_vectors
from tenants.background import Backlog, backlog
from tenants.scope import tenant_scope
from tests.support.vectors import (
    customer,
    finds_itself,
    found,
    killed,
    lines,
    live,
    out_of_room,
    remove,
    store,
)

pytest_plugins = ["tests.support.vectors"]
pytestmark = pytest.mark.usefixtures("embedders_by_name")


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(rebuild, "PAGE", 4)


@pytest.fixture
def ids(mei, settle):
    ids = store(mei, *lines(10))
    settle()
    return ids


def in_milvus(tenant):
    names = connection.call("list_collections")
    return [name for name in names if name.startswith(name_prefix(tenant.id))]


def reindex(*arguments):
    call_command("reindex", *arguments, stdout=(out := StringIO()))
    return out.getvalue()


def test_another_model_is_noticed_and_takes_over_with_no_gap(tenant, mei, ids, new, settings):
    shared = store(None, "shared", source="memories")
    writer.take_turn()
    settings.EMBEDDING_MODEL = "new"
    assert backlog().pending

    while writer.step():
        assert finds_itself(mei, "line 9")
        assert found(mei).keys() == {*ids, *shared}

    assert live().model == "new"
    assert sorted(new.embedded) == [*lines(10), "shared"]
    assert in_milvus(tenant) == [live().name]
    assert backlog() == Backlog()


def test_writes_during_a_rebuild_reach_both_collections(mei, ids, settings, settle):
    settings.EMBEDDING_MODEL = "new"
    writer.step()
    writer.step()

    remove(ids[0])
    late = store(None, "behind the walk", source="memories")
    writer.step()
    assert live().model == "old"
    assert found(mei).keys() == {*ids[1:], *late}

    settle()
    assert live().model == "new"
    assert found(mei).keys() == {*ids[1:], *late}


def test_a_model_that_changed_under_its_name_is_never_compared(mei, ids, old, settle):
    old.identity = "retrained"

    with pytest.raises(VectorsUnavailable):
        found(mei)
    assert backlog().pending
    settle()

    assert finds_itself(mei, "line 3")


def test_a_change_of_model_goes_through_when_the_old_one_is_gone(
    mei, ids, embedders_by_name, settings, settle
):
    del embedders_by_name["old"]
    settings.EMBEDDING_MODEL = "new"
    store(mei, "later")

    settle()

    assert finds_itself(mei, "line 3")
    assert finds_itself(mei, "later")


def test_a_search_that_a_switch_overtakes_asks_the_new_collection(mei, ids, old, monkeypatch):
    switched, queries = threading.Event(), old.queries
    monkeypatch.setattr(old, "queries", lambda texts: switched.wait() and queries(texts))
    wait = nearest("line 3", end_user_id=mei.id, sources=["messages"], limit=1)
    monkeypatch.setattr("search.vectors.lookup.PATIENCE", 60)

    rebuild.reindex()
    list(writer.catch_up())
    switched.set()

    assert list(wait().cosines) == [ids[3]]


def test_reindex_resumes_and_its_model_stands_until_the_setting_changes(
    tenant, mei, ids, new, settings, settle
):
    new.refuses = lambda text: len(new.embedded) >= 4
    with pytest.raises(CommandError, match="run this again"):
        reindex(tenant.name, "--model=new")
    new.refuses = lambda text: False

    assert reindex(tenant.name) == f"{tenant.name}: searches use new.\n"
    assert sorted(new.embedded) == lines(10)
    settle()
    assert live().model == "new"

    for setting in ("new", "old"):
        settings.EMBEDDING_MODEL = setting
        settle()
        assert live().model == setting


def test_reindex_names_a_model_or_tenant_that_does_not_exist(tenant, mei, ids):
    with pytest.raises(CommandError, match="typo could not be loaded"):
        reindex(tenant.name, "--model=typo")
    with pytest.raises(CommandError, match="No tenant is named 'nobody'"):
        reindex("nobody")
    assert finds_itself(mei, "line 3")


def test_a_growing_tenant_gets_more_partitions_without_the_model(lite, old, settle, monkeypatch):
    monkeypatch.setattr(rebuild, "FIRST_PARTITIONS", 2)
    monkeypatch.setattr(rebuild, "ROWS_A_PARTITION", 5)
    owned = {}
    for number in range(4):
        owner = customer(number)
        owned[owner] = set(store(owner, *lines(5, f"of {number}")))
        settle()
        assert live().partitions == (2 if number < 2 else 8)

    assert {owner: found(owner).keys() for owner in owned} == owned
    assert len(old.embedded) == 20


def test_many_deletions_lead_to_a_rebuild(mei, lite, ids, settle, monkeypatch):
    monkeypatch.setattr(rebuild, "MAX_DELETED", 5)
    worn = live()

    remove(*ids[:6])
    settle()

    assert live() != worn
    assert found(mei).keys() == set(ids[6:])


def test_the_scheduled_check_repairs_missing_wrong_and_stray_rows(mei, ids, old, settings, settle):
    milvus.delete(live(), ids[:1])
    Entry.objects.filter(id=ids[1]).update(text="from a restored backup")
    Entry.objects.filter(id=ids[2]).update(expires_at=timezone.now())
    Entry.objects.filter(id=ids[3]).delete()
    settle()
    assert not finds_itself(mei, "line 0")

    overdue = timezone.now() - settings.MILVUS_CHECK_INTERVAL - timedelta(seconds=1)
    Collection.objects.update(checked_at=overdue)
    settle()

    assert found(mei, alive_at=timezone.now()).keys() == set(ids) - set(ids[2:4])
    assert finds_itself(mei, "from a restored backup")
    assert sorted(old.embedded[10:]) == ["from a restored backup", "line 0"]


def test_a_check_that_finds_nothing_changes_nothing(mei, ids, settle):
    before = live()

    rebuild.ask_for_check()
    settle()

    assert (live(), live().written) == (before, before.written)
    assert live().checked_at > before.checked_at


def test_rows_lost_in_a_crash_are_restored_at_the_restart(mei, lite, ids, settings, settle):
    store(mei, "unflushed")
    writer.take_turn()

    with killed(lite):
        shutil.rmtree(settings.EMBEDDED_COLLECTIONS_DIR / live().name / "wal")
    assert not finds_itself(mei, "unflushed")
    assert backlog().pending
    settle()

    assert finds_itself(mei, "unflushed")


def test_a_flush_that_finds_no_room_loses_no_row(mei, lite, ids, settle):
    unflushed = store(mei, "unflushed")
    writer.take_turn()

    with pytest.raises(VectorsUnavailable), out_of_room(lite):
        writer.tidy()
    settle()

    assert found(mei).keys() == {*ids, *unflushed}


def delete_everything(folder):
    shutil.rmtree(folder.parents[1])


def truncate_segments(folder):
    for path in folder.rglob("*.parquet"):
        path.write_bytes(b"")


def lose_the_schema(folder):
    (folder / "schema.json").unlink()


@pytest.mark.parametrize("damage", [delete_everything, truncate_segments, lose_the_schema])
def test_a_damaged_folder_is_rebuilt_and_searches_are_degraded_until_it_is(
    damage, mei, lite, ids, settings
):
    folder = settings.EMBEDDED_COLLECTIONS_DIR / live().name
    with killed(lite):
        damage(folder)

    while not (live().live and live().name != folder.name):
        assert backlog().pending
        with pytest.raises(VectorsUnavailable):
            found(mei)
        assert writer.step()

    assert found(mei).keys() == set(ids)
    assert not folder.exists()


def test_a_folder_deleted_under_a_running_milvus_is_rebuilt(mei, lite, ids, settings, settle):
    shutil.rmtree(settings.EMBEDDED_COLLECTIONS_DIR.parent)

    later = store(mei, "later")
    settle()

    assert found(mei).keys() == {*ids, *later}
    assert (settings.EMBEDDED_COLLECTIONS_DIR / live().name / "schema.json").exists()


def test_a_collection_that_someone_dropped_is_noticed_by_a_search(mei, ids, settle):
    connection.call("drop_collection", live().name)

    with pytest.raises(VectorsUnavailable):
        found(mei)
    settle()

    assert found(mei).keys() == set(ids)


def test_a_collection_that_a_server_released_is_loaded_again(mei, ids, old, settle):
    if milvus.is_lite():
        pytest.skip("This needs a Milvus server.")
    connection.call("release_collection", live().name)

    with pytest.raises(VectorsUnavailable):
        found(mei)
    settle()

    assert found(mei).keys() == set(ids)
    assert len(old.embedded) == 10


def test_dropping_a_tenants_collections_leaves_other_tenants_theirs(
    tenant, other_tenant, ids, settle
):
    with tenant_scope(other_tenant):
        store(None, "theirs", source="documents")
    settle()
    rebuild.reindex("new")
    assert len(in_milvus(tenant)) == 2

    rebuild.drop_collections()

    assert in_milvus(tenant) == []
    assert len(in_milvus(other_tenant)) == 1


EVENTS = ["add", "add", "remove", "erase", "step", "step", "rebuild", "check"]


@hypothesis_settings(max_examples=8)
@given(events=st.lists(st.sampled_from(EVENTS), min_size=6, max_size=12))
def test_after_any_events_milvus_comes_to_hold_what_postgres_does(mei, lite, events):
    def erase():
        Entry.objects.all().delete()
        assert erase_vectors(mei.id).remaining == 0

    actions = {
        "add": lambda: store(mei, *lines(3)),
        "remove": lambda: remove(*Entry.objects.order_by("id").values_list("id", flat=True)[:2]),
        "erase": erase,
        "step": writer.step,
        "rebuild": rebuild.reindex,
        "check": rebuild.ask_for_check,
    }
    for event in events:
        actions[event]()
    list(writer.catch_up())

    assert found(mei).keys() == set(Entry.objects.values_list("id", flat=True))
    assert backlog() == Backlog()
