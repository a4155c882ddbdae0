"""Triples, and the walk that finds chains in them.

Writing: `actions` stores what `triples` makes of words, under the keys that `names` gives.

Reading starts at `walk.find_paths` or `context.paths_for_context`. `question` and `cues` read the
query, `neighbourhood` holds the edges that `store` has fetched, `relevance` and `synonyms` match
predicates to the cues, and `trail` scores each path as it grows.
"""
