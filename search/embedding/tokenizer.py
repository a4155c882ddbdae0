"""Text to a model's input, without transformers."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sentencepiece
import tokenizers

Inputs = dict[str, np.ndarray]


def load_tokenizer(folder: Path) -> Callable[..., Inputs]:
    """A function from one text, or a pair of them, to a batch of one."""
    if (folder / "pieces.model").exists():
        return PieceTokenizer(folder)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))

    def tokenize(text: str, pair: str | None = None) -> Inputs:
        encoding = tokenizer.encode(text, pair)
        return _batch(input_ids=encoding.ids, token_type_ids=encoding.type_ids)

    return tokenize


class PieceTokenizer:
    """The same tokens from SentencePiece, which holds a multilingual vocabulary of 250,000 in a
    fifth of the 280 MB that `tokenizers` takes in every process."""

    def __init__(self, folder: Path) -> None:
        self._pieces = sentencepiece.SentencePieceProcessor(str(folder / "pieces.model"))
        self._ids = np.load(folder / "pieces.npy")
        frame = json.loads((folder / "pieces.json").read_bytes())
        self._before, self._between, self._after = frame["before"], frame["between"], frame["after"]
        self._room = frame["max_length"] - len(self._before + self._between + self._after)

    def __call__(self, text: str, pair: str = "") -> Inputs:
        first, second = self._encode(text), self._encode(pair)
        # The longer of the two gives way first.
        first = first[: max(self._room // 2, self._room - len(second))]
        second = second[: self._room - len(first)]
        ids = self._before + first + self._between + second + self._after
        return _batch(input_ids=ids, token_type_ids=[0] * len(ids))

    def _encode(self, text: str) -> list[int]:
        return self._ids[self._pieces.encode(text)].tolist() if text else []


def _batch(**rows: list[int]) -> Inputs:
    return {name: np.array([row], dtype=np.int64) for name, row in rows.items()}
