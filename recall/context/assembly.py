"""Reading a context's parts."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from conversations.reading import Reader
from conversations.turns import Turn
from language.tokens import head
from memory.usage import note_recalled
from recall.context.gathering import gather
from recall.context.packing import Context, pack
from recall.context.prompt import customer_first
from recall.context.request import ContextRequest
from recall.context.searching import Searched, needs_turns, start_search
from recall.context.verbatim import steps_of
from search.retrieval import QUERY_TOKENS
from tenants.holds import readable_end_user_id
from tenants.masking import mask
from tenants.scope import select

_STATE = """
    SELECT end_user_id, id AS session_id, summary, summarized_through, closed_at IS NULL AS is_open
    FROM conversations_session
    WHERE end_user_id = %(end_user)s AND external_id = %(session_id)s
        AND (tenant_id = %(tenant)s) IS TRUE
"""


class SessionState(NamedTuple):
    """A stranger, or someone under a legal hold, has neither id."""

    end_user_id: UUID | None = None
    session_id: UUID | None = None
    summary: dict[str, list[str]] | None = None
    summarized_through: int = 0
    is_open: bool = True
    through: int | None = None  # The last position to read, if the caller adds the rest itself.


def recall_ahead(asked: ContextRequest) -> Callable[[], Searched] | None:
    """Begin the search for `build_context`, for a caller that has other work to do first."""
    return _start_early(asked, readable_end_user_id(asked.user_id))


def build_context(
    asked: ContextRequest,
    *,
    leave_trace: bool = True,
    state: SessionState | None = None,
    recall: Callable[[], Searched] | None = None,
) -> Context:
    """Without `leave_trace`, the memories shown do not count as recalled.

    A caller that has read the session's `state`, or begun the `recall`, passes it on.
    """
    end_user_id = state.end_user_id if state else readable_end_user_id(asked.user_id)
    recall = recall or _start_early(asked, end_user_id)
    state, reader = state or _read_state(end_user_id, asked.session_id), Reader(end_user_id)
    # The summary and its watermark were read together, so each turn is in it or among these.
    turns: list[Turn] = []
    if state.session_id:
        turns = reader.turns(
            state.session_id, state.summarized_through, state.through, is_open=state.is_open
        )

    question = next((turn.text for turn in reversed(turns) if turn.role == "assistant"), "")
    last_said = _short(next((t.text for t in reversed(turns) if t.role == "user" and t.text), ""))
    query = _short(mask(asked.query or "", after=question)) or last_said
    recall = recall or start_search(asked, end_user_id, query, turns)

    summary = reader.summary(state.summary, asked.session_id or "")
    steps = steps_of(turns, awaiting_results=query == last_said)
    material, degraded = gather(asked, reader, turns, recall)
    context = replace(pack(summary, steps, material, asked.max_tokens), degraded=degraded)
    context = customer_first(context, asked.max_tokens)
    if leave_trace:
        # If all of the profile counted, nothing would ever lie idle.
        note_recalled(
            [m.id for m in context.notes.told() if m.is_standing or m.id in material.relevant]
        )
    return context


def _read_state(end_user_id: UUID | None, session_id: str | None) -> SessionState:
    found = (
        end_user_id
        and session_id
        and select(SessionState, _STATE, end_user=end_user_id, session_id=session_id)
    )
    return found[0] if found else SessionState(end_user_id)


def _start_early(asked: ContextRequest, end_user_id: UUID | None) -> Callable[[], Searched] | None:
    if needs_turns(asked):
        return None
    return start_search(asked, end_user_id, _short(mask(asked.query)), ())


def _short(text: str) -> str:
    return head(text, QUERY_TOKENS)
