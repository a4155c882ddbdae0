"""mem0 on pgvector, in an environment of its own. It is installed on first use, and kept."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import platformdirs
from django.conf import settings

from runtime.embedded import account
from runtime.evaluation.cases import Customer
from runtime.evaluation.errors import EvaluationError
from runtime.folders import claim_temporary
from search.embedding import embedder

MEM0 = "mem0ai[nlp]==2.2.1"
HOME = Path(platformdirs.user_cache_dir("jide-bench"), "mem0")


class Mem0:
    """Calls to `mem0_process`, which times them itself, so that mem0 pays for no transport."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ingest(self, customers: Sequence[Customer]) -> float:
        """The seconds that it takes."""
        sessions = [
            (str(user), [message.model_dump() for message in session.messages])
            for user, customer in enumerate(customers)
            for session in customer.sessions
        ]
        return self._call("ingest", sessions)

    def search_exactly(self) -> None:
        """From now on. Only so does it find enough to fill a budget."""
        self._call("drop_index")

    def search(self, user: int, query: str, limit: int) -> tuple[list[str], float]:
        """The ids of the messages found, and the seconds that it took."""
        return tuple(self._call("search", str(user), query, limit))

    def _call(self, *request: Any) -> Any:
        print(json.dumps(request), file=self._process.stdin, flush=True)
        for reply in self._process.stdout or ():
            return json.loads(reply)
        raise EvaluationError("mem0 stopped; see its log above.")


@contextmanager
def running() -> Iterator[Mem0]:
    python, programs = _install()
    with tempfile.TemporaryDirectory(prefix="mem0-") as scratch, _postgres(programs) as socket:
        script = Path(__file__).with_name("mem0_process.py")
        model = settings.EMBEDDING_MODEL, str(embedder().dimension)
        environment = {
            **os.environ,
            "MEM0_TELEMETRY": "False",
            "MEM0_DIR": scratch,
            "PYTHONPATH": str(HOME / "spacy"),
        }
        with subprocess.Popen(
            [python, "-P", script, socket, *model],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            yield Mem0(process)


def _install() -> tuple[Path, Path]:
    """The peer's Python, and the folder of its Postgres programs."""
    # Postgres cannot run as root, nor as anyone else from inside root's home.
    conda = (claim_temporary("jide-bench", 0o755) if account.is_root() else HOME) / "postgres"
    python = HOME / "venv/bin/python"
    if not (conda / "bin/postgres").exists():
        _micromamba(conda, "postgresql", "pgvector")
    if not (HOME / "installed").exists():
        _micromamba(HOME / "spacy", "--no-deps", "spacy-model-en_core_web_sm")
        same = [
            f"{name}=={version(name).partition('+')[0]}"
            for name in ("sentence-transformers", "torch")
        ]
        _run(sys.executable, "-m", "venv", HOME / "venv")
        _run(python, Path(__file__).parents[1] / "scripts/install_torch.py")
        _run(python, "-m", "pip", "install", "-q", MEM0, "psycopg[binary,pool]", *same)
        (HOME / "installed").touch()
    return python, conda / "bin"


def _micromamba(prefix: Path, *packages: str) -> None:
    if not shutil.which("micromamba"):
        raise EvaluationError("Installing mem0's pgvector needs micromamba; or pass --no-peer.")
    _run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages)


@contextmanager
def _postgres(programs: Path) -> Iterator[str]:
    """A new cluster with Postgres's default settings. Gives the folder of its only socket."""
    with tempfile.TemporaryDirectory(prefix="pgvector-") as folder:
        account.hand_over(Path(folder), account.nobody())
        inside = account.run_inside(Path(folder), account.nobody())
        _run(programs / "initdb", "-D", folder, "-U", "mem0", "-A", "trust", "-E", "UTF8", **inside)
        control = programs / "pg_ctl", "-D", folder, "-l", "log"
        _run(*control, "-o", "-h '' -k .", "start", **inside)
        try:
            yield folder
        finally:
            _run(*control, "stop", **inside)


def _run(*command: str | Path, **options: Any) -> None:
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise EvaluationError(f"{command[0]} failed while setting up mem0:\n{done.stderr[-2000:]}")
