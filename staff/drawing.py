"""The geometry of charts and graphs. Templates draw them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from memory.models import Triple

WIDTH, HEIGHT = 760, 400
MARGIN = 135, 35  # At each side, room for half of the longest name: 20 Chinese characters.
ROUNDS = 150


class Bar(NamedTuple):
    label: Any
    value: int
    percent: int  # Of the longest.


class Node(NamedTuple):
    name: str
    x: int
    y: int


class Edge(NamedTuple):
    start: Node
    end: Node
    label: Node


class Graph(NamedTuple):
    nodes: list[Node]
    edges: list[Edge]
    width: int = WIDTH
    height: int = HEIGHT


def bars(values: Mapping[Any, int]) -> list[Bar]:
    """None at all if every value is zero."""
    most = max(values.values(), default=0)
    return [Bar(label, value, -(-100 * value // most)) for label, value in values.items() if most]


def graph(triples: Sequence[Triple]) -> Graph:
    names = {t.object_key: t.object for t in triples} | {t.subject_key: t.subject for t in triples}
    number = {key: index for index, key in enumerate(names)}
    relations: dict[tuple[int, int], dict[str, str]] = {}
    for triple in triples:
        pair = number[triple.subject_key], number[triple.object_key]
        relations.setdefault(pair, {})[triple.predicate_key] = triple.predicate
    places = _lay_out(len(names), list(relations))
    nodes = [Node(name, *place) for name, place in zip(names.values(), places, strict=True)]
    edges = []
    for (first, second), predicates in relations.items():
        start, end = nodes[first], nodes[second]
        # Nearer the arrow's head, so that the labels of two opposite arrows keep apart.
        x, y = (2 * start.x + 3 * end.x) // 5, (2 * start.y + 3 * end.y) // 5
        edges.append(Edge(start, end, Node(", ".join(predicates.values()), x, y)))
    return Graph(nodes, edges)


def _lay_out(count: int, links: list[tuple[int, int]]) -> list[list[int]]:
    """Place points about as far apart as they are hops from each other (stress majorisation)."""
    if not count:
        return []
    hops = np.full((count, count), 4.0)  # Unconnected parts are kept this far apart.
    for first, second in links:
        hops[first, second] = hops[second, first] = 1
    np.fill_diagonal(hops, 0)
    for via in range(count):
        hops = np.minimum(hops, hops[:, [via]] + hops[[via]])
    points = np.random.default_rng(0).normal(size=(count, 2))
    for _ in range(ROUNDS):
        apart = points[:, None] - points
        points = (apart * (hops / (np.linalg.norm(apart, axis=2) + 1e-9))[..., None]).mean(axis=1)
    points = points @ np.linalg.svd(points)[2].T  # The longer way lies across the page.
    points = (points - points.min(axis=0) + 0.01) / (np.ptp(points, axis=0) + 0.02)
    return (MARGIN + points * ((WIDTH, HEIGHT) - 2 * np.array(MARGIN))).astype(int).tolist()
