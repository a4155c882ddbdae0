from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from runtime.demo import STORIES, play
from runtime.evaluation.errors import EvaluationError
from runtime.evaluation.trial import local_url, throwaway_tenant
from search.milvus import VectorsUnavailable
from tenants.management.base import ActionCommand


class Command(ActionCommand):
    help = "Play two support stories through the running API, in a tenant that is then removed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--url", help="the server's address, unless `jide serve` runs it here")

    def handle(self, *, url: str | None, **options: Any) -> None:
        try:
            with throwaway_tenant(url or local_url()) as client:
                for story in STORIES:
                    for line in play(client, story):
                        self.stdout.write(line)
        except (EvaluationError, VectorsUnavailable) as error:
            raise CommandError(error) from None
        if settings.LLM_MODEL == "none":
            self.stdout.write(
                "\nNo language model is set, so memories are the customer's own words and the bot "
                "is told to ask about a change of mind. With one, the newer replaces the older."
            )
