"""sentence-transformers, which defines what a model's output is. Importing this imports torch."""

import hashlib
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer

from search.embedding.manifest import Kind, Manifest


class Reference:
    def __init__(self, kind: Kind, name: str, device: str, *, download: bool = False) -> None:
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        self.kind = kind
        self.model = (SentenceTransformer if kind == "embedder" else CrossEncoder)(
            name,
            device=device,
            local_files_only=not download,
            # Some models ask for bfloat16, which most CPUs run slowly.
            model_kwargs={"dtype": torch.float32},
        )
        # Its tokenizer changes its own settings on each call.
        self._turn = threading.Lock()

    def queries(self, texts: Sequence[str]) -> np.ndarray:
        return self._run(self.model.encode_query, texts)

    def passages(self, texts: Sequence[str]) -> np.ndarray:
        return self._run(self.model.encode_document, texts)

    def scores(self, query: str, texts: Sequence[str]) -> np.ndarray:
        pairs = [(query, text) for text in texts]
        return self._run(self.model.predict, pairs, activation_fn=torch.nn.Identity())

    def describe(self) -> Manifest:
        prompts = self.model.prompts
        default = prompts.get(self.model.default_prompt_name, "")
        query = prompts.get("query", default)
        passage = next(
            (prompts[key] for key in ("document", "passage", "corpus") if key in prompts), default
        )
        digest = hashlib.sha256(repr((self.model, query, passage)).encode())
        for weights in self.model.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy())
        dimension = self.queries(["?"]).shape[1] if self.kind == "embedder" else 1
        return Manifest(digest.hexdigest()[:16], dimension, query or "", passage or "")

    def _run(self, method: Any, inputs: Sequence[Any], **options: Any) -> np.ndarray:
        with self._turn:
            return method(list(inputs), show_progress_bar=False, **options)
