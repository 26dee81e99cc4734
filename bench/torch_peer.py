"""Prints, for each archive, PyTorch's milliseconds to load it, and to parse, canonicalize and write its JSON."""

import json
import sys
import time
import zipfile

import torch
from torch._export.serde import schema, serialize


def canonicalize(path):
    with zipfile.ZipFile(path) as archive:
        text = archive.read(next(name for name in archive.namelist() if name.endswith("models/model.json")))
    program = serialize._dict_to_dataclass(schema.ExportedProgram, json.loads(text))
    serialize._to_json_bytes(serialize.canonicalize(program))


def milliseconds(action, path):
    start = time.perf_counter()
    action(path)
    return (time.perf_counter() - start) * 1000


ACTIONS = {"load": torch.export.load, "canonicalize": canonicalize}
# The first call of each imports much, which is not counted.
for action in ACTIONS.values():
    action(sys.argv[1])
print(json.dumps([{name: milliseconds(action, path) for name, action in ACTIONS.items()} for path in sys.argv[1:]]))
