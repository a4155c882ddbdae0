"""The program that downloads a model and exports it to ONNX, in int8 if it bears that.

It writes the manifest as soon as the model loads, and marks it exported only once the export has
matched the reference. So a crash in between leaves a model that runs on sentence-transformers.
"""

import json
import logging
import os
import shutil
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnx
import sentencepiece
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from transformers.utils import cached_file

from search.embedding.manifest import EXPORTED, Kind
from search.embedding.reference import Reference
from search.embedding.runtime import Exported
from search.embedding.tokenizer import PieceTokenizer

PROBES = [
    "Hi",
    "My order A7731 hasn't arrived, and I'd like a refund of €49.90.",
    "我是金卡会员，对花生过敏，只在周末收快递。",
    "发票抬头：Ｎｏｒｔｈ Shop 有限公司\n电话 138-0013-8000 🙂",
    "The courier left the parcel with a neighbour. 快递放在邻居家了。" * 60,
]
QUERIES = ["Has my order come?", "客户对什么过敏？"]
# A sound int8 export reaches about 0.99, and a wrong pooling or prompt falls far short.
MIN_AGREEMENT = 0.97
# Weights in a file of their own are mapped, not read: processes share the embedding table, and only
# the rows that they use are in memory.
WEIGHTS = "model.onnx.data"
STAND_IN_ROWS = 97  # A size that no other weights have.


class Disagreement(ValueError):
    pass


class Pipeline(torch.nn.Module):
    """Every module of the model, pooling and dense layers included, for one unpadded text."""

    def __init__(self, reference: Reference) -> None:
        super().__init__()
        self.model, self.kind = reference.model, reference.kind

    def forward(self, input_ids: Any, token_type_ids: Any) -> Any:
        features = {"input_ids": input_ids}
        if "token_type_ids" in self.model.tokenizer.model_input_names:
            features["token_type_ids"] = token_type_ids
        output = self.model.forward(features)
        if self.kind == "reranker":
            return output["scores"]
        return output["sentence_embedding"][:, : self.model.truncate_dim]


def export(kind: Kind, name: str, device: str, folder: Path) -> None:
    print(f"Fetching {name}, once.", flush=True)
    reference = Reference(kind, name, device, download=True)
    manifest = reference.describe()
    manifest.write(folder)
    prompted = manifest.query_prompt or manifest.passage_prompt
    if prompted and not all(getattr(each, "include_prompt", True) for each in reference.model):
        raise ValueError("its pooling skips the prompt, whose length an export cannot know")
    if reference.model.device.type == "cpu":
        print("Tuning it for this CPU, which takes about half a minute.", flush=True)
        write_tokenizer(reference, folder)
        write_graph(reference, folder)
        replace(manifest, exported=True).write(folder)


