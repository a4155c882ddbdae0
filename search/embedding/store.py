"""The folder of prepared models: each is made once, whole, by whichever process asks first."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from django.conf import settings
from filelock import FileLock

from search.embedding.errors import EmbeddingUnavailable
from search.embedding.manifest import STREAMLINED, Kind, Manifest
from search.embedding.once import once

logger = logging.getLogger(__name__)

LAYOUT = 1  # Raise this when older exports can no longer be served.
RETRY_SECONDS = 60
# -P keeps a stray `search.py` in the working folder from being imported.
PROGRAM = [sys.executable, "-P", "-m"]

# Finding out that a model cannot be had takes seconds, which not every request should pay.
_failures: dict[Path, tuple[float, str]] = {}


def folder_of(kind: Kind, name: str) -> Path:
    """Where the model is kept once prepared. Editing a model's own folder changes the answer."""
    source = Path(name)
    files = sorted(path for path in source.rglob("*") if path.is_file()) if source.is_dir() else []
    stamps = [(str(path.resolve()), path.stat().st_mtime_ns) for path in files]
    key = digest(LAYOUT, kind, name, settings.MODEL_DEVICE, stamps)
    return settings.MODEL_DIR / f"{source.name[:60]}-{key}"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def prepared(kind: Kind, name: str) -> Path:
    """The model's folder, after downloading and exporting it if nobody has yet."""
    folder = folder_of(kind, name)
    if not folder.exists():
        _export_once(kind, name, folder)
    _streamline(folder)
    return folder


def _export_once(kind: Kind, name: str, folder: Path) -> None:
    try:
        settings.MODEL_DIR.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            retry_at, reason = _failures.get(folder, (0, ""))
            if time.monotonic() < retry_at:
                raise EmbeddingUnavailable(reason)
            if not folder.exists():
                _export(kind, name, folder)
    except OSError as error:
        raise EmbeddingUnavailable(f"JIDE_MODEL_DIR cannot hold the model: {error}") from error


@once
def _streamline(folder: Path) -> None:
    """Apart from the export, so that older ones gain too. Where it fails, the export is served."""
    is_owed = Manifest.read(folder).exported and not (folder / STREAMLINED).exists()
    if is_owed and os.access(folder, os.W_OK):
        subprocess.run([*PROGRAM, "search.embedding.streamlining", folder], capture_output=True)


def _export(kind: Kind, name: str, folder: Path) -> None:
    prefix = f".{digest(folder.name)}-"
    for abandoned in folder.parent.glob(f"{prefix}*"):  # By a process that was killed.
        shutil.rmtree(abandoned, ignore_errors=True)
    # In a process of its own, since torch takes a gigabyte and never gives it back.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=prefix) as scratch:
        draft = Path(scratch, "model")
        draft.mkdir()
        command = [*PROGRAM, "search.embedding.export"]
        code = subprocess.call(
            [*command, kind, name, settings.MODEL_DEVICE, str(draft)], stdout=sys.__stderr__
        )
        crash = draft / "error.txt"
        cause = crash.read_text(encoding="utf-8") if crash.exists() else f"exit code {code}"
        # A killed export says nothing about the model, so its outcome is not kept.
        if code < 0 or not (draft / "manifest.json").exists():
            reason = f"The {kind} {name!r} could not be loaded: {cause}"
            _failures[folder] = (time.monotonic() + RETRY_SECONDS, reason)
            raise EmbeddingUnavailable(reason)
        if code and not Manifest.read(draft).exported:
            logger.warning("%s will run on sentence-transformers, more slowly: %s", name, cause)
        draft.rename(folder)
