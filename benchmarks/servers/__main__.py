"""The command line. Filling can be interrupted, and goes on from where it was."""

import argparse
import os
import sys
from pathlib import Path

import django

STEPS = ["rows", "vectors", "time"]


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.servers",
        description="Fill and time the servers that JIDE_DATABASE_URL and JIDE_MILVUS_URI name. "
        "They must hold nothing else, and are left full.",
    )
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--tenants", type=int, default=1000, help="of 1,000 entries on average")
    parser.add_argument("--only", choices=STEPS, help="one of the steps")
    parser.add_argument("--milvus-pid", type=int, help="to report its memory, if it runs here")
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks/servers"))
    options = parser.parse_args()
    if not (os.environ.get("JIDE_DATABASE_URL") and os.environ.get("JIDE_MILVUS_URI")):
        parser.error("set JIDE_DATABASE_URL and JIDE_MILVUS_URI")
    if options.tenants < 10:
        parser.error("--tenants must be 10 or more")

    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    django.setup()
    from benchmarks import datasets, report
    from benchmarks.servers import population, timing
    from runtime.evaluation.errors import EvaluationError

    steps = [options.only] if options.only else STEPS
    try:
        texts = datasets.locomo(options.data)
        tenants = population.tenants(options.tenants)
        if "rows" in steps:
            population.add_rows(tenants, texts)
        if "vectors" in steps:
            population.add_vectors(tenants)
        if "time" in steps:
            figures = list(timing.figures(tenants, texts, options.milvus_pid))
            print(report.write(figures, options.out))
    except EvaluationError as error:
        sys.exit(str(error))


main()
