import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from runtime.evaluation.cases import read_cases
from runtime.evaluation.errors import EvaluationError
from runtime.evaluation.scoring import Score, mean
from runtime.evaluation.trial import evaluate, local_url, throwaway_tenant
from search.milvus import VectorsUnavailable
from tenants.management.base import ActionCommand, tenant_named


class Command(ActionCommand):
    help = "Score a file of labelled conversations against the running server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="JSON, as described in docs/bots.md")
        parser.add_argument("--like", metavar="TENANT", help="copy this tenant's settings")
        parser.add_argument("--url", help="the server's address, unless `jide serve` runs it here")
        parser.add_argument("--limit", type=int, default=10, help="the results that recall counts")
        parser.add_argument(
            "--max-tokens", type=int, default=2000, help="the budget of each question's context"
        )
        parser.add_argument("--rerank", action="store_true", help="rerank each search")
        parser.add_argument("--json", action="store_true", help="print every score and miss")

    def handle(self, *, file: Path, like: str | None, url: str | None, **options: Any) -> None:
        asked = {name: options[name] for name in ("limit", "max_tokens", "rerank")}
        try:
            customers = read_cases(file)
            with throwaway_tenant(
                url or local_url(), tenant_named(like) if like else None
            ) as client:
                measures = evaluate(client, customers, **asked)
        except (EvaluationError, VectorsUnavailable) as error:
            raise CommandError(error) from None
        scored = {name: scores for name, scores in measures.items() if scores}
        self.stdout.write(_as_json(scored) if options["json"] else _as_table(scored))


def _as_table(measures: dict[str, list[Score]]) -> str:
    lines = ["score  cases  measure"]
    for name, scores in measures.items():
        groups = {name: scores} | {
            f"  {category}": [score for score in scores if score.category == category]
            for category in sorted({score.category for score in scores} - {""})
        }
        lines += [f"{mean(each):.3f}  {len(each):5}  {label}" for label, each in groups.items()]
    return "\n".join(lines)


def _as_json(measures: dict[str, list[Score]]) -> str:
    report = {
        name: {"mean": mean(scores), "cases": [score._asdict() for score in scores]}
        for name, scores in measures.items()
    }
    return json.dumps(report, ensure_ascii=False, indent=2)
