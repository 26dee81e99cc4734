"""Runs PyTorch's own operator samples, and prints each write, alias or random draw that the facts deny."""

import itertools
import json
import sys
import warnings
from pathlib import Path
from unittest.mock import MagicMock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

sys.path.insert(0, str(Path(__file__).parents[2] / "tools"))
from operator_facts import all_operators

# The samples import PyTorch's test framework, but do not use it.
sys.modules["expecttest"] = MagicMock(TestCase=type("TestCase", (), {}))
from torch.testing._internal.common_methods_invocations import op_db

SAMPLES_PER_OPERATOR = 25
FACTS = all_operators()


def dense_tensors(value):
    tensors = (leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))
    return [each for each in tensors if each.layout == torch.strided and each.numel() > 0]


def contents(value):
    return [torch.empty(0, dtype=torch.uint8).set_(each.untyped_storage()).clone() for each in dense_tensors(value)]


def storages(value):
    return {each.untyped_storage().data_ptr() for each in dense_tensors(value)}


class Observer(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen, self.denied = set(), set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        facts = FACTS.get(str(operator))
        if facts is None:
            return operator(*args, **kwargs)
        values = dict(zip((param.name for param in facts.arguments), args)) | kwargs
        before = {name: contents(value) for name, value in values.items()}
        random_state = torch.get_rng_state()
        result = operator(*args, **kwargs)
        self.seen.add(str(operator))

        def switched_off(index):
            return index >= 0 and values.get(facts.arguments[index].name) == 0

        evaluating = switched_off(facts.training_argument)
        may_draw = facts.random and not evaluating and not switched_off(facts.dropout_argument)
        if not may_draw and not torch.equal(random_state, torch.get_rng_state()):
            self.denied.add(f"{operator} draws")
        written = [each for each in facts.arguments if each.written and not (each.only_in_training and evaluating)]
        writable = storages([values.get(each.name) for each in written])
        shareable = storages([values.get(each.name) for each in facts.arguments if each.aliased])
        for name, value in values.items():
            if not storages(value) & writable and not all(map(torch.equal, before[name], contents(value))):
                self.denied.add(f"{operator} writes {name}")
            if storages(value) & storages(result) - shareable:
                self.denied.add(f"{operator} aliases {name}")
        return result


warnings.simplefilter("ignore")
observer = Observer()
for info in op_db:
    supported = info.supported_dtypes("cpu")
    dtype = next((each for each in (torch.float32, torch.int64, torch.complex64) if each in supported), None)
    if dtype is None or info.name.startswith("jiterator"):
        continue
    # Inference mode hands composite operators to the observer whole.
    with torch.inference_mode():
        for sample in itertools.islice(info.sample_inputs("cpu", dtype), SAMPLES_PER_OPERATOR):
            with observer:
                info(sample.input, *sample.args, **sample.kwargs)
print(json.dumps({"observed": len(observer.seen), "denied": sorted(observer.denied)}))
