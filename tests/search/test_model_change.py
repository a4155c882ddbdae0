import threading

from search.vectors import lookup, rebuild, writer
from tests.support.vectors import finds_itself, store

pytest_plugins = ["tests.support.vectors"]


def test_a_search_loads_the_next_model_before_the_switch(mei, old, new, monkeypatch):
    store(mei, "hello")
    writer.take_turn()
    loaded = threading.Event()
    monkeypatch.setattr(new, "queries", lambda texts: loaded.set())
    lookup._load_ahead.cache_clear()

    rebuild.reindex("new")

    assert finds_itself(mei, "hello")
    assert loaded.wait(60)
