"""Runs in mem0's own environment, answering one JSON request a line."""

import json
import sys
import time

import psycopg
from mem0 import Memory
from mem0.utils.spacy_models import get_nlp_full, get_nlp_lemma


class Peer:
    def __init__(self, socket: str, model: str, dimension: str) -> None:
        self._address = f"host={socket} user=mem0 dbname=postgres"
        self._message_ids: dict[str, str] = {}
        # Without these mem0 would go on quietly, with worse keywords and no entities.
        if not (get_nlp_full() and get_nlp_lemma()):
            sys.exit("mem0 could not load its spaCy model.")
        store = {"connection_string": self._address, "embedding_model_dims": int(dimension)}
        loading = {"device": "cpu", "model_kwargs": {"dtype": "float32"}}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "embedder": {
                    "provider": "huggingface",
                    "config": {"model": model, "model_kwargs": loading},
                },
                # mem0 insists on a client, which `infer=False` never calls.
                "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            }
        )
        self._memory.add("Warm up", user_id="nobody", infer=False)

    def ingest(self, sessions: list[tuple[str, list[dict[str, str]]]]) -> float:
        started = time.perf_counter()
        for user, messages in sessions:
            # Jide indexes the speaker's name, so mem0 is given it where it can use it.
            named = [
                m | {"content": f"{m['name']}: {m['content']}"} if m.get("name") else m
                for m in messages
            ]
            added = self._memory.add(named, user_id=user, infer=False)["results"]
            for memory, message in zip(added, messages, strict=True):
                self._message_ids[memory["id"]] = message["id"]
        seconds = time.perf_counter() - started
        with psycopg.connect(self._address) as connection:
            connection.execute("ANALYZE")
        return seconds

    def drop_index(self) -> None:
        """With it, pgvector finds 40 rows and only then looks whose they are, which leaves few."""
        with psycopg.connect(self._address) as connection:
            connection.execute("DROP INDEX mem0_hnsw_idx")

    def search(self, user: str, query: str, limit: int) -> tuple[list[str], float]:
        started = time.perf_counter()
        found = self._memory.search(query, filters={"user_id": user}, top_k=limit)["results"]
        seconds = time.perf_counter() - started
        return [self._message_ids[memory["id"]] for memory in found], seconds


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr  # Whatever the libraries print is not a reply.
    peer = Peer(*sys.argv[1:])
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(peer, method)(*arguments)), file=replies, flush=True)


if __name__ == "__main__":
    main()
