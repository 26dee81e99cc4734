"""FX graphs as text, and then PyTorch's verdict on the archives that fxlens makes of them.

It writes each graph to DIRECTORY/NAME.txt, has COMMAND... convert it, and prints a line of JSON for each. The
GraphPickler dumps that its standard input names are converted too, and so is the text beside each.

    python judge_fx_archives.py DIRECTORY COMMAND...
"""

import copy
import json
import subprocess
import sys
from pathlib import Path

import torch
from torch._subclasses import FakeTensorMode
from torch.fx._graph_pickler import GraphPickler
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import ShapeEnv
from torch.nn import functional


def attention(q, k):
    first, _, third = torch.softmax(q @ k.transpose(-1, -2) / 2, -1).split(1, 1)
    return functional.layer_norm(first + third, (3,)), torch.arange(3), q[:, torch.arange(2)]


def structured(x, y):
    values, indices = x.topk(2)
    return {"top": [values, indices], "masked": x.masked_fill(y > 0, float("-inf")).to(torch.float64), "none": None}


def in_place(x, y):
    x.add_(y, alpha=2)
    x[0].zero_()
    return x.sum(), functional.gelu(y, approximate="tanh")


def gradient(x, weight):
    weight = weight.detach().requires_grad_()
    loss = functional.max_pool2d(functional.conv2d(x, weight, padding=1).relu(), 2).mean()
    return torch.autograd.grad(loss, weight)[0]


def reshaping(x, y):
    joined = torch.cat([x, y]).reshape(x.shape[0] * 2, -1)
    return joined[:, : joined.shape[1] // 2] * x.shape[0], x.t().contiguous()


def branching(x, y):
    return torch.cond(x.sum() > 0, lambda a, b: a.sin() + b, lambda a, b: a.cos(), (x, y))


def selecting(x, y):
    return x[x > 0].sum() + y.nonzero().shape[0]


def randoms(*shapes):
    return [torch.randn(shape) for shape in shapes]


torch.manual_seed(0)
CASES = {
    attention: ("fake", randoms((2, 3, 4), (2, 3, 4))),
    structured: ("fake", randoms((3, 4), (3, 4))),
    in_place: ("fake", randoms((3, 4), (4,))),
    gradient: ("fake", randoms((1, 2, 4, 4), (3, 2, 3, 3))),
    reshaping: ("symbolic", randoms((3, 8), (3, 8)), randoms((5, 6), (5, 6))),
    branching: ("symbolic", randoms((3, 4), (3, 4)), [-torch.ones(2, 5), torch.ones(2, 5)]),
    selecting: ("symbolic", randoms((3, 4), (5,)), randoms((6, 2), (7,))),
}


def verdict(function, source, runs):
    archive = Path(sys.argv[1]) / "converted.pt2"
    conversion = subprocess.run([*sys.argv[2:], source, archive], capture_output=True, text=True)
    if conversion.returncode:
        return conversion.stderr
    module = torch.export.load(archive).module()
    for inputs in runs:
        ours, theirs = copy.deepcopy(inputs), copy.deepcopy(inputs)
        torch.testing.assert_close((module(*ours), ours), (function(*theirs), theirs), equal_nan=True)
    return "same"


for function, (mode, *runs) in CASES.items():
    graph = make_fx(function, tracing_mode=mode)(*copy.deepcopy(runs[0]))
    for full in (False, True):
        source = Path(sys.argv[1]) / f"{function.__name__}.txt"
        source.write_text(graph.print_readable(False, include_stride=full, include_device=full))
        print(json.dumps([source.name, verdict(function, source, runs)]))

for dump in map(Path, sys.stdin.read().splitlines()):
    graph = GraphPickler.loads(dump.read_bytes(), FakeTensorMode(shape_env=ShapeEnv()))
    graph.recompile()
    inputs = randoms(*(node.meta["val"].shape for node in graph.graph.find_nodes(op="placeholder")))
    for source in (dump, dump.with_suffix(".readable.txt")):
        print(json.dumps([source.name, verdict(graph, source, [inputs])]))
