"""Making or shrinking a summary without a language model, out of the customer's own clauses."""

from collections.abc import Sequence
from itertools import groupby

from conversations.summary.excerpts import Excerpt, Line, excerpts
from conversations.summary.selection import choose
from conversations.summary.structure import Summary
from conversations.turns import Turn
from language.contradiction import overrides
from language.tokens import count_tokens

HEADING_TOKENS = 2  # Of the one heading that any summary has.


def condense(summary: Summary, turns: Sequence[Turn], budget: int) -> Summary:
    """Fold turns into a summary whose rendering takes at most `budget` tokens."""
    if budget <= 0:
        return Summary()
    if not turns and count_tokens(summary.render()) <= budget:
        return summary
    return _summary_of(excerpts(summary.to_json(), turns), budget)


def completed(written: Summary, own_words: Summary, budget: int) -> Summary:
    """A model's summary, with whatever it left out of the customer's own words that still fits."""
    written = condense(written, (), budget // 2 if own_words else budget)
    told = [each for line in excerpts(written.to_json(), ()) for each in line]
    lost = [
        [each for each in line if _adds_to(each, told)]
        for line in excerpts(own_words.to_json(), ())
    ]
    added = _summary_of(lost, budget - count_tokens(written.render()) - 1).to_json()
    # The model's lines go last in each section: where the two differ, the later leads.
    return Summary.from_json(
        {name: added[name] + lines for name, lines in written.to_json().items()}
    )


def _summary_of(lines: Sequence[Line], budget: int) -> Summary:
    candidates = [each for line in lines for each in line]
    line_of = [number for number, line in enumerate(lines) for _ in line]
    chosen = choose(candidates, budget - HEADING_TOKENS)

    # Constraints are written first, so what a later one takes back must go before it there.
    section_of = {place: candidates[place].section for place in chosen}
    rules = [place for place in chosen if section_of[place] == "constraints"]
    for place in [place for place in chosen if section_of[place] == "progress"]:
        if any(_takes_back(candidates[at], candidates[place]) for at in rules if at > place):
            section_of[place] = "constraints"

    def assemble() -> Summary:
        sections: dict[str, list[str]] = {}
        for (section, _), line in groupby(sorted(chosen), lambda at: (section_of[at], line_of[at])):
            texts = [candidates[place].text for place in line]
            sections.setdefault(section, []).append(_joined(texts))
        return Summary.from_json(sections)

    # Tokens merge across joins and the headings vary, so the choice rested on an estimate.
    while count_tokens((result := assemble()).render()) > budget and chosen:
        chosen.pop()
    return result


def _takes_back(rule: Excerpt, said: Excerpt) -> bool:
    return not rule.words.isdisjoint(said.words) and (said.lasts or overrides(rule.text, said.text))


def _adds_to(excerpt: Excerpt, written: Sequence[Excerpt]) -> bool:
    """Whether one of the customer's clauses has something that the model's lines have lost."""
    if excerpt.section == "follow_ups":
        return False  # Only the model can tell whether a promise is still open.
    if excerpt.urgency and excerpt.negative:
        return not any(
            line.negative and excerpt.news.keys() <= line.news.keys() for line in written
        )
    lost = {
        thing: worth
        for thing, worth in excerpt.news.items()
        if not any(thing in line.news for line in written)
    }
    has_exact_term = any(thing.startswith("=") for thing in lost)
    return has_exact_term or sum(lost.values()) >= max(1, sum(excerpt.news.values()) / 2)


def _joined(clauses: list[str]) -> str:
    return (", " if clauses[0].isascii() else "，").join(clauses)
