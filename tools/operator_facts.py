"""What each built-in PyTorch operator takes, writes, aliases and draws.

Nodes are reordered on the strength of these facts, so they add what the schemas leave out and err on the
side of an effect. tests/torch/operators.test.js checks them against the running operators.
"""

import importlib
import re
from dataclasses import dataclass

import torch

# Importing these registers their operators.
for module in (
    "torch._export.wrappers",
    "torch._inductor.inductor_prims",
    "torch._prims.rng_prims",
    "torch.ao.quantization.fx._decomposed",
    "torch.distributed._functional_collectives",
):
    importlib.import_module(module)

# Back ends' private namespaces stay unknown, which is the safe reading: their schemas hide writes.
COMPUTING = {"aten", "prims", "rngprims", "quantized", "quantized_decomposed", "export"}
COLLECTIVE = {"_c10d_functional", "_c10d_functional_autograd", "c10d_functional", "_dtensor"}
NAMESPACES = COMPUTING | COLLECTIVE | {"profiler"}


def names(pattern):
    """A test of whether a `namespace.name` is one of the blank-separated regular expressions."""
    full = (word if r"\." in word else rf"aten\.{word}" for word in pattern.split())
    return re.compile("|".join(f"(?:{word})" for word in full)).fullmatch


# Operators that bypass the dispatcher are TorchScript's built-ins. Graphs hold only these.
is_traced_builtin = names(r"(sym_)?size (sym_)?stride element_size prim\.device prim\.layout")

# A composite operator may return an argument, or a view of one, without saying so. These never do.
is_fresh_composite = names(r"""
    linear bilinear matmul linalg_matmul outer ger inner tensordot kron cross linalg_vecdot
    conv[123]d conv_transpose[123]d _convolution _convolution_mode
    batch_norm instance_norm layer_norm group_norm rms_norm _weight_norm
    linalg_norm linalg_matrix_norm cosine_similarity pairwise_distance cdist
    (special_)?(log_)?softmax scaled_dot_product_attention
    (adaptive_)?(avg|max)_pool[123]d(_with_indices)? _?upsample_\w+ grid_sampler pad
    relu6 selu prelu rrelu log_sigmoid \w+_loss nll_loss2d nll_loss_nd kl_div
    __(and|or|xor)__ absolute arc\w+ clip divide true_divide multiply subtract negative square fix float_power
    greater(_equal)? less(_equal)? not_equal isclose isfinite isreal where max min
    special_(erf|erfc|erfinv|exp2|expit|expm1|gammaln|digamma|log1p|logit|logsumexp|ndtr|sinc|xlogy)
    std var std_mean var_mean nanmean argsort argwhere one_hot take_along_dim repeat_interleave tile
    concat concatenate [dhv]stack column_stack row_stack _shape_as_tensor
    fake_quantize_per_(tensor|channel)_affine fft_(i|r|ir)?fft
""")

# Kernels that share memory between arguments and returns, although their schema shows none.
has_hidden_alias = names(r"""
    _unsafe_view unsafe_split(_with_sizes)? lift set_ set_data dequantize q_per_channel_\w+
    _copy_from(_and_resize)? _coalesced? _pin_memory _to_dense _to_sparse\w* to_mkldnn _mkldnn_\w+
    _sparse_\w*tensor\w* sparse_\w+ _nested_\w+ to_padded_tensor _functional_\w+ _test_\w+ _foobar
    _cudnn_rnn_flatten_weight
    prims\.(device_put|conj_physical|inductor_force_stride_order|inductor_lookup_seed)
    quantized\.dropout quantized_decomposed\.convert_element_type export\.\w+
""")

updates_running_statistics = names(r"""
    (native_|cudnn_|miopen_)?batch_norm instance_norm _batch_norm_impl_index _native_batch_norm_legit
    batch_norm_update_stats batch_norm_gather_stats(_with_counts)?
""")

# Further arguments that are written although the schema does not say so.
HIDDEN_WRITES = {
    "aten._copy_from": "dst",
    "aten._copy_from_and_resize": "dst",
    "aten._cudnn_rnn": "dropout_state",
    "aten._cudnn_rnn_flatten_weight": "weight_arr",
    "aten._saturate_weight_to_fp16": "weight",
    "aten.fbgemm_pack_gemm_matrix_fp16": "input",
    "aten.miopen_rnn": "dropout_state",
}
# A collective is under way until it is waited for, so its buffer changes then.
writes_every_tensor = names(r"\w+\.(wait_tensor|irecv|batch_p2p_ops) quantized\.linear_prepack_fp16\w*")

is_assertion = names(r"""
    (_functional)?_assert_\w+ (_functional_)?sym_constrain_range\w* _linalg_check_errors _validate_\w+
""")
has_side_effect = names("_backward record_stream retain_grad set_data")
is_untagged_random = names(r"prims\.inductor_rand\w+ quantized\.dropout")
skips_draw_at_zero_p = names("(feature_)?(alpha_)?dropout_?")

