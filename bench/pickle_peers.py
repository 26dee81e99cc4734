"""The peers of pickles.bench.js.

  python pickle_peers.py make FOLDER   writes static.pkl and dynamic.pkl, and times GraphPickler on them
  python pickle_peers.py load FILE...  times pickle on each Entangle graph
  python pickle_peers.py again FILE... the same, after it has replaced each file by CPython's own pickle of it
"""

import gc
import json
import pathlib
import pickle
import statistics
import sys
import timeit
import types

import torch
from torch._subclasses import FakeTensorMode
from torch.fx._graph_pickler import GraphPickler
from torch.fx.experimental.symbolic_shapes import ShapeEnv


def milliseconds(action, repeat):
    action()
    return 1000 * statistics.median(timeit.repeat(action, gc.enable, number=1, repeat=repeat))


def time_dump(path, layers, dynamic_shapes):
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
    module = torch.export.export(model, (torch.randn(3, 5, 16),), dynamic_shapes=dynamic_shapes).graph_module
    data = GraphPickler.dumps(module)
    path.write_bytes(data)
    read = milliseconds(lambda: GraphPickler.loads(data, FakeTensorMode(shape_env=ShapeEnv())), 3)
    return {"path": str(path), "read": read, "write": milliseconds(lambda: GraphPickler.dumps(module), 3)}


def time_graph(path, again):
    graph = pickle.loads(path.read_bytes())
    if again:
        path.write_bytes(pickle.dumps(graph))
    data = path.read_bytes()
    read = milliseconds(lambda: pickle.loads(data), 101)
    return {"path": str(path), "read": read, "write": milliseconds(lambda: pickle.dumps(graph), 101)}


def register_entangle():
    """Its classes do nothing of their own while they are unpickled."""
    module = types.ModuleType("entangle.pgraph.pickleable")
    for name in ("PickleableGraph", "PickleableNode"):
        setattr(module, name, type(name, (), {"__module__": module.__name__}))
    for package in ("entangle", "torchgraph"):
        sys.modules.update({package + rest: module for rest in ("", ".pgraph", ".pgraph.pickleable")})


command, *paths = sys.argv[1], *map(pathlib.Path, sys.argv[2:])
if command == "make":
    sizes = ({0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC},)
    times = [time_dump(paths[0] / "static.pkl", 40, None), time_dump(paths[0] / "dynamic.pkl", 24, sizes)]
else:
    register_entangle()
    times = [time_graph(path, again=command == "again") for path in paths]
print(json.dumps(times))