def write_graph(reference: Reference, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        graph = trace(reference, Path(scratch))
    write_quantised(graph, folder)
    try:
        check(Exported(folder), reference)
    except Disagreement:
        print("It loses too much in int8, so it is kept in float32.", flush=True)
        write_unquantised(graph, folder)
        check(Exported(folder), reference)
    # onnx makes the weights private, which would keep an image's unprivileged user out.
    shutil.copymode(folder / EXPORTED, folder / WEIGHTS)


@torch.no_grad()
def trace(reference: Reference, scratch: Path) -> onnx.ModelProto:
    """The table of words is most of a multilingual model, and each step would copy it several
    times over, to 6 GB in all. So a few of its rows stand in for it until the end."""
    words = reference.model.transformers_model.get_input_embeddings()
    table = words.weight
    words.weight = torch.nn.Parameter(table[torch.arange(STAND_IN_ROWS) % len(table)])
    words.padding_idx = None  # It may lie beyond those rows, and matters only in training.
    try:
        graph = trace_as_it_is(reference, scratch)
    finally:
        words.weight = table
    [stand_in] = [each for each in graph.graph.initializer if each.dims[:1] == [STAND_IN_ROWS]]
    stand_in.dims[0], stand_in.raw_data = len(table), table.numpy().tobytes()
    for noted in [each for each in graph.graph.value_info if each.name == stand_in.name]:
        graph.graph.value_info.remove(noted)
    return graph


def trace_as_it_is(reference: Reference, scratch: Path) -> onnx.ModelProto:
    names, traced = ["input_ids", "token_type_ids"], str(scratch / "traced.onnx")
    # The longest, since on a short text a model may skip steps, such as masking to a window.
    ids = torch.tensor([reference.model.tokenizer(PROBES[-1], truncation=True)["input_ids"]])
    ids %= STAND_IN_ROWS
    torch.onnx.export(
        Pipeline(reference).eval(),
        (ids, torch.zeros_like(ids)),
        traced,
        input_names=names,
        dynamic_axes={name: {1: "tokens"} for name in names},
        opset_version=17,
        dynamo=False,
    )
    fused = optimize_model(traced, opt_level=0)
    fused.topological_sort()
    fused.model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    return fused.model


def write_quantised(graph: onnx.ModelProto, folder: Path) -> None:
    quantize_dynamic(
        graph,
        folder / EXPORTED,
        weight_type=QuantType.QInt8,
        per_channel=True,
        reduce_range=True,  # Full-range weights overflow on CPUs without VNNI.
        use_external_data_format=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )


def write_unquantised(graph: onnx.ModelProto, folder: Path) -> None:
    (folder / WEIGHTS).unlink()  # onnx would append to it.
    onnx.save(graph, folder / EXPORTED, save_as_external_data=True, location=WEIGHTS)


def write_tokenizer(reference: Reference, folder: Path) -> None:
    tokenizer = reference.model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(reference.model.max_seq_length)
    tokenizer.save(str(folder / "tokenizer.json"))
    pieces = cached_file(
        reference.model.tokenizer.name_or_path,
        "sentencepiece.bpe.model",
        _raise_exceptions_for_missing_entries=False,
    )
    if pieces:
        write_pieces(tokenizer, Path(pieces), folder, pairs=reference.kind == "reranker")


def write_pieces(tokenizer: Any, source: Path, folder: Path, *, pairs: bool) -> None:
    """Add the lighter tokenizer, if it gives the same tokens."""
    shutil.copyfile(source, folder / "pieces.model")
    pieces = sentencepiece.SentencePieceProcessor(str(source))
    ids = [tokenizer.token_to_id(pieces.id_to_piece(piece)) or 0 for piece in range(len(pieces))]
    np.save(folder / "pieces.npy", np.array(ids, dtype=np.int32))

    sample = tokenizer.encode("a", "a" if pairs else None)
    words = [index for index, special in enumerate(sample.special_tokens_mask) if not special]
    frame = {
        "before": sample.ids[: words[0]],
        "between": sample.ids[words[0] + 1 : words[-1]],
        "after": sample.ids[words[-1] + 1 :],
        "max_length": tokenizer.truncation["max_length"],
    }
    (folder / "pieces.json").write_text(json.dumps(frame))

    tokenize = PieceTokenizer(folder)
    probes = [(PROBES[2], text) if pairs else (text,) for text in PROBES]
    if any(tokenize(*p)["input_ids"][0].tolist() != tokenizer.encode(*p).ids for p in probes):
        (folder / "pieces.model").unlink()


def check(exported: Exported, reference: Reference) -> None:
    """Compare vectors by their cosine, and scores by their correlation."""
    models = exported, reference
    if reference.kind == "reranker":
        scores = [np.hstack([model.scores(query, PROBES) for query in QUERIES]) for model in models]
        agreement = np.corrcoef(scores)[0, 1]
    else:
        rows = [np.vstack([model.queries(PROBES), model.passages(PROBES)]) for model in models]
        agreement = torch.cosine_similarity(*map(torch.tensor, rows)).min().item()
    if not agreement >= MIN_AGREEMENT:
        raise Disagreement(f"its export agrees with it only to {agreement:.2f}")


def main(kind: str, name: str, device: str, folder: str) -> None:
    def record_crash(_: type, error: BaseException, __: object) -> None:
        first_line = str(error).strip().partition("\n")[0]
        Path(folder, "error.txt").write_text(first_line or repr(error), encoding="utf-8")

    sys.excepthook = record_crash
    # The tracer warns of every branch that it fixes. `check` finds out whether any mattered.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    export(cast(Kind, kind), name, device, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
