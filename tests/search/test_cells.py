"""Large corpora on Milvus Lite, with sizes a hundredth of the real ones."""

import gc
import weakref
from contextlib import suppress

import numpy as np
import pytest
from django.utils import timezone

from search import milvus
from search.milvus import VectorsUnavailable, searching
from search.milvus.rows import cells_of
from search.models import Collection, Entry
from search.vectors import clustering, outbox, partitions, rebuild, sync, writer
from search.vectors.removal import erase_vectors, purge_deleted
from tenants.background import Backlog, backlog
from tests.support.vectors import customer, found, killed, lines, live, remove, store

pytest_plugins = ["tests.support.vectors"]
pytestmark = pytest.mark.usefixtures("embedders_by_name", "lite")

DOCUMENTS = ["documents"]


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(partitions, "LARGE", 100)
    monkeypatch.setattr(partitions, "GRACE_SECONDS", 0)
    monkeypatch.setattr(clustering, "ROWS_A_CLUSTER", 40)
    monkeypatch.setattr(rebuild, "ROWS_A_SURVEY", 10)


@pytest.fixture
def chunks(settle):
    ids = store(None, *lines(120), source="documents")
    settle()
    assert live().cells.keys() == {"documents"}
    return ids


@pytest.fixture
def in_files(settings):
    def in_files(vector):
        paths = (settings.EMBEDDED_COLLECTIONS_DIR / live().name).rglob("*")
        wanted = np.asarray(vector, np.float32)[:8].tobytes()
        return any(path.is_file() and wanted in path.read_bytes() for path in paths)

    return in_files


def documents(text="anything", **options):
    return found(None, text, DOCUMENTS, **options)


def test_a_search_reads_some_cells_and_finds_nearly_all_of_the_nearest(old, settle, monkeypatch):
    monkeypatch.setattr(clustering, "ROWS_A_CLUSTER", 10)
    texts = lines(400)
    ids = np.array(store(None, *texts, source="documents"))
    settle()
    named, call = [], searching.call

    def watching(*arguments, **options):
        named.append(len(options["partition_names"]))
        return call(*arguments, **options)

    monkeypatch.setattr(searching, "call", watching)
    shares = []
    for query in lines(20, "query"):
        best = ids[np.argsort(-old.queries(texts) @ old.queries([query])[0])[:5]]
        shares.append(len(documents(query, limit=5).keys() & set(best)) / 5)

    assert np.mean(shares) > 0.9
    assert max(named) < 0.6 * cells_of(live(), "documents").number
    assert old.embedded == texts
    assert backlog() == Backlog()


def test_a_large_customer_is_kept_apart_from_neighbours_and_by_source(settle):
    mei, neighbour = customer(1), customer(65)
    messages, memories = store(mei, *lines(120)), store(mei, "memory", source="memories")
    theirs = store(neighbour, *lines(110))
    settle()

    assert live().cells.keys() == {"owners_1"}
    assert found(mei).keys() == {*messages, *memories}
    assert found(mei, sources=["memories"]).keys() == set(memories)
    assert found(neighbour).keys() == set(theirs)


def test_sorted_rows_can_be_deleted_expired_and_added_to(chunks, lite, settle):
    before, now = live().cells, timezone.now()
    remove(chunks[0])
    expired = Entry.objects.filter(id=chunks[1])
    expired.update(expires_at=now)
    outbox.owe(expired)
    new = store(None, "new", source="documents")
    settle()
    with killed(lite):
        pass

    assert documents(alive_at=now).keys() == {*chunks[2:], *new}
    collection = live()
    settle()  # The check after a restart finds nothing amiss.
    assert (live(), live().cells) == (collection, before)


def test_a_corpus_is_sorted_again_as_it_grows_and_no_longer_once_it_shrinks(chunks, settle):
    more = store(None, *lines(30, "more"), source="documents")
    settle()
    cells = cells_of(live(), "documents")
    assert cells.last_entry == more[-1]
    assert milvus.cell_partitions(live()) == {"documents": cells.partitions}

    remove(*chunks)
    purge_deleted()

    assert live().cells == milvus.cell_partitions(live()) == {}
    assert documents().keys() == set(more)


@pytest.mark.parametrize("every", [1, 3, 40])
def test_a_search_of_cells_can_be_confined_to_some_entries(chunks, old, every):
    cosines = dict(zip(chunks, old.queries(lines(120)) @ old.queries(["query"])[0], strict=True))
    allowed = sorted(chunks, key=cosines.get)[::every]

    hits = documents("query", limit=2, entry_ids=allowed)

    assert list(hits) == allowed[:-3:-1]
    assert hits == pytest.approx({id: cosines[id] for id in hits}, abs=1e-5)


