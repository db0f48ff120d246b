"""One form for each ONNX graph, so that the same weights always export to the same bytes.

The converter varies its order of nodes, its names, and which of several equal constants it keeps.
"""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any


def make_canonical(path: Path) -> None:
    import onnx

    model = onnx.load(path)
    _rewrite(model.graph, {value.name: value.name for value in model.graph.input}, count())
    opsets = sorted((opset.domain, opset.version) for opset in model.opset_import)
    model.ClearField("opset_import")
    model.opset_import.extend(onnx.helper.make_opsetid(*opset) for opset in opsets)
    onnx.save(model, path)


def _rewrite(graph: Any, outer: dict[str, str], numbers: Iterator[int]) -> None:
    """Order and name everything by a walk back from the outputs. `outer` has the names already given."""
    names = outer | {"": ""}
    for value in graph.input:
        names.setdefault(value.name, f"value_{next(numbers)}")
    constants = {tensor.name: tensor for tensor in graph.initializer}
    nodes = _in_order(graph)
    kept: dict[bytes, tuple[str, str]] = {}  # for each distinct constant, its new name and its old one
    for node in nodes:
        for name in (name for name in _needs(node) if name in constants and name not in names):
            constants[name].name = ""
            first = kept.setdefault(constants[name].SerializeToString(), (f"value_{next(numbers)}", name))
            names[name] = first[0]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _rewrite(attribute.g, names, numbers)
        names |= {name: f"value_{next(numbers)}" for name in node.output if name}
        node.input[:], node.output[:] = [names[n] for n in node.input], [names[n] for n in node.output]
        node.name = ""
        node.attribute.sort(key=lambda attribute: attribute.name)
    for new, old in kept.values():
        constants[old].name = new
    for value in (*graph.input, *graph.output):
        value.name = names[value.name]
        for dimension in value.type.tensor_type.shape.dim:
            if dimension.HasField("dim_param"):
                dimension.ClearField("dim_param")
    for field, items in (("node", nodes), ("initializer", [constants[old] for _, old in kept.values()])):
        copies = [type(item).FromString(item.SerializeToString()) for item in items]
        graph.ClearField(field)
        getattr(graph, field).extend(copies)
    graph.name, graph.doc_string = "graph", ""
    graph.ClearField("value_info")


def _in_order(graph: Any) -> list[Any]:
    """Each node after those that it needs, in an order that depends on the graph's structure alone."""
    makers = {name: index for index, node in enumerate(graph.node) for name in node.output if name}
    ordered: dict[int, Any] = {}
    stack = [makers[value.name] for value in reversed(graph.output) if value.name in makers]
    while stack:
        needed = [makers[name] for name in _needs(graph.node[stack[-1]]) if name in makers]
        if waiting := [index for index in needed if index not in ordered]:
            stack.append(waiting[0])
        else:
            index = stack.pop()
            ordered.setdefault(index, graph.node[index])
    return list(ordered.values())


def _needs(node: Any) -> Iterator[str]:
    """Its inputs, and all that the body of a loop reads."""
    yield from node.input
    for attribute in node.attribute:
        for inner in _in_order(attribute.g) if attribute.HasField("g") else []:
            yield from _needs(inner)
