"""The command line."""

import argparse
import sys
import time
from pathlib import Path

from benchmarks import (
    admin,
    commands,
    gateway,
    graph,
    limits,
    links,
    load,
    quality,
    report,
    routes,
    scale,
    speed,
    told,
)
from benchmarks.bench import Bench, serving
from runtime.evaluation.errors import EvaluationError

# In the order in which they run: those that fill the stores come last.
PARTS = {
    "small-commands": commands.commands,
    "locomo": speed.locomo,
    "memory": speed.idle_memory,
    "told": told.contexts,
    "chinese": quality.chinese,
    "retention": quality.retention,
    "xquad": quality.xquad,
    "signals": quality.signals,
    "rerank": quality.rerank,
    "gateway": gateway.gateway,
    "bots": load.concurrent_bots,
    "import": load.during_an_import,
    "strain": load.under_strain,
    "routes": routes.routes,
    "limits": limits.limits,
    "tenfold": limits.tenfold,
    "growth": scale.growth,
    "one-user": scale.one_user,
    "links": links.links,
    "documents": scale.documents,
    "graph": graph.graph,
    "admin": admin.pages,
    "tenants": load.many_tenants,
    "commands": commands.commands,
}


def run(arguments: list[str]) -> None:
    options = _parse(arguments)
    figures: list[report.Figure] = []
    try:
        with serving() as server:
            bench = Bench(server, options.data, quick=options.quick, with_peer=not options.no_peer)
            for name, part in PARTS.items():
                if name in options.only:
                    started = time.monotonic()
                    for figure in part(bench):
                        figures.append(figure)
                        print(report.row(figure), file=sys.stderr)
                    print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    except EvaluationError as error:
        sys.exit(str(error))
    finally:  # What was measured before a failure or a Ctrl-C is still worth having.
        if figures:
            print(report.write(figures, options.out))


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Measure Jide beside mem0."
    )
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument(
        "--only",
        type=lambda names: names.split(","),
        default=list(PARTS),
        help=f"some of: {','.join(PARTS)}",
    )
    parser.add_argument("--quick", action="store_true", help="a small slice, to see that it runs")
    parser.add_argument("--no-peer", action="store_true", help="leave mem0 out")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"))
    options = parser.parse_args(arguments)
    if unknown := set(options.only) - set(PARTS):
        parser.error(f"no part is named {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder; docs/benchmarks.md says what goes in it")
    return options
