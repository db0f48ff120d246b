"""One form for each ONNX graph, so that the same weights always export to the same bytes.

The converter varies its order of nodes, its names, where it copies a value, and which of several equal
constants it keeps.
"""

from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

import onnx


def make_canonical(path: Path) -> None:
    model = onnx.load(path)
    fresh_names = (f"value_{number}" for number in count())
    _rewrite(model.graph, {value.name: value.name for value in model.graph.input}, fresh_names)
    model.opset_import.sort(key=lambda opset: opset.domain)
    onnx.save(model, path)


def _rewrite(graph: Any, outer: dict[str, str], fresh_names: Iterator[str]) -> None:
    """Order and name everything by a walk back from the outputs. `outer` has the names already given."""
    names = {value.name: next(fresh_names) for value in graph.input} | outer | {"": ""}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    distinct: dict[bytes, Any] = {}

    def name_constants(needed: list[str]) -> None:
        for name in (name for name in needed if name in constants and name not in names):
            tensor = deepcopy(constants[name])
            tensor.name = ""
            if (kept := distinct.setdefault(tensor.SerializeToString(), tensor)) is tensor:
                kept.name = next(fresh_names)
            names[name] = kept.name

    nodes = []
    for node in map(deepcopy, _in_order(graph)):
        name_constants(_needs(node))
        if node.op_type == "Identity":
            names[node.output[0]] = names[node.input[0]]
            continue
        node.attribute.sort(key=lambda attribute: attribute.name)
        for body in _bodies(node):
            _rewrite(body, names, fresh_names)
        names |= {name: next(fresh_names) for name in node.output if name}
        node.input[:], node.output[:] = [names[n] for n in node.input], [names[n] for n in node.output]
        node.name = ""
        nodes.append(node)
    name_constants([value.name for value in graph.output])
    for value in graph.input:
        value.name = names[value.name]
    for value in graph.output:
        nodes.append(onnx.helper.make_node("Identity", [names[value.name]], [next(fresh_names)]))
        value.name = nodes[-1].output[0]
    for value in (*graph.input, *graph.output):
        for dimension in value.type.tensor_type.shape.dim:
            dimension.ClearField("dim_param")
    for field in ("node", "initializer", "value_info", "doc_string"):
        graph.ClearField(field)
    graph.name = "graph"
    graph.node.extend(nodes)
    graph.initializer.extend(distinct.values())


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


def _needs(node: Any) -> list[str]:
    """Its inputs, and all that the body of a loop reads."""
    inside = [name for body in _bodies(node) for inner in _in_order(body) for name in _needs(inner)]
    return [*node.input, *inside]


def _bodies(node: Any) -> list[Any]:
    return [
        attribute.g for attribute in sorted(node.attribute, key=lambda a: a.name) if attribute.HasField("g")
    ]
