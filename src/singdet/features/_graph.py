"""Building a transformer encoder's ONNX graph from its published weights, so that PyTorch is not needed."""

from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from singdet.timeline import Array

CONTRIB = "com.microsoft"
HEAD_SIZE = 64
TINY = np.array(1e-9, np.float32)


class Graph:
    """Each method adds nodes, and returns the name of their output. Tensors are `(batch, frames, width)`."""

    def __init__(self, weights: Any, prefix: str, *, int8: bool) -> None:
        """`weights` is an open safetensors file. With `int8`, matrix products are of whole numbers."""
        self._file, self._prefix, self._int8 = weights, prefix, int8
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def weight(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(self._prefix + name), np.float32)

    def node(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, names, [output := f"node{len(self._nodes)}"], **attributes))
        return output

    def swap(self, x: str) -> str:
        """Between frames first and channels first, which convolutions take."""
        return self.node("Transpose", x, perm=[0, 2, 1])

    def norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def linear(self, x: str, name: str, *, biased: bool = True) -> str:
        product = self.times(x, self.weight(f"{name}.weight").T)
        return self.node("Add", product, self.weight(f"{name}.bias")) if biased else product

    def times(self, x: str, matrix: Array) -> str:
        if not self._int8:
            return self.node("MatMul", x, matrix)
        # Weights of seven bits, because processors without VNNI saturate on eight.
        scale = abs(matrix).max(axis=0) / 63 + 1e-12
        whole = np.rint(matrix / scale).astype(np.int8)
        # onnxruntime has one scale for all frames, so one outlying frame would blur the rest.
        peak = self.node("Max", self.node("ReduceMax", self.node("Abs", x), np.array([-1])), TINY)
        product = self.node("DynamicQuantizeMatMul", self.node("Div", x, peak), whole, scale, domain=CONTRIB)
        return self.node("Mul", product, peak)

    def attention(self, x: str, name: str, *, biased_keys: bool = True) -> str:
        heads = len(self.weight(f"{name}.q_proj.bias")) // HEAD_SIZE
        query, value = self.linear(x, f"{name}.q_proj"), self.linear(x, f"{name}.v_proj")
        key = self.linear(x, f"{name}.k_proj", biased=biased_keys)
        mixed = self.node("MultiHeadAttention", query, key, value, num_heads=heads, domain=CONTRIB)
        return self.linear(mixed, f"{name}.out_proj")

    def feed_forward(self, x: str, first: str, second: str) -> str:
        return self.linear(self.node("Gelu", self.linear(x, first)), second)

    def finish(self, output: str) -> bytes:
        """The graph from the tensor named `input` to `output`."""
        ends = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("input", output))
        graph = helper.make_graph(self._nodes, "encoder", [next(ends)], [next(ends)], self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid(CONTRIB, 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _constant(self, value: Array) -> str:
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)
