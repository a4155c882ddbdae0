"""The table and the chart."""

import os
import platform
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.conf import settings

BAR, GAP, WIDTH, LABELS = 16, 16, 330, 250  # Pixels.


class Figure(NamedTuple):
    name: str
    jide: float
    unit: str = ""  # Empty for a share, from 0 to 1.
    mem0: float | None = None

    def show(self, value: float | None) -> str:
        if value is None:
            return ""
        digits = (
            3 if not self.unit else 2 if self.unit == "×" else 1 if self.unit in ("ms", "s") else 0
        )
        return f"{value:,.{digits}f} {self.unit}".strip()


def percentile(times: Sequence[float], rank: int) -> float:
    return float(np.percentile(times, rank))


def latency(name: str, times: Sequence[float], peer: Sequence[float] = ()) -> Iterator[Figure]:
    for rank in (50, 95):
        theirs = percentile(peer, rank) if peer else None
        yield Figure(f"{name} p{rank}", percentile(times, rank), "ms", theirs)


def ratio(name: str, times: Sequence[float], base: Sequence[float], rank: int = 95) -> Figure:
    return Figure(name, percentile(times, rank) / percentile(base, rank), "×")


def row(figure: Figure) -> str:
    cells = figure.name, figure.show(figure.jide), figure.show(figure.mem0)
    return "| {:58} | {:>14} | {:>14} |".format(*cells)


def write(figures: Sequence[Figure], folder: Path) -> str:
    """Save the table and, if mem0 took part, the chart. Returns the table."""
    setup = (
        f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}; "
        f"embedder {settings.EMBEDDING_MODEL}; language model {settings.LLM_MODEL}"
    )
    head = [f"| {'':58} | {'Jide':>14} | {'mem0':>14} |", f"|{'-' * 60}|{'-' * 15}:|{'-' * 15}:|"]
    table = "\n".join([setup, "", *head, *map(row, figures)])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(table + "\n", encoding="utf-8")
    if compared := [figure for figure in figures if figure.mem0 is not None]:
        (folder / "chart.svg").write_text(_chart(compared), encoding="utf-8")
    return table


def _chart(figures: Sequence[Figure]) -> str:
    """A pair of bars for each figure, starting at zero and on a scale of its own."""
    shapes, top = [], GAP
    for figure in figures:
        longest = max(figure.jide, figure.mem0 or 0) if figure.unit else 1
        shapes.append(f'<text x="12" y="{top + BAR + 4}">{escape(figure.name)}</text>')
        bars = ("Jide", figure.jide, "#0f766e"), ("mem0", figure.mem0 or 0, "#a8a29e")
        for system, value, colour in bars:
            length = WIDTH * value / longest
            shapes += [
                f'<rect x="{LABELS}" y="{top}" width="{length:.1f}" height="{BAR - 2}" '
                f'fill="{colour}"/>',
                f'<text x="{LABELS + length + 6:.1f}" y="{top + BAR - 4}">'
                f"{system} {escape(figure.show(value))}</text>",
            ]
            top += BAR
        top += GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{LABELS + WIDTH + 170}" '
            f'height="{top}" font-family="sans-serif" font-size="13" fill="#1c1917" role="img">',
            "<title>Jide beside mem0</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
