"""python judge_writers.py < CASES.json: judges what fxlens wrote for each archive, and prints the faults as JSON.

A case has the `archive`'s path, whether PyTorch `loads` it, and its exports `py`, `node-link` and `graphml` as text.
"""

import ast
import difflib
import json
import logging
import sys
from pathlib import Path

import networkx
import torch

sys.path.insert(0, str(Path(__file__).parents[1] / "fixtures/export"))
import programs
import reported

logging.disable(logging.WARNING)


def statements(code):
    """sympy doubles some brackets in annotations, so those are compared as Python too."""
    tree = ast.parse(code)
    for node in ast.walk(tree):
        if isinstance(getattr(node, "annotation", None), ast.Constant):
            node.annotation = ast.parse(node.annotation.value.replace("[]", "[()]"), mode="eval").body
    return ast.unparse(tree).splitlines()


def comments(code):
    return [line.strip() for line in code.splitlines() if ", code: " in line.strip()]


def judge_code(code, module):
    theirs = module.print_readable(print_output=False)
    for view in (statements, comments):
        yield from (line for line in difflib.unified_diff(view(theirs), view(code), n=0) if line[0] in "+-")


def read_network(case):
    linked = networkx.node_link_graph(json.loads(case["node-link"]))
    xml = networkx.parse_graphml(case["graphml"])
    assert networkx.is_directed_acyclic_graph(linked) and xml.is_directed()
    assert list(linked.nodes) == list(xml.nodes) and set(linked.edges) == set(xml.edges)
    for name, attributes in linked.nodes.items():
        for key in ("label", "op", "target", "dtype"):
            assert (attributes[key] or "") == xml.nodes[name].get(key, ""), (name, key)
    return linked


def judge_network(linked, module):
    for node in module.graph.nodes:
        value = node.meta.get("val")
        if node.name not in linked or node.op == "output" or not isinstance(value, torch.Tensor):
            continue  # An export folds getitem into the call before it.
        ours = linked.nodes[node.name]
        if (ours["op"], f"torch.{ours['dtype']}") != (node.op, str(value.dtype)):
            yield f"{node.name}: {ours}"
        if len(ours["tensor_shape"]) != value.dim() or any(
            isinstance(size, int) and size != wanted for size, wanted in zip(ours["tensor_shape"], value.shape)
        ):
            yield f"{node.name}: {ours['tensor_shape']}"
        for source in node.all_input_nodes:
            if source.name in linked and not linked.has_edge(source.name, node.name):
                yield f"no edge from {source.name} to {node.name}"


def judge(case):
    linked = read_network(case)
    ast.parse(case["py"])
    if not case["loads"]:
        return []
    name = Path(case["archive"]).stem
    if name in ("namedtuple_io", "custom_operator", "mutating_custom_operator"):
        (getattr(programs, name, None) or getattr(reported, name))()
    module = torch.export.load(case["archive"]).graph_module
    return [*judge_code(case["py"], module), *judge_network(linked, module)]


print(json.dumps({case["archive"]: faults for case in json.load(sys.stdin) if (faults := judge(case))}))
