import signal
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from search import milvus
from search.milvus import VectorsUnavailable, connection
from search.vectors import writer
from tenants.background import Backlog, backlog
from tenants.scope import tenant_scope
from tests.support.vectors import customer, finds_itself, found, killed, lines, live, store

pytest_plugins = ["tests.support.vectors"]
pytestmark = pytest.mark.usefixtures("embedders_by_name")


def test_a_customer_gets_their_true_nearest_entries_with_their_cosines(old, settle):
    mei, neighbour = customer(1), customer(65)
    ids = store(mei, *lines(150))
    store(neighbour, *lines(150))
    settle()

    cosines = old.queries(lines(150)) @ old.queries(["query"])[0]
    best = np.argsort(-cosines)[:20]
    hits = found(mei, "query", limit=20)

    assert list(hits) == [ids[index] for index in best]
    assert list(hits.values()) == pytest.approx(cosines[best], abs=1e-5)


def test_the_tenants_own_entries_are_searched_by_source(mei, settle):
    [message] = store(mei, "a message")
    [memory] = store(mei, "a memory", source="memories")
    [shared] = store(None, "a shared memory", source="memories")
    [chunk] = store(None, "a document", source="documents")
    settle()

    assert found(mei).keys() == {message, memory, shared}
    assert found(mei, sources=["messages", "documents"]).keys() == {message, chunk}
    assert found(None, sources=["memories", "documents"]).keys() == {shared, chunk}


def test_nothing_of_another_tenant_is_found(other_tenant, settle):
    [ours] = store(None, "returns", source="documents")
    with tenant_scope(other_tenant):
        store(None, "returns", source="documents")
    settle()

    assert found(None, sources=["documents"]).keys() == {ours}


def test_expired_close_matches_do_not_crowd_out_live_ones(mei, settle):
    now = timezone.now()
    store(mei, *["parcel"] * 200, expires_at=now)
    alive = store(mei, "one") + store(mei, "two", expires_at=now + timedelta(microseconds=1))
    settle()

    assert found(mei, "parcel", limit=2, alive_at=now).keys() == set(alive)


def test_a_search_can_be_confined_to_some_entries(mei, settle):
    ids = store(mei, *lines(5))
    settle()

    assert found(mei, entry_ids=ids[:2]).keys() == set(ids[:2])
    assert found(mei, entry_ids=[]) == {}


def test_a_limit_above_a_servers_is_cut_to_it(mei, settle):
    ids = store(mei, "hello")
    settle()

    assert list(found(mei, limit=100_000)) == ids


def test_a_tenant_with_nothing_embedded_finds_nothing(mei):
    assert found(mei) == {}


def test_milvus_holds_no_text(mei, settle):
    store(mei, "My locker is KX-4471")
    settle()

    [row] = connection.call(
        "query", live().name, filter="id > 0", output_fields=["*"], consistency_level="Strong"
    )
    assert "vector" in row
    assert "KX-4471" not in str(row)


def test_a_model_that_is_away_makes_vectors_unavailable(mei, old, settle):
    store(mei, "hello")
    settle()
    old.refuses = lambda text: True

    with pytest.raises(VectorsUnavailable, match="refused"):
        found(mei)


def test_while_milvus_is_down_searches_say_so_and_writes_wait(mei, lite, old, settle):
    store(mei, "before")
    settle()

    with killed(lite):
        store(mei, "during")
        assert not writer.take_turn()
        with pytest.raises(VectorsUnavailable, match="cannot be reached"):
            found(mei)
        assert backlog() == Backlog(pending=1)
    settle()

    assert finds_itself(mei, "before")
    assert finds_itself(mei, "during")
    assert old.embedded == ["before", "during"]
    assert backlog() == Backlog()


def test_a_search_gives_up_on_a_milvus_that_hangs(mei, lite, settle):
    store(mei, "hello")
    settle()

    lite.process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(VectorsUnavailable, match="DEADLINE_EXCEEDED"):
            found(mei)
    finally:
        lite.process.send_signal(signal.SIGCONT)
    assert finds_itself(mei, "hello")


def test_a_server_gets_a_graph_and_an_index_of_owners(mei, settle):
    if milvus.is_lite():
        pytest.skip("This needs a Milvus server.")
    store(mei, "hello")
    settle()

    names = connection.call("list_indexes", live().name)
    indexes = [connection.call("describe_index", live().name, name) for name in names]
    kinds = {index["field_name"]: index["index_type"] for index in indexes}
    assert kinds == {"vector": "HNSW", "owner": "Trie"}
