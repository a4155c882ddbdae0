"""Which clauses of a message go, once a request to forget is taken to mean it."""

from collections.abc import Sequence
from dataclasses import dataclass

from conversations.turns import Turn
from language.folding import fold
from language.grammar import CHANGE, FORGETTING, OF_RECORDS, SAID, is_question
from language.keywords import keywords
from language.references import references
from language.statements import both_ends, sentences
from language.words import stems_of
from search.embedding.kinds import by_words, judge

PLAINLY_PRIVATE, PRIVATE, ORDINARY = 0.8, 0.5, 0.25
RULE = 0.5
NAMED = 0.7  # The share of a clause's words that a request must repeat, to name it.


@dataclass(frozen=True)
class Passage:
    """Clauses of one message, each with how likely it is to be private."""

    turn: Turn
    clauses: dict[str, float]

    @property
    def privacy(self) -> float:
        return max(self.clauses.values(), default=0)

    @property
    def gist(self) -> list[str]:
        """The private clauses or, if there are none, the sentence that comes closest."""
        private = [clause for clause, score in self.clauses.items() if score > PRIVATE]
        if private or not self.clauses:
            return private
        closest = max(self.clauses, key=self.clauses.__getitem__)
        sentence = next((each for each in sentences(self.turn.text) if closest in each), closest)
        return [each for each in self.clauses if each in sentence and not is_question(each)]

    @property
    def rest(self) -> list[str]:
        """A confidence runs on in details that look harmless alone, such as a drug's name."""
        gist = self.gist
        told = [each for each in sentences(self.turn.text) if any(c in each for c in gist)]
        details = " ".join(each[min(each.find(c) for c in gist if c in each) :] for each in told)
        return [
            clause
            for clause, score in self.clauses.items()
            if clause not in gist
            and (score > ORDINARY or (clause in details and not _is_business(clause)))
        ]

    def sparing_rules(self, request: str, *, is_just_said: bool) -> "Passage":
        """An allergy is private too, but losing one does harm.

        So it goes only if it is named, or if it is all that was just said and the request is
        plainly about records and names nothing else.
        """
        named = named_in(request)
        unnamed = [clause for clause in self.clauses if named.isdisjoint(words_of(clause))]
        rules = set(filter(_is_rule, unnamed))
        around = " ".join(filter(_is_rule, sentences(both_ends(self.turn.text))))
        # A rule's whole sentence stays, if something else is private.
        for spared in (rules | {clause for clause in unnamed if clause in around}, rules):
            rest = Passage(self.turn, {c: s for c, s in self.clauses.items() if c not in spared})
            if rest.privacy > PRIVATE:
                return rest
        is_pointed_at = is_just_said and is_bare(request) and OF_RECORDS.search(fold(request))
        return self if is_pointed_at else rest

    def repeated_in(self, request: str) -> "Passage":
        """The clauses that a request says again, as in "Forget that I live in York"."""
        named, words = named_in(request), {clause: words_of(clause) for clause in self.clauses}
        repeated = (c for c, has in words.items() if len(has & named) >= max(2, NAMED * len(has)))
        return Passage(self.turn, dict.fromkeys(repeated, 1.0))


def passage_of(turn: Turn, clauses: Sequence[str]) -> Passage:
    clauses = list(filter(stems_of, clauses))
    scores = (each["private"] for each in judge("privacy", clauses))
    return Passage(turn, dict(zip(clauses, scores, strict=True)))


def named_in(request: str) -> frozenset[str]:
    return words_of(FORGETTING.sub(" ", fold(request)))


def is_bare(request: str) -> bool:
    """Whether it names no matter and no earlier time, as "Delete what I said" does not."""
    rest = fold(request)
    for asking in (FORGETTING, OF_RECORDS, SAID, CHANGE):
        rest = asking.sub(" ", rest)
    return not any(word.isascii() or all(map(stems_of, word)) for word in words_of(rest))


def words_of(text: str) -> frozenset[str]:
    """One Chinese character in common is chance, so only their pairs count."""
    return frozenset(word for word in keywords(text) if len(word) > 1)


def _is_rule(clause: str) -> bool:
    return by_words("statements", clause)["rule"] > RULE


def _is_business(clause: str) -> bool:
    kinds = by_words("statements", clause)
    is_wish = kinds["rule"] + kinds["preference"] > RULE
    return is_wish or is_question(clause) or bool(references(clause))
