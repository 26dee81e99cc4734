"""Has PyTorch load dumps, and runs them: python load_dumps.py JOBS.json

Each job has the `path` of a dump or an archive, and may have an `io` file of inputs and outputs or a `pt2` to compare with. Prints for each
the error, or else the nodes that were loaded and whether the graph ran with equal results.
"""

import copy
import json
import pathlib
import sys

import torch
from torch._subclasses import FakeTensorMode
from torch.fx._graph_pickler import GraphPickler
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.utils import _pytree as pytree

sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / "fixtures/fx-pickle"))
from generate import describe


def run(module, inputs):
    torch.manual_seed(0)
    return module(*copy.deepcopy(inputs))


def layouts(module):
    """Without storage offsets, which torch.export.load forgets."""
    values = {node.name: node.meta.get("val") for node in module.graph.nodes if node.op != "output"}
    tensors = {name: value for name, value in values.items() if isinstance(value, torch.Tensor)}
    return {name: (t.dtype, t.device, str(t.shape), str(t.stride())) for name, t in tensors.items()}


def load(job):
    if job.get("isArchive"):
        return torch.export.load(job["path"]).module(), {}
    env = ShapeEnv()
    loaded = GraphPickler.loads(pathlib.Path(job["path"]).read_bytes(), FakeTensorMode(shape_env=env))
    modules = [leaf for leaf in pytree.tree_leaves(loaded) if isinstance(leaf, torch.fx.GraphModule)]
    for module in modules:
        module.recompile()
    nodes = modules[0].graph.nodes
    return modules[0], {
        "nodes": [describe(node) for node in nodes],
        "meta": sorted({key for node in nodes for key in node.meta}),
        "symbols": {str(s): [str(env.var_to_range[s]), float(hint)] for s, hint in env.backed_var_to_val.items()},
    }


def judge(job):
    module, result = load(job)
    if "io" in job:
        inputs, expected = torch.load(job["io"], weights_only=False)
    elif "pt2" in job:
        program = torch.export.load(job["pt2"])
        inputs = program._graph_module_flat_inputs(*program.example_inputs)
        inputs = pytree.tree_map_only(torch.Tensor, torch.detach, inputs)
        expected = run(program.graph_module, inputs)
        ours = layouts(module)
        for name, theirs in layouts(program.graph_module).items():
            assert ours.get(name) == theirs, (name, ours.get(name), theirs)
    else:
        return {**result, "ran": False}
    # Releases may round differently.
    torch.testing.assert_close(run(module, inputs), expected, equal_nan=True)
    return {**result, "ran": True}


def attempt(job):
    try:
        return judge(job)
    except Exception as error:
        return {"error": f"{error!r:.400}"}


print(json.dumps([attempt(job) for job in json.loads(pathlib.Path(sys.argv[1]).read_text())]))