TYPES = {
    "TensorType": "TENSOR",
    "IntType": "INT",
    "SymIntType": "SYM_INT",
    "FloatType": "FLOAT",
    "BoolType": "BOOL",
    "SymBoolType": "SYM_BOOL",
    "ComplexType": "COMPLEX",
    "NumberType": "SCALAR",
    "StringType": "STRING",
    "ScalarTypeType": "SCALAR_TYPE",
    "LayoutType": "LAYOUT",
    "MemoryFormatType": "MEMORY_FORMAT",
    "DeviceObjType": "DEVICE",
    "GeneratorType": "GENERATOR",
}
ENUM_DEFAULTS = {("SCALAR_TYPE", 4): "torch.int64", ("MEMORY_FORMAT", 0): "torch.contiguous_format"}


@dataclass(frozen=True)
class Param:
    """The fields of fxl_param."""

    name: str
    default: str
    type: str
    list: bool
    optional: bool
    optional_items: bool
    keyword_only: bool
    written: bool
    only_in_training: bool
    aliased: bool


@dataclass
class Operator:
    """The fields of fxl_operator."""

    arguments: list[Param]
    returns: list[Param]
    training_argument: int
    dropout_argument: int
    random: bool
    assertion: bool
    side_effect: bool


def unwrap(type_, kind):
    return (type_.getElementType(), True) if type_.kind() == kind else (type_, False)


def describe_param(argument, *, is_return=False, written=False, only_in_training=False, aliased=False):
    type_, optional = unwrap(argument.real_type, "OptionalType")
    type_, is_list = unwrap(type_, "ListType")
    type_, optional_items = unwrap(type_, "OptionalType")
    type_name = TYPES.get(type_.kind(), "OTHER")
    default = ""
    if argument.has_default_value():
        value = argument.default_value
        is_enum = value is not None and type_name in ("SCALAR_TYPE", "LAYOUT", "MEMORY_FORMAT")
        default = ENUM_DEFAULTS[type_name, value] if is_enum else repr(value)
    holds_tensors = "Tensor" in str(argument.real_type)
    return Param(
        name="" if is_return else argument.name,
        default=default,
        type=type_name,
        list=is_list,
        optional=optional,
        optional_items=optional_items,
        keyword_only=argument.kwarg_only,
        written=written and holds_tensors,
        only_in_training=only_in_training,
        aliased=aliased and (holds_tensors or argument.real_type.kind() == "StorageType"),
    )


def declares_write(argument):
    return argument.alias_info is not None and argument.alias_info.is_write


def describe(schema, dispatched):
    namespace, short_name = schema.name.split("::")
    name = f"{namespace}.{short_name}"
    overload = getattr(getattr(getattr(torch.ops, namespace), short_name), schema.overload_name or "default")
    argument_names = [argument.name for argument in schema.arguments]

    def index_of(*candidates):
        return next((argument_names.index(each) for each in candidates if each in argument_names), -1)

    training = index_of("train", "training", "use_input_stats")
    dropout = index_of("p") if skips_draw_at_zero_p(name) else index_of("dropout_p", "dropout")

    composite = dispatched and torch._C._dispatch_has_kernel_for_dispatch_key(
        overload.name(), "CompositeImplicitAutograd"
    )
    returns_only_written = all(map(declares_write, schema.returns))
    hides_alias = bool(
        (composite and not returns_only_written and not is_fresh_composite(name))
        or has_hidden_alias(name)
        or namespace in COLLECTIVE
    )
    declares_alias = any(each.alias_info is not None for each in schema.returns)
    in_place = short_name.endswith("_") and not short_name.endswith("__")

    arguments = []
    for index, argument in enumerate(schema.arguments):
        statistic = bool(updates_running_statistics(name)) and argument.name.startswith("running_")
        written = bool(
            declares_write(argument)
            or statistic
            or (in_place and index == 0)
            or HIDDEN_WRITES.get(name) == argument.name
            or writes_every_tensor(name)
        )
        returned = (argument.alias_info is not None and declares_alias) or (
            in_place and index == 0 and len(schema.returns) > 0
        )
        arguments.append(
            describe_param(
                argument,
                written=written,
                only_in_training=statistic and training >= 0,
                aliased=returned or hides_alias,
            )
        )
    returns = [
        describe_param(
            each,
            is_return=True,
            written=declares_write(each) or in_place,
            aliased=each.alias_info is not None or in_place or hides_alias,
        )
        for each in schema.returns
    ]

    assertion = bool(is_assertion(name))
    does_nothing_else = not (returns or assertion or any(each.written for each in arguments))
    return Operator(
        arguments=arguments,
        returns=returns,
        training_argument=training,
        dropout_argument=dropout,
        random=bool(
            torch.Tag.nondeterministic_seeded in overload.tags
            or any(each.type == "GENERATOR" for each in arguments)
            or (dropout >= 0 and "backward" not in name)
            or is_untagged_random(name)
        ),
        assertion=assertion,
        side_effect=bool(namespace in COLLECTIVE | {"profiler"} or does_nothing_else or has_side_effect(name)),
    )


def all_operators():
    """Maps each `namespace.name.overload` to its Operator."""
    dispatched_names = set(torch._C._dispatch_get_all_op_names())
    operators = {}
    for schema in torch._C._jit_get_all_schemas():
        name = schema.name.replace("::", ".")
        dispatched = f"{schema.name}.{schema.overload_name}".rstrip(".") in dispatched_names
        if dispatched:
            wanted = name.split(".")[0] in NAMESPACES
        else:
            wanted = is_traced_builtin(name) or "hacked_twin" in schema.overload_name
        if wanted:
            operators[f"{name}.{schema.overload_name or 'default'}"] = describe(schema, dispatched)
    return operators
