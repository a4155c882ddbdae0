"""What a bot is told, beside mem0's best hits packed into the same budget."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cache, partial
from itertools import accumulate

from benchmarks import changes, datasets, peer
from benchmarks.bench import Bench
from benchmarks.report import Figure
from conversations.turns import text_of
from language.tokens import count_tokens
from runtime.evaluation import scoring
from runtime.evaluation.cases import Customer
from runtime.evaluation.client import Client
from runtime.evaluation.told import by_context, told

HITS = 150  # More than any of the budgets holds.
OF_HISTORIES, OF_CHANGES = ("right", "stale", "never"), ("right", "stale")


def contexts(bench: Bench) -> Iterator[Figure]:
    for language in ("zh", "en"):
        customers = bench.some(datasets.cases(bench.data, f"histories/{language}.json"))
        client = bench.ingest(customers).client
        yield from _scored(bench, f"Histories, {language},", client, customers, [500], OF_HISTORIES)
    for language in ("zh", "en"):
        customers = bench.some(changes.buried(bench.data, language))
        client = bench.ingest(customers).client
        yield from _scored(bench, f"Changes, {language},", client, customers, measures=OF_CHANGES)
    customers = bench.some(datasets.cases(bench.data, "preferences/en.json"))
    yield from _scored(bench, "Preferences", bench.ingest(customers).client, customers)
    yield from _scored(bench, "LoCoMo", bench.locomo.client, bench.conversations)


def _scored(
    bench: Bench,
    name: str,
    client: Client,
    customers: Sequence[Customer],
    budgets: Sequence[int] = (500, 2000),
    measures: Sequence[str] = ("reach",),
) -> Iterator[Figure]:
    numbered, lines = _numbered(customers)
    with peer.running() if bench.with_peer else nullcontext() as mem0:
        if mem0:
            mem0.search_exactly()
            mem0.ingest(numbered)
        hits = cache(lambda user, query: mem0.search(user, query, HITS)[0])

        def packed(budget: int, user: int, query: str) -> str:
            found = [lines[int(id)] for id in hits(user, query)]
            totals = accumulate(count_tokens(line) + 1 for line in found)
            return "\n".join(found[: sum(total <= budget for total in totals)])

        for budget in budgets:
            ours = told(customers, by_context(client, budget))
            theirs = told(customers, partial(packed, budget)) if mem0 else None
            for each in filter(ours.get, measures):
                label = f"{name} {each}, {budget} tokens"
                yield Figure(
                    label, scoring.mean(ours[each]), "", theirs and scoring.mean(theirs[each])
                )


def _numbered(customers: Sequence[Customer]) -> tuple[list[Customer], list[str]]:
    """Copies in which a message's id is its place among the lines, each with date and speaker."""
    copies, lines = [each.model_copy(deep=True) for each in customers], []
    for session in (session for customer in copies for session in customer.sessions):
        day = f"{session.started_at:%Y-%m-%d} " if session.started_at else ""
        for message in session.messages:
            message.id, body = str(len(lines)), message.model_dump()
            lines.append(f"{day}{body.get('name') or message.role}: {text_of(body)}")
    return copies, lines
