"""Whether a question needs a chain of triples, decided as cheaply as it can be.

Most questions do not, and context is asked for on every turn. So each test here costs more than
the one before it, and none embeds anything: relations are matched by their words.
"""

from uuid import UUID

from memory.graph import store
from memory.graph.cues import find_cues
from memory.graph.neighbourhood import Neighbourhood
from memory.graph.paths import Path
from memory.graph.question import Question
from memory.graph.relevance import Relevance
from memory.graph.trail import Trail
from memory.graph.walk import MAX_HOPS, Walk

MIN_TOKENS = 3
MAX_PATHS = 3
MAX_JOIN_HOPS = 3  # In four, anything is linked to anything.
MARGIN = 1.0  # How far behind the best chain another may score.


def paths_for_context(query: str, end_user_id: UUID | None) -> list[Path]:
    """The chains that answer a query, or none if a single triple or memory would do."""
    question = Question.read(query)
    if len(question.tokens) < MIN_TOKENS:
        return []
    survey = store.survey(end_user_id, question.tokens)
    if not (survey.has_depth and (named := question.named(survey.mentions))):
        return []
    cues, names = find_cues(question.tokens, named), {mention.key for mention in named}
    if len(names) < 2 and len(cues) < 2:
        return []

    walk = Walk(Neighbourhood(survey), named, Relevance(cues, by_meaning=False), MAX_HOPS)
    walk.hop()
    if not _leads_on(walk):
        return []
    for _ in range(MAX_HOPS - 1):
        walk.hop()
    return _distinct([_closed(trail, walk) for trail in _chains(walk)])


def _leads_on(walk: Walk) -> bool:
    """After one hop: whether the question is left unanswered."""
    cues = len(walk.relevance.cues)
    if len(walk.named) > 1:
        direct = [trail for trail in walk.best(1) if trail.nodes[-1] in walk.named]
        return len(walk.named) > 2 or not any(trail.paid or not cues for trail in direct)
    return all(len(trail.paid) < cues for trail in walk.beam)


def _chains(walk: Walk) -> list[Trail]:
    """Paths of several hops that join two names, or that account for more than any one hop."""
    trails = walk.best(MAX_JOIN_HOPS)
    singles = [trail for trail in trails if len(trail.steps) == 1]
    one_hop = max((len(trail.paid) for trail in singles), default=0)
    neighbours = {trail.nodes[-1] for trail in singles}
    paid = {trail.steps: trail.paid for trail in trails}

    def needed(trail: Trail) -> bool:
        if trail.nodes[-1] in walk.named:
            return len(trail.steps) <= MAX_JOIN_HOPS
        if not trail.paid > paid.get(trail.steps[:-1], trail.paid):
            return False  # Its last step adds nothing that was asked about.
        return len(trail.paid) > one_hop or (len(trail.paid) == one_hop and comes_round(trail))

    def comes_round(trail: Trail) -> bool:
        """It leads on to something that its start has a say about: "…and Lin ruled that out"."""
        return trail.nodes[-1] in neighbours and all(step.outgoing for step in trail.steps)

    chains = [trail for trail in trails if len(trail.steps) > 1 and needed(trail)]
    # A join that the question does not hint at may be the very one that forbids what it asks for.
    return [t for t in chains if t.nodes[-1] in walk.named or t.score >= chains[0].score - MARGIN]


def _closed(trail: Trail, walk: Walk) -> Path:
    """With any triple that ties its end to its start: "…needs a licence; Lin ruled that out"."""
    back = [step for step in walk.graph.steps[trail.nodes[-1]] if step.to == trail.nodes[0]]
    return trail._replace(steps=(*trail.steps, *back[:1])).path()


def _distinct(paths: list[Path]) -> list[Path]:
    kept: list[Path] = []
    for path in paths:
        if not set(path.triples) <= {triple for other in kept for triple in other.triples}:
            kept.append(path)
    return kept[:MAX_PATHS]