def test_naming_another_customers_entries_does_not_find_them(mei, chunks, settle):
    theirs = store(customer(65), "theirs")
    settle()

    hits = found(mei, sources=["messages", "documents"], entry_ids=[*theirs, chunks[0]])

    assert list(hits) == chunks[:1]


def test_erasure_takes_a_customers_cells_and_centres_out_of_the_files(old, in_files, settle):
    mei, neighbour = customer(1), customer(65)
    store(mei, *lines(120, "mei"))
    kept = store(neighbour, *lines(120))
    settle()
    centres = milvus.fetch(live(), cells_of(live(), "owners_1").centre_ids, vectors=True)
    hers = [row.vector for row in centres.values() if row.owner == mei.id.hex]
    hers += list(old.queries(lines(120, "mei")))
    assert all(map(in_files, hers))

    Entry.objects.filter(end_user=mei).delete()
    report = erase_vectors(mei.id)

    assert (report.removed, report.remaining) == (len(hers), 0)
    assert not any(map(in_files, hers))
    assert found(neighbour).keys() == set(kept)


def test_a_process_lets_go_of_an_erased_customers_centres(mei, settle):
    store(mei, *lines(120))
    settle()
    found(mei)
    [home] = live().cells
    centres = weakref.ref(
        searching._corpora(live(), cells_of(live(), home))[mei.id.hex, "messages"].centres
    )

    Entry.objects.filter(end_user=mei).delete()
    erase_vectors(mei.id)
    for _ in range(2):  # As its timer does.
        found(mei)
        searching._corpora._end_period()
    gc.collect()

    assert centres() is None


def test_a_purge_takes_a_deleted_row_out_of_its_cell(chunks, old, in_files, settle):
    [vector] = old.queries(["line 0"])
    remove(chunks[0])
    settle()
    assert in_files(vector)

    purge_deleted()

    assert not in_files(vector)
    assert documents().keys() == set(chunks[1:])


@pytest.mark.slow
def test_all_is_found_throughout_a_sorting_and_after_a_crash_at_any_point(
    chunks, lite, settle, monkeypatch
):
    monkeypatch.setattr(milvus.data, "LITE_ROWS_A_CALL", 1000)
    everything = {*chunks, *store(None, "unflushed", source="documents")}
    writer.take_turn()
    call = milvus.connection.call
    allowed = calls = 0

    def crashing(method, *args, **kwargs):
        nonlocal calls
        if method in ("flush", "drop_partition"):
            assert documents().keys() == everything
            calls += 1
            if calls > allowed:
                raise VectorsUnavailable
        return call(method, *args, **kwargs)

    while calls >= allowed:
        allowed, calls = allowed + 1, 0
        with monkeypatch.context() as patch, suppress(VectorsUnavailable), sync.writer_lock():
            patch.setattr(milvus.collections, "call", crashing)
            partitions.rewrite(live(), "documents")
        with killed(lite):
            pass
        assert documents().keys() == everything
        settle()
        cells = cells_of(live(), "documents")
        assert milvus.cell_partitions(live()) == {"documents": cells.partitions}
        assert documents().keys() == everything
    assert allowed > 8


@pytest.mark.parametrize("lost", ["a cell", "the centres", "the record"])
def test_a_check_repairs_cells(chunks, settle, lost):
    cells = cells_of(live(), "documents")
    if lost == "the record":
        Collection.objects.update(cells={})
    elif lost == "a cell":
        milvus.drop_partition(live(), cells.partition_around(cells.first_id))
    else:
        milvus.drop_partition(live(), cells.centres_partition)
    with suppress(VectorsUnavailable):
        assert documents().keys() != set(chunks)

    rebuild.ask_for_check()
    settle()

    assert documents().keys() == set(chunks)


def test_a_collection_from_before_cells_is_sorted_after_a_restart(lite, settle, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(partitions, "LARGE", 1000)
        ids = store(None, *lines(120), source="documents")
        settle()
    assert not live().cells

    with killed(lite):
        pass
    settle()

    assert live().cells
    assert documents().keys() == set(ids)


def test_identical_vectors_share_a_cell(settle):
    ids = store(None, *["the same"] * 120, source="documents")
    settle()

    assert cells_of(live(), "documents").number == 1
    assert documents().keys() == set(ids)
