"""The program that rewrites an exported graph to do a third less work for the same result.

The new graph is a small file beside the exported one, and uses the same weights.
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import onnx
from onnx.helper import make_node

from search.embedding.manifest import EXPORTED, STREAMLINED
from search.embedding.runtime import Exported

NORM = "SkipLayerNormalization"
PROBES = ["Hi", "My order A7731 hasn't arrived, and I'd like a refund.", "我只在周末收快递。" * 9]
# Of the output's length. Rounding to int8 moves it by about 0.02, and another pooling by far more.
MOST_DRIFT = 0.05


def streamline(folder: Path) -> None:
    with NamedTemporaryFile(dir=folder) as file:
        draft = Path(file.name)

        def write(*, first_token_only: bool) -> np.ndarray:
            model = onnx.load(folder / EXPORTED, load_external_data=False)
            nodes = list(model.graph.node)
            nodes = _with_plain_norms(_ending_on_first_token(nodes) if first_token_only else nodes)
            model.graph.ClearField("node")
            model.graph.node.extend(nodes)
            model.graph.ClearField("value_info")  # The shapes that were noted may no longer hold.
            draft.write_bytes(model.SerializeToString())
            return Exported(folder, graph=draft.name).passages(PROBES)

        whole, drift = write(first_token_only=False), np.inf
        with suppress(Exception):  # A model of another build may fail in any way.
            change = write(first_token_only=True) - whole
            drift = float(np.linalg.norm(change) / np.linalg.norm(whole))
        if not drift <= MOST_DRIFT:
            write(first_token_only=False)
        draft.chmod((folder / EXPORTED).stat().st_mode)
        with suppress(FileExistsError):
            (folder / STREAMLINED).hardlink_to(draft)  # Whole, or not at all.


def _with_plain_norms(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """onnxruntime's fused sum and norm takes four times as long as its parts."""
    rewritten = []
    for node in nodes:
        if node.op_type != NORM or len(node.input) != 5 or any(node.output[1:]):
            rewritten.append(node)
            continue
        (value, skip, scale, shift, bias), output = node.input, node.output[0]
        norm = make_node("LayerNormalization", [f"{output}/sum", scale, shift], [output])
        norm.attribute.extend(node.attribute)
        rewritten += [
            make_node("Add", [value, bias], [f"{output}/biased"]),
            make_node("Add", [f"{output}/biased", skip], [f"{output}/sum"]),
            norm,
        ]
    return rewritten


def _ending_on_first_token(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """Drop the other tokens after the last attention, for a model whose pooling ignores them."""
    makers = {output: node for node in nodes for output in node.output}
    norm = [node for node in nodes if node.op_type == NORM][-2]
    projection = makers[norm.input[0]]
    while makers[projection.input[0]].op_type != "Reshape":  # Which joins the heads.
        projection = makers[projection.input[0]]

    nodes = [make_node("Constant", [], ["first"], value_ints=[0]), *nodes]
    for node, place in (projection, 0), (norm, 1):
        every = node.input[place]
        node.input[place] = first = f"{every}/first"
        nodes.insert(nodes.index(node), make_node("Gather", [every, "first"], [first], axis=1))
    return nodes


if __name__ == "__main__":
    streamline(Path(sys.argv[1]))
