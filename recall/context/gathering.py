"""Gathering what a context could be made of: the profile, and what bears on the query."""

from collections.abc import Callable, Iterator, Sequence

from conversations.reading import Reader
from conversations.turns import Turn
from memory.graph.context import paths_for_context
from memory.records import MemoryRecord
from recall.context.packing import PROFILE_SHARE, Material
from recall.context.request import ContextRequest
from recall.context.searching import Searched
from recall.context.timeline import timeline, worth_reading
from recall.lines import line_of_memory, quoted, quoted_rows
from recall.notes import Section, Wanted, lines_in
from recall.profile import read_profile
from recall.results import Result, load
from recall.sequels import Known
from search.models import Source

SMALL_PROFILE = 500  # Tokens. A larger one keeps to its share, so no more of it is read.
MAX_PASSAGES = 3
PASSAGE, CHAIN = 0.3, 0.3  # Claims, as chances of being needed. The first is the best passage's.


def gather(
    asked: ContextRequest, reader: Reader, turns: Sequence[Turn], recall: Callable[[], Searched]
) -> tuple[Material, bool]:
    """Also says whether the search was degraded."""
    room = max(SMALL_PROFILE, int(asked.max_tokens * PROFILE_SHARE))
    # First all that needs no hits, while another thread embeds the query.
    profile = read_profile(reader, min(asked.max_tokens, room), asked.session_id)
    searched = recall()
    paths = paths_for_context(searched.text, reader.end_user_id) if searched.text else []
    passes = _filter(asked, searched)

    profile = profile.narrowed(passes, apart_from=asked.session_id)
    results = load(worth_reading(searched, asked), reader)
    found = timeline(results, searched, asked)
    found += _passages(results, always=asked.recall == "always")
    chains = [quoted(path.render()) for path in paths if not reader.unwanted.cover(path.render())]
    found += (Wanted(Section.PATHS, [chain], value=CHAIN) for chain in chains)

    corrections = reader.memories({id for turn in turns for id in turn.corrections})
    corrections = {id: each for id, each in corrections.items() if passes(each)}
    known = Known()
    known.add([*profile.memories, *profile.openings, *corrections.values()])
    known.add(result.item for result in results)
    standing = profile.standing_lines()
    beyond = profile.other_lines()
    if searched.asks_what_is_known:
        found += profile.portrait()
    corrected = [
        Wanted(Section.STANDING if m.is_standing else Section.TIMELINE, [line_of_memory(m)])
        for m in corrections.values()
    ]
    known.read_on(lines_in([*standing, *beyond, *corrected, *found]), reader, passes)
    pinned = sum(memory.pinned for memory in profile.standing)
    material = Material(
        known=known,
        relevant={id for each in results if each.hit.relevant for id in each.memory_ids},
        pinned=standing[:pinned],
        standing=standing[pinned:],
        corrections=corrected,
        profile=beyond,
        found=sorted(found, key=lambda each: -each.value),
    )
    return material, searched.degraded


def _filter(asked: ContextRequest, searched: Searched) -> Callable[[MemoryRecord | Turn], bool]:
    """What passes the caller's `metadata`. So does a pinned or shared memory without it."""
    if not (wanted := asked.metadata):
        return lambda item: True
    ids = {id for each in searched.allowed.values() for id in each}

    def passes(item: MemoryRecord | Turn) -> bool:
        is_for_all = isinstance(item, MemoryRecord) and (item.pinned or not item.end_user_id)
        return item.id in ids or (is_for_all and wanted.keys().isdisjoint(item.metadata))

    return passes


def _passages(results: Sequence[Result], *, always: bool) -> Iterator[Wanted]:
    found = [r for r in results if r.hit.source == Source.DOCUMENTS and (always or r.hit.relevant)]
    for result in found[:MAX_PASSAGES]:
        chunk = result.item
        place = chunk["section"] or (chunk["page"] and f"page {chunk['page']}")
        name = quoted(" > ".join(filter(None, (chunk["title"], place))))
        line = f"{name} (version {chunk['version']}): {quoted_rows(chunk['content'])}"
        value = PASSAGE * (result.hit.score / results[0].hit.score) ** 2
        yield Wanted(Section.DOCUMENTS, [line], result, value)
