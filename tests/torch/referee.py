"""Has PyTorch judge archives. Reads a JSON list of questions, and writes a JSON list of answers beside it.

A question names one of the functions marked below, and its arguments. An exception is the answer {"error": ...}.
"""

import copy
import functools
import io
import itertools
import json
import logging
import pathlib
import sys
import types
import warnings
import zipfile

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree
from torch.utils.flop_counter import FlopCounterMode

sys.dont_write_bytecode = True
sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "fixtures/export"))
import oracle
import programs
import reported
import unusual

REGISTERING = ("namedtuple_io", "custom_operator", "mutating_custom_operator")
QUESTIONS = {}


def question(function):
    QUESTIONS[function.__name__] = function
    return function


def untraced(_, args, kwargs=None, **__):
    stub = types.SimpleNamespace(example_inputs=(args, kwargs or {}))
    stub.run_decompositions = lambda: stub
    return stub


@functools.cache
def build(name):
    """The inputs that a program was exported with. Building it also registers its types and operators."""
    programs.export = reported.export = untraced
    torch.manual_seed(0)
    return {**programs.PROGRAMS, **reported.PROGRAMS}[name]().example_inputs


def load(path, name):
    if name in REGISTERING:
        build(name)
    return torch.export.load(path)


def run(program, inputs):
    args, kwargs = copy.deepcopy(inputs)
    runnable = program.module()
    torch.manual_seed(0)
    return [oracle.describe(value) for value in _pytree.tree_leaves(runnable(*args, **kwargs))]


def weights_of(path, name):
    """Those of a flat archive come straight from its pickles, since its graph may no longer load."""
    with zipfile.ZipFile(path) as archive:
        if "version" in archive.namelist():
            pickles = (io.BytesIO(archive.read(f"serialized_{part}.pt")) for part in ("state_dict", "constants"))
            return {k: v for file in pickles for k, v in torch.load(file, weights_only=False).items()}
    program = load(path, name)
    return {**program.state_dict, **program.constants}


def bits(tensor):
    flat = torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor.detach()).reshape(-1)
    return (tensor.dtype, tuple(tensor.shape), flat.view(torch.uint8).numpy().tobytes())


@question
def gives_outputs(path, name, facts):
    with open(facts) as file:
        expected = json.load(file)["outputs"]
    program = load(path, name)
    got = run(program, program.example_inputs or build(name))
    return (len(got) == len(expected) and all(map(oracle.agree, got, expected))) or got


@question
def costs(path, name):
    """FLOPs by operator as PyTorch counts them, and parameters with tied ones once."""
    program = load(path, name)
    args, kwargs = copy.deepcopy(program.example_inputs or build(name))
    inputs = program._graph_module_flat_inputs(args, kwargs)
    # The counter knows no fused attention on the CPU.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        program.graph_module(*inputs)
    views = {(p.data_ptr(), p.shape, p.stride()): p.numel() for p in program.parameters()}
    return {"flops": counter.get_total_flops(), "parameters": sum(views.values())}


@question
def unflattened(path, name):
    """The modules that torch.export.unflatten gives, and their outputs."""
    program = load(path, name)
    args, kwargs = program.example_inputs or build(name)
    try:
        nested = torch.export.unflatten(program)
        torch.manual_seed(0)
        outputs = _pytree.tree_leaves(nested(*copy.deepcopy(args), **copy.deepcopy(kwargs)))
    except Exception as error:
        return {"failure": repr(error)[:300]}
    subgraphs = {key.split(".")[-1] for key, _ in program.graph_module.named_modules()}
    modules = sorted(key for key, _ in nested.named_modules() if not any(part in subgraphs for part in key.split(".") if part))
    return {"modules": modules, "outputs": list(map(oracle.describe, outputs))}


@question
def layouts(path, name):
    """All about the weights but their data. `shares` is the first weight in the same memory."""
    first_on, described = {}, {}
    for key, tensor in sorted(weights_of(path, name).items()):
        storage = tensor.untyped_storage()._cdata if tensor.numel() and type(tensor.data) is torch.Tensor else key
        described[key] = {
            "type": [type(tensor).__name__, str(tensor.dtype), tensor.shape, tensor.requires_grad],
            "view": [tensor.stride(), tensor.storage_offset()],
            "shares": first_on.setdefault(storage, key),
            "meta": tensor.is_meta or not tensor.numel(),
        }
    return described


@question
def tensor_file(path, name, exported):
    """The weights whose bits the file has, and those whose bits differ."""
    weights = weights_of(path, name)
    if exported.endswith(".npz"):
        import numpy

        tensors = {key: torch.from_numpy(array) for key, array in numpy.load(exported).items()}
    else:
        import safetensors.torch

        tensors = safetensors.torch.load_file(exported)
    return {
        "different": [key for key in tensors if bits(tensors[key]) != bits(weights[key])],
        "missing": sorted({str(weights[key].dtype) for key in weights.keys() - tensors.keys()}),
    }


@question
def accepted_shapes(path, shapes):
    """For inputs like `shapes` but for their first sizes or their rank: the sum of the outputs, if it runs."""
    runnable = torch.export.load(path).module()
    sizes = itertools.product((2, 3, 4, 5, 6, 7, 8, 64, 65, 66), repeat=len(shapes))
    trials = [[[first, *shape[1:]] for first, shape in zip(firsts, shapes)] for firsts in sizes]
    trials += [[[*shape, 1] for shape in shapes], [[*shape[:-1], shape[-1] + 1] for shape in shapes]]
    accepted = {}
    for trial in trials:
        try:
            outputs = _pytree.tree_leaves(runnable(*map(torch.ones, trial)))
        except Exception:
            continue
        accepted[str(trial)] = sum(float(torch.as_tensor(value).sum()) for value in outputs)
    return accepted


@question
def extra_files(path):
    found = {"": ""}  # PyTorch fills no dict that is empty.
    torch.export.load(path, extra_files=found)
    del found[""]
    return found


@question
def save_unusual(folder, names):
    for name in names:
        unusual.save(name, pathlib.Path(folder))
    return True


def answer(asked):
    try:
        return QUESTIONS[asked[0]](*asked[1:])
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error} {error.__cause__ or ''}"[-600:]}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.set_num_threads(1)
    questions = pathlib.Path(sys.argv[1])
    answers = [answer(asked) for asked in json.loads(questions.read_text())]
    questions.with_suffix(".answers").write_text(json.dumps(answers))
