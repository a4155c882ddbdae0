"""What is worth knowing of a customer whatever they ask. It is read afresh each time."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any
from uuid import UUID

from conversations.reading import Reader
from conversations.turns import Turn
from language.caching import BriefCache
from language.classifier import kind_of
from language.folding import fold
from language.grammar import CHANGE
from language.statements import own_words
from language.tokens import clip
from language.words import content_words
from memory.models import MemoryType, Speaker
from memory.records import IS_ACTIVE, IS_STANDING, MemoryRecord, select_memories
from recall.lines import AT_ALL, POSSIBLY, Line, line_of_memory, lines_of_turn
from recall.notes import Notes, Section, Wanted, lines_in
from recall.sequels import Known
from search.embedding.kinds import by_words

PROFILE_TOKENS = 1000
MAX_STANDING = 100
OPEN_TASKS = 5
RECENT_CHATS = 4
OPENING_MESSAGES = 3  # These say what a chat was about.
RECAP_TOKENS = 40
TELLS, ASKS, NEITHER = range(3)  # How well a message serves as a recap.
TOKENS_A_FACT = 18  # With its date and speaker. Most take more.
MOST_FACTS = 300
# Claims on a budget, as chances of being needed. A fact's is in proportion to its importance.
RULE, OPEN_TASK, FACT, PREFERENCE = 0.04, 0.02, 0.03, 0.07
# Later words stand under the rules' heading, where a wrong guess would pass for a rule.
OVERRULED = 0.6
ASKED_FOR = 2  # More than any line of the timeline has.

_OWN = (
    f"SELECT id FROM memory_memory WHERE end_user_id = %(end_user)s::uuid AND ({IS_ACTIVE}) IS TRUE"
)
_SHARED = f"""
    SELECT id FROM memory_memory
    WHERE tenant_id = %(tenant)s AND end_user_id IS NULL AND ({IS_ACTIVE}) IS TRUE
"""
_BEST = "ORDER BY pinned DESC, importance DESC, last_said_at DESC"
_MEMORIES = f"""
    ({_OWN} AND {IS_STANDING} {_BEST} LIMIT {MAX_STANDING})
    UNION ALL ({_SHARED} AND (pinned OR type = 'constraint') {_BEST} LIMIT {MAX_STANDING})
    UNION ALL ({_OWN} AND type = 'task' AND NOT pinned ORDER BY last_said_at DESC LIMIT %(tasks)s)
    UNION ALL ({_OWN} AND type IN ('preference', 'fact') AND NOT {IS_STANDING}
        {_BEST} LIMIT %(facts)s)
"""
_OPENINGS = f"""ARRAY(
    SELECT opening.id FROM (
        SELECT id FROM conversations_session session
        WHERE end_user_id = %(end_user)s::uuid AND external_id IS DISTINCT FROM %(session_id)s
        ORDER BY (
            SELECT created_at FROM conversations_message
            WHERE session_id = session.id AND position = last_position
        ) DESC NULLS LAST LIMIT {RECENT_CHATS}
    ) chat, LATERAL (
        SELECT id FROM conversations_message WHERE session_id = chat.id AND role = 'user'
        ORDER BY position LIMIT {OPENING_MESSAGES}
    ) opening
)"""


@dataclass
class Profile:
    standing: list[MemoryRecord]
    tasks: list[MemoryRecord]
    facts: list[MemoryRecord]
    openings: list[Turn]

    @property
    def memories(self) -> list[MemoryRecord]:
        return [*self.standing, *self.tasks, *self.facts]

    def narrowed(self, passes: Callable[[Any], bool], *, apart_from: str | None) -> "Profile":
        """Without what a filter refuses, nor what one session tells by itself."""

        def is_kept(memory: MemoryRecord) -> bool:
            sessions = {source["session_id"] for source in memory.sources}
            return passes(memory) and (sessions != {apart_from} or memory.speaker == Speaker.RECORD)

        return Profile(
            standing=list(filter(passes, self.standing)),
            tasks=list(filter(is_kept, self.tasks)),
            facts=list(filter(is_kept, self.facts)),
            openings=list(filter(passes, self.openings)),
        )

    def standing_lines(self) -> list[Wanted]:
        return [
            Wanted(Section.STANDING, [line_of_memory(m)], value=RULE, least_chance=OVERRULED)
            for m in self.standing
        ]

    def portrait(self) -> list[Wanted]:
        """For "who is this?": the facts of their life come before all else, then their wishes."""
        return [
            Wanted(
                Section.FACTS,
                [line_of_memory(each)],
                value=ASKED_FOR + (each.type == MemoryType.FACT),
                least_chance=POSSIBLY,
            )
            for each in self.facts
        ]

    def other_lines(self) -> list[Wanted]:
        """Most needed first."""
        chats = groupby(self.openings, lambda turn: turn.session_id)
        return [
            *(
                Wanted(Section.TASKS, [line_of_memory(m)], value=OPEN_TASK, least_chance=AT_ALL)
                for m in self.tasks
            ),
            *(
                Wanted(Section.FACTS, [line_of_memory(m)], value=_claim(m), least_chance=POSSIBLY)
                for m in self.facts
            ),
            *(Wanted(Section.RECENT, _recap(list(turns))) for _, turns in chats),
        ]


def _claim(memory: MemoryRecord) -> float:
    return memory.importance * (PREFERENCE if memory.type == MemoryType.PREFERENCE else FACT)


def _recap(opening: list[Turn]) -> list[Line]:
    """A chat's first message that tells or changes something. Failing that, its question."""
    turn = min(opening, key=lambda turn: _as_recap(turn.text)[0])
    rank, text = _as_recap(turn.text)
    return lines_of_turn(turn, text) if rank != NEITHER else []


@BriefCache  # The same chats are the recent ones at every turn.
def _as_recap(message: str) -> tuple[int, str]:
    text = clip(own_words(message), RECAP_TOKENS)
    if not content_words(text):
        return NEITHER, text
    if kind_of(by_words("statements", text)) != "other" or CHANGE.search(fold(text)):
        return TELLS, text
    return ASKS if kind_of(by_words("queries", text)) == "request" else NEITHER, text


def read_profile(reader: Reader, tokens: int, session_id: str | None = None) -> Profile:
    """Enough to fill so many tokens. The present session needs no recap."""
    facts = min(MOST_FACTS, tokens // TOKENS_A_FACT)
    found = select_memories(_MEMORIES, end_user=reader.end_user_id, tasks=OPEN_TASKS, facts=facts)
    found = list(filter(reader.may_tell, found))
    passing = [memory for memory in found if not memory.is_standing]
    return Profile(
        standing=sorted((each for each in found if each.is_standing), key=lambda m: not m.pinned),
        tasks=[each for each in passing if each.type == MemoryType.TASK],
        facts=[each for each in passing if each.type != MemoryType.TASK],
        openings=list(reader.select(_OPENINGS, session_id=session_id).values()),
    )


def write_profile(end_user_id: UUID | None, max_tokens: int) -> Notes:
    reader = Reader(end_user_id)
    profile = read_profile(reader, max_tokens)
    wanted = profile.standing_lines() + profile.other_lines()
    known = Known({memory.id: memory for memory in profile.memories})
    known.read_on(lines_in(wanted), reader)
    notes = Notes(known)
    for each in wanted:
        notes.add(each.section, each.lines, max_tokens, least_chance=each.least_chance)
    return notes
