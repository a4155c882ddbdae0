"""Guessing how two of one owner's memories bear on each other.

Similarity is on the embedder's calibrated scale, where a question and its answer are 1.
"""

from language.contradiction import could_replace, overrides, overrides_on_subject
from language.folding import fold
from language.grammar import CHANGE, NOWADAYS
from language.words import content_words
from memory.drafts import fingerprint
from memory.models import Memory, MemoryType, Speaker
from memory.wording import without_days
from search.embedding.kinds import by_words

# "I switched to" says outright that something has changed, and "now" only hints at it.
LEAST_FOR_A_CHANGE = ((CHANGE, 1.05), (NOWADAYS, 1.35))
UPDATE = 0.25
# What happened stays true, and a passing wish is not worth a question.
PASSING = (MemoryType.EVENT, MemoryType.INTENT)
LASTING = (MemoryType.CONSTRAINT, MemoryType.PREFERENCE, MemoryType.FACT)


def contradict(earlier: Memory, later: Memory) -> bool:
    """Whether their words show another value for one matter, or a denial of it."""
    # What the bot promised and what the customer wants are not two versions of one fact.
    if (earlier.speaker == Speaker.BOT) != (later.speaker == Speaker.BOT):
        return False
    if {earlier.type, later.type} <= {*PASSING} and later.speaker != Speaker.RECORD:
        return False
    if not (earlier.subject and later.subject):
        return overrides(_in_full(later), _in_full(earlier))
    if fingerprint(earlier.subject) == fingerprint(later.subject):
        return overrides_on_subject(later.content, earlier.content, later.subject)
    return overrides(f"{later.subject}: {later.content}", f"{earlier.subject}: {earlier.content}")


def is_reworded_change(earlier: Memory, later: Memory, similarity: float) -> bool:
    """Closeness alone shows nothing, since two allergies are as close as two addresses."""
    if later.speaker == Speaker.BOT or later.type in (MemoryType.TASK, MemoryType.INTENT):
        return False
    said = fold(later.content)
    return (
        earlier.type in LASTING
        and any(similarity >= least and sign.search(said) for sign, least in LEAST_FOR_A_CHANGE)
        and could_replace(later.content, earlier.content)
        # In a chat, "It changed my life" and "Let's make it happen" change nothing.
        and (later.speaker == Speaker.RECORD or by_words("statements", said)["update"] > UPDATE)
    )


def _in_full(memory: Memory) -> str:
    """A bare value, such as "38", means nothing without its subject."""
    is_bare = memory.subject and len(content_words(memory.content)) <= 2
    return f"{memory.subject}: {memory.content}" if is_bare else without_days(memory.content)
