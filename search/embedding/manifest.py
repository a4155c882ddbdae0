"""What is known about a prepared model without loading it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

Kind = Literal["embedder", "reranker"]
EXPORTED, STREAMLINED = "model.onnx", "streamlined.onnx"  # The files of its graphs.


@dataclass(frozen=True)
class Manifest:
    fingerprint: str  # Of the weights, the pooling and the prompts.
    dimension: int
    query_prompt: str
    passage_prompt: str
    exported: bool = False

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / "manifest.json").read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / "manifest.json").write_text(json.dumps(asdict(self)))
