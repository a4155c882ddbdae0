"""Asking the model what a batch of turns is worth remembering. `checks` tests its answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from conversations import llm
from conversations.boilerplate import learn_stock
from conversations.extraction import checks, without_model
from conversations.extraction.proposals import Extracted
from conversations.extraction.requests import Forgetting
from conversations.llm.attempts import check_unchanged
from conversations.llm.transcript import Failure, dated, read_in_parts
from conversations.models import Session
from conversations.reading import Reader
from conversations.turns import Turn
from language.tokens import clip, count_tokens
from memory.drafts import Draft
from memory.models import Memory, MemoryType, Status
from search.models import Source
from search.retrieval import Query, find
from tenants.models import EndUser
from tenants.scope import current_tenant

KNOWN_MEMORIES = 40
KNOWN_TOKENS = 75
OPEN_TASKS = 3
MEMORY_TOKENS = 80
LEAD_IN_CHARACTERS = 100

INSTRUCTIONS = """\
You keep a support bot's memory of one customer. Read `messages` beside `known`.
memories: what a later chat would need of the customer, their people, orders and wishes, offers \
they accept, and the bot's promises. Each once, in its final form. Skip small talk, questions, \
what-ifs, passwords, stock phrases and demands on company policy.
- quotes: exact words. For an accepted offer, the bot's too.
- by: bot only for a promise (a task).
- content: one short statement that stands alone, in the quote's language. Keep negations, names \
and numbers exact. Say whom it is about if not the customer.
- type: constraint is a standing rule or allergy, task is still open, intent is a passing wish.
- subject: the matter in a few words, as in `known`.
- importance: rules 0.9, lasting facts 0.6, details 0.3.
- day, expires: when it happens, and its last day, as YYYY-MM-DD.
- repeats: n of a `known` that says the same.
- replaces: n of each `known` it makes untrue. A second allergy or order replaces nothing.
- triples: its relations. The customer is "user".
done: each `known` task now settled, with the words that show it.
forget: if asked not to keep something, quote the request, each passage and `known` n that tells \
it. Make no memory of it."""
NEVER = "Never remember, and quote under `forget` with an empty request"
ALREADY_CUT = "requests to forget, cut from `messages` as […]: list under `forget` what is left"


@dataclass
class Extraction:
    drafts: list[Draft] = field(default_factory=list)
    done: list[Memory] = field(default_factory=list)
    forgetting: Forgetting = field(default_factory=Forgetting)


def extract(
    session: Session, turns: Sequence[Turn], requests: Sequence[str] = ()
) -> tuple[Extraction, list[Failure]]:
    """What the turns tell, and which of them the model could not be made to read.

    `requests` to forget have been cut from the turns already, but the model may see more in them.
    """
    stock = learn_stock(turns)
    if not llm.configured():
        return Extraction(without_model.propose(turns, stock)), []
    found = Extraction()

    def read(part: list[Turn]) -> None:
        if not (part := _without_idle_tail(part)):
            return
        known = _known(session.end_user, part, requests)
        material = _material(part, known) | ({ALREADY_CUT: requests} if requests else {})
        check_unchanged(session.end_user)
        reply = llm.ask(Extracted, _instructions(), material, purpose="extraction")
        found.drafts += filter(None, (checks.ground(each, part, known) for each in reply.memories))
        found.done += filter(None, (checks.settled(each, part, known) for each in reply.done))
        for each in reply.forget:
            checks.add_forgotten(found.forgetting, each, part, known, requested=bool(requests))

    failures = read_in_parts(turns, read)
    found.drafts.sort(key=lambda draft: draft.said_at)
    return found, failures


def _without_idle_tail(turns: list[Turn]) -> list[Turn]:
    """Closing turns that promise nothing and that no customer answers can yield nothing."""
    for end in range(len(turns), 0, -1):
        last = turns[end - 1]
        if last.role == "user" or (last.role == "assistant" and checks.may_promise(last.text)):
            return turns[:end]
    return []


def _instructions() -> str:
    tenant = current_tenant()
    rules = {"Always remember": tenant.always_remember, NEVER: tenant.never_remember}
    return "\n".join([INSTRUCTIONS, *(f"{when}: {what}" for when, what in rules.items() if what)])


def _material(turns: Sequence[Turn], known: dict[int, Memory]) -> dict[str, Any]:
    # Without what the bot said just before, "39" may mean nothing.
    lead_in = {"bot_had_said": turns[0].asked[-LEAD_IN_CHARACTERS:]} if turns[0].asked else {}
    return lead_in | {
        "known": [_shown_memory(number, memory) for number, memory in known.items()],
        "messages": dated(turns),
    }


def _shown_memory(number: int, memory: Memory) -> dict[str, Any]:
    shown = {"n": number, "subject": memory.subject, "content": clip(memory.content, MEMORY_TOKENS)}
    return shown | ({"task": True} if memory.type == MemoryType.TASK else {})


def _known(end_user: EndUser, turns: Sequence[Turn], requests: Sequence[str]) -> dict[int, Memory]:
    """The customer's memories that these turns are likeliest to repeat or change, numbered."""
    said = "\n".join([*requests, *(turn.text for turn in turns if turn.role == "user")])
    active = Memory.objects.filter(Status.ACTIVE.now(), end_user=end_user)
    budget = KNOWN_TOKENS + 5 * count_tokens(said)
    candidates = list(active.order_by("-last_said_at")[: KNOWN_MEMORIES + 1])
    if len(_within(candidates, budget)) < len(candidates) and said:
        hits = find(Query(said, end_user.id, [Source.MEMORIES], KNOWN_MEMORIES)).hits
        found = active.in_bulk([hit.item_id for hit in hits])
        closest = [found[hit.item_id] for hit in hits if hit.item_id in found]
        tasks = active.filter(type=MemoryType.TASK).order_by("-last_said_at")[:OPEN_TASKS]
        candidates = list(dict.fromkeys([*closest[:1], *tasks, *closest, *candidates]))
    candidates = list(filter(Reader(end_user.id).may_tell, candidates))
    return dict(enumerate(_within(candidates, budget), start=1))


def _within(memories: list[Memory], budget: int) -> list[Memory]:
    costs = accumulate(count_tokens(str(_shown_memory(0, memory))) for memory in memories)
    return memories[: min(KNOWN_MEMORIES, sum(cost <= budget for cost in costs))]
