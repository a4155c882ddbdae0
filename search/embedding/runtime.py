"""Serving an exported model with onnxruntime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from language.caching import BriefCache
from search.embedding.manifest import EXPORTED, STREAMLINED, Manifest
from search.embedding.tokenizer import load_tokenizer

# Its official builds report usage to Microsoft unless this is set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


class Exported:
    """Runs each text alone. An int8 model scales its activations to the whole batch, so in a batch
    a text's vector would depend on its neighbours; alone it also needs no padding."""

    def __init__(self, folder: Path, threads: int = 1, graph: str = "") -> None:
        graph = graph or (STREAMLINED if (folder / STREAMLINED).exists() else EXPORTED)
        options = onnxruntime.SessionOptions()
        # Threads of its own would spin between calls and starve the other processes.
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / graph, options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._tokenize = load_tokenizer(folder)
        self._manifest = Manifest.read(folder)
        self._threads = threads
        # Bots repeat themselves, and a short message is often its own memory, word for word.
        self._passage = BriefCache(self._run, share=0.1)

    def queries(self, texts: Sequence[str]) -> np.ndarray:
        return self._map(self._run, [self._manifest.query_prompt + text for text in texts])

    def passages(self, texts: Sequence[str]) -> np.ndarray:
        return self._map(self._passage, [self._manifest.passage_prompt + text for text in texts])

    def scores(self, query: str, texts: Sequence[str]) -> np.ndarray:
        return self._map(partial(self._run, query), texts).ravel()

    def _map(self, run: Callable[[str], np.ndarray], texts: Sequence[str]) -> np.ndarray:
        if (helpers := min(self._threads, len(texts)) - 1) == 0:
            return np.stack(list(map(run, texts)))
        # This thread takes texts too: waking it for each result would slow the others.
        left, rows = iter(list(enumerate(texts))), dict[int, np.ndarray]()

        def work() -> None:
            for place, text in left:
                rows[place] = run(text)

        with ThreadPoolExecutor(helpers) as pool:
            helping = [pool.submit(work) for _ in range(helpers)]
            work()
        for each in helping:
            each.result()  # Which raises its error.
        return np.stack([rows[place] for place in range(len(texts))])

    def _run(self, *texts: str) -> np.ndarray:
        tokens = self._tokenize(*texts)
        return self._session.run(None, {name: tokens[name] for name in self._inputs})[0][0].copy()
