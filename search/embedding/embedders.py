"""An embedding model, wherever it runs."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from django.conf import settings

from search.embedding import local, store
from search.embedding.errors import EmbeddingUnavailable
from search.embedding.manifest import Manifest
from search.embedding.once import once


class Model(Protocol):
    def queries(self, texts: Sequence[str]) -> np.ndarray: ...
    def passages(self, texts: Sequence[str]) -> np.ndarray: ...


class Embedder:
    """Turns texts into float32 rows of unit length. The model is loaded by the first of them."""

    def __init__(self, name: str) -> None:
        self.name = name
        # After a switch to an endpoint, the earlier local model serves until the index is rebuilt.
        self._remote = bool(settings.EMBEDDING_BASE_URL) and (
            name == settings.EMBEDDING_MODEL or not store.folder_of("embedder", name).exists()
        )

    @cached_property
    def identity(self) -> str:
        """Vectors may be compared only if their embedders' identities are equal."""
        if self._remote:
            return f"{self.name}@{store.digest(settings.EMBEDDING_BASE_URL.rstrip('/'))}"
        return f"{self.name}@{self._manifest.fingerprint}"

    @cached_property
    def dimension(self) -> int:
        return self._model().queries(["?"]).shape[1] if self._remote else self._manifest.dimension

    def queries(self, texts: Sequence[str]) -> np.ndarray:
        return self._embed(self._model().queries, texts)

    def passages(self, texts: Sequence[str]) -> np.ndarray:
        return self._embed(self._model().passages, texts)

    def _embed(self, run: Callable[..., np.ndarray], texts: Sequence[str]) -> np.ndarray:
        if not texts:
            return np.empty((0, self.dimension), dtype=np.float32)
        rows = run(texts).astype(np.float32, copy=False)
        if rows.shape != (len(texts), self.dimension) or not np.isfinite(rows).all():
            raise EmbeddingUnavailable(f"{self.name} returned malformed vectors.")
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)

    @cached_property
    def _manifest(self) -> Manifest:
        return Manifest.read(store.prepared("embedder", self.name))

    @once
    def _model(self) -> Model:
        if not self._remote:
            return local.load("embedder", self.name)
        # The SDK costs memory that a process with a local model need not pay.
        from search.embedding.remote import Endpoint

        return Endpoint(self.name)


def embedder(name: str | None = None) -> Embedder:
    """This process's embedder of that name, by default the configured one."""
    return _shared(name or settings.EMBEDDING_MODEL, settings.EMBEDDING_BASE_URL)


def prepare(name: str | None = None) -> None:
    """Download and export a local model unless that is done, with progress on standard error."""
    _ = embedder(name).identity


@once
def _shared(name: str, _base_url: str) -> Embedder:
    return Embedder(name)
