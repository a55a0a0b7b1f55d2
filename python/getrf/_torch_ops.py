"""The operators getrf::factor, substitute and so on, which compilers, tracers and vmap see. They have no derivatives.

On a GPU they run on the current stream, with memory from PyTorch's allocator.
"""

import functools
from typing import Any

import torch
from torch import _C, Tensor
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.utils.dlpack import to_dlpack

from . import _core
from ._common import check_info, fits, singular_error, solve_folded
from ._determinants import cofactors_at_any_rank, cofactors_from_inverse
from ._progress import listener

if torch.__version__ < "2.7":
    raise ImportError(f"getrf needs PyTorch 2.7 or later, but this is {torch.__version__}")

_library = torch.library.Library("getrf", "DEF")
# With kl, a is a band as SciPy stores it, and its factors have kl more rows.
_library.define("factor(Tensor a, int? kl=None) -> (Tensor, Tensor, Tensor)")
# No b gives the inverse. With an info, a zero pivot raises LinAlgError, once the solve is enqueued.
_library.define("substitute(Tensor lu, Tensor ipiv, Tensor? b, str trans, Tensor? info, int? kl=None) -> Tensor")
# Both, where it can in one call of the library.
_library.define("solve(Tensor a, Tensor? b, bool check=True) -> Tensor")
# The task is det, slogdet or split_det. Without ipiv, lu is a matrix to be factored.
_library.define("determinants(Tensor lu, Tensor? ipiv, str task) -> Tensor[]")
_library.define("cofactors(Tensor lu, Tensor ipiv) -> Tensor")
# A copy of x that refuses derivatives with respect to the operands.
_library.define("traced(Tensor x, Tensor[] operands) -> Tensor")


def is_tracing() -> bool:
    """Whether a tracer records PyTorch's operators. It misses all other work, where torch.compile breaks its graph."""
    return not torch.compiler.is_dynamo_compiling() and (torch.jit.is_tracing() or get_proxy_mode() is not None)


def constant_for_compiler(function: Any) -> Any:
    """As torch.compiler.assume_constant_result, without the seconds that it takes to import the compiler."""
    function._dynamo_marked_constant = True
    return function


@constant_for_compiler
def is_under_transform() -> bool:
    return bool(torch._C._are_functorch_transforms_active())


def may_hide_gradients() -> bool:
    """torch.compile takes the inputs of torch.func.grad for constants, and drops a Function's derivatives."""
    return bool(torch.compiler.is_dynamo_compiling() and is_under_transform())


def may_hide_tangents() -> bool:
    """torch.compile does not know which tensors have tangents."""
    return bool(torch.compiler.is_dynamo_compiling() and forward_ad._current_level >= 0)


def has_tangent(x: Tensor) -> bool:
    if forward_ad._current_level < 0:
        return False
    if torch.compiler.is_dynamo_compiling():
        return bool(torch.compiler.disable(has_tangent)(x))
    return forward_ad.unpack_dual(x).tangent is not None


def computed_from(x: Tensor, *operands: Tensor | None) -> Any:
    """A trace keeps the operators but not our derivatives, so it must refuse those, or it would give zeros."""
    if is_tracing() or may_hide_tangents() or may_hide_gradients():
        return traced(x, [operand for operand in operands if operand is not None])
    return x


def is_autocast_enabled(is_cuda: bool) -> bool:
    return bool(torch.is_autocast_enabled("cuda" if is_cuda else "cpu"))


@constant_for_compiler
def _may_round_products(is_cuda: bool) -> bool:
    """Whether the program lets PyTorch multiply single-precision matrices in TF32 or a half precision."""
    if is_autocast_enabled(is_cuda):
        return True
    try:
        return bool(torch.get_float32_matmul_precision() != "highest")
    except RuntimeError:  # it was set for one back end
        return True


def for_products(x: Tensor) -> Tensor:
    """In double, if PyTorch's products would lose some of its digits. Its switches are not ours to change."""
    is_single = x.dtype in (torch.float32, torch.complex64)
    return x.to(torch.promote_types(x.dtype, torch.float64)) if is_single and _may_round_products(x.is_cuda) else x


_DTYPES = {name: getattr(torch, name) for name in ("float32", "float64", "complex64", "complex128", "int32", "uint8")}
_PLAIN_DTYPES = frozenset(_DTYPES.values())
_PRE_DISPATCH = _C.DispatchKey.PreDispatch
PLAIN_TYPES = Tensor, torch.nn.Parameter


def is_direct(*operands: Tensor | None) -> bool:
    """Whether these tensors hold their values in memory, and nothing but autograd would see an operator on them."""
    if torch.compiler.is_dynamo_compiling() or _C._len_torch_dispatch_stack() or _C._are_functorch_transforms_active():
        return False
    if _C._is_tracing() or _C._dispatch_tls_is_dispatch_key_included(_PRE_DISPATCH):
        return False
    for x in operands:
        if x is None:
            continue
        if type(x) not in PLAIN_TYPES or x.dtype not in _PLAIN_DTYPES or not (x.is_cuda or x.is_cpu):
            return False
        if x.is_conj() or x.is_neg() or x.is_nested or x._is_zerotensor() or not _C._has_storage(x):
            return False
    return True


def _empty(like: Tensor, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str | None) -> Tensor:
    if dtype is None:
        return like.new_empty_strided(shape, strides)
    return like.new_empty_strided(shape, strides, dtype=_DTYPES[dtype])


stacks = _core.Stacks(
    to_dlpack,
    _empty,
    Tensor.data_ptr,
    getattr(_C, "_cuda_getCurrentRawStream", int),  # a build without CUDA has none, and needs none
    torch.cuda.OutOfMemoryError,
    listener.get,
    singular_error,
)


def _packed_like(x: Tensor, more_rows: int = 0) -> Tensor:
    *batch, rows, columns = x.shape
    rows += more_rows
    strides = [1, max(rows, 1)]
    step = max(rows, 1) * max(columns, 1)
    for size in reversed(batch):
        strides.insert(0, step)
        step = step * max(size, 1)
    return x.new_empty_strided((*batch, rows, columns), strides)


def _is_capturing(x: Tensor) -> bool:
    return bool(x.is_cuda and torch.cuda.is_current_stream_capturing())


def _factor_output(a: Tensor, kl: int | None = None) -> tuple[Tensor, Tensor, Tensor]:
    *batch, rows, columns = a.shape
    ipiv = a.new_empty((*batch, torch.sym_min(rows, columns) if kl is None else columns), dtype=torch.int32)
    return _packed_like(a, kl or 0), ipiv, ipiv.new_empty(batch)


def _factor(a: Tensor, kl: int | None = None) -> Any:
    if kl is None:
        return stacks.factor(a)
    lu = _packed_like(a, kl)
    lu[..., kl:, :].copy_(a)
    return stacks.factor(lu, overwrite=True, kl=kl)


def _solve(a: Tensor, b: Tensor | None, check: bool = True) -> Any:
    if (x := stacks.solve(a, b, check)) is not None:
        return x
    lu, ipiv, info = _factor(a)
    return _substitute(lu, ipiv, b, "N", info if check else None)


def _substitute_output(lu: Tensor, ipiv: Tensor, b: Tensor | None, *unused: Any) -> Tensor:
    return _packed_like(lu if b is None else b)


def _substitute(
    lu: Tensor, ipiv: Tensor, b: Tensor | None, trans: str, info: Tensor | None, kl: int | None = None
) -> Any:
    def call(lu: Tensor, ipiv: Tensor, b: Tensor | None) -> Any:
        if kl is None or b is None:
            return stacks.substitute(lu, ipiv.contiguous(), b, trans)
        lu = lu if lu.mT.is_contiguous() else _packed_like(lu).copy_(lu)
        return stacks.substitute(lu, ipiv.contiguous(), _packed_like(b).copy_(b), trans, overwrite=True, kl=kl)

    if b is None:
        x = call(lu, ipiv.expand(lu.shape[:-1]), None)
    elif lu.shape[:-2] == ipiv.shape[:-1] and fits(ipiv.shape[:-1], b):
        x = call(lu, ipiv, b)
    else:  # in the layout that compilers were told
        x = _packed_like(b).copy_(solve_folded(torch, call, lu, ipiv, b))
    if info is not None and not _is_capturing(info):
        check_info(info)
    return x


def _determinants_output(lu: Tensor, ipiv: Tensor | None, task: str) -> list[Tensor]:
    scales = {"det": [], "slogdet": [lu.dtype.to_real()], "split_det": [torch.int32]}[task]
    return [lu.new_empty(lu.shape[:-2], dtype=dtype) for dtype in (lu.dtype, *scales)]


def _determinants(lu: Tensor, ipiv: Tensor | None, task: str) -> Any:
    return stacks.determinants(lu, None if ipiv is None else ipiv.contiguous(), task)


def _cofactors(lu: Tensor, ipiv: Tensor) -> Tensor:
    def at_any_rank(members: Any) -> Any:
        invert = functools.partial(_substitute, ipiv=ipiv[members], b=None, trans="N", info=None)
        return cofactors_at_any_rank(torch, for_products(lu[members]), ipiv[members], invert).to(lu.dtype)

    if lu.is_cuda:  # a capture multiplies matrices but cannot start cuBLAS, so the warm-up before it must
        torch.cuda.current_blas_handle()
    mantissa, exponent = _determinants(lu, ipiv, "split_det")
    result, failed = cofactors_from_inverse(torch, mantissa, exponent, _substitute(lu, ipiv, None, "N", None))
    if _is_capturing(lu):  # a graph cannot branch
        result = torch.where(failed[..., None, None], at_any_rank(...), result)
    elif failed.any():
        result[failed] = at_any_rank(failed)
    return result.contiguous()


class _Traced(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *operands: Tensor) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            return traced(x, operands)

    @staticmethod
    def backward(ctx: Any, *unused: Tensor) -> Any:
        raise NotImplementedError("a trace of getrf's calls lacks this derivative; trace the derivative itself")

    jvp = backward


def solve_each(solve: Any, mapped: Any, axes: tuple[int | None, ...], *operands: Any) -> tuple[Tensor, int]:
    """The rule of vmap for solve(*matrices, ipiv, b, trans, info, kl). Matrices that are not mapped stay shared."""

    def axis_first(x: Any, axis: int | None, rank: int) -> Any:
        if x is None:
            return None
        x = x[None] if axis is None else x.movedim(axis, 0)
        return x.reshape(x.shape[0], *[1] * (rank - x.ndim), *x.shape[1:])

    *matrices, ipiv, b, trans, info, kl = operands
    *of_matrices, of_ipiv, of_b, _, _, _ = axes
    rank = matrices[-1].ndim + (of_matrices[-1] is None) if b is None else b.ndim + (of_b is None)
    matrices = [axis_first(x, axis, rank) for x, axis in zip(matrices, of_matrices, strict=True)]
    ipiv, b = axis_first(ipiv, of_ipiv, rank - 1), axis_first(b, of_b, rank)
    if b is None:
        matrices[-1] = matrices[-1].expand(mapped.batch_size, *matrices[-1].shape[1:])
    else:
        b = b.expand(mapped.batch_size, *b.shape[1:])
    return solve(*matrices, ipiv, b, trans, info, kl), 0


def _substitute_each(operator: Any, mapped: Any, axes: tuple[int | None, ...], *operands: Any) -> tuple[Tensor, int]:
    """PyTorch leaves out a last argument that has its default."""
    return solve_each(operator, mapped, (*axes, None)[:6], *(*operands, None)[:6])


def each(operator: Any, mapped: Any, axes: tuple[int | None, ...], *operands: Any) -> tuple[Any, int]:
    """The rule of vmap for an operator whose tensors are all mapped."""
    return operator(*(x if axis is None else x.movedim(axis, 0) for x, axis in zip(operands, axes, strict=True))), 0


def _implement(name: str, function: Any, output: Any, vmap_rule: Any = None) -> Any:
    """Gives what calls the operator. `output` makes its results without their values."""
    for key in "CPU", "CUDA":
        _library.impl(name, function, key)
    torch.library.register_fake(f"getrf::{name}", output, lib=_library)
    operator = getattr(torch.ops.getrf, name).default
    if vmap_rule is not None:
        torch.library.register_vmap(operator, functools.partial(vmap_rule, operator), lib=_library)

    def call(*operands: Any) -> Any:
        """The dispatcher takes longer than a small call."""
        return (function if is_direct(*[x for x in operands if isinstance(x, Tensor)]) else operator)(*operands)

    return call


factor = _implement("factor", _factor, _factor_output, each)
substitute = _implement("substitute", _substitute, _substitute_output, _substitute_each)
solve_at_once = _implement("solve", _solve, lambda a, b, check=True: _packed_like(a if b is None else b))
determinants = _implement("determinants", _determinants, _determinants_output, each)
cofactors = _implement("cofactors", _cofactors, lambda lu, ipiv: lu.new_empty(lu.shape), each)
traced: Any = torch.ops.getrf.traced.default
_library.impl("traced", lambda x, operands: x.clone(), "CompositeExplicitAutograd")
_library.impl("traced", lambda x, operands: _Traced.apply(x, *operands), "Autograd")
torch.library.register_vmap(traced, lambda mapped, axes, *inputs: (traced(*inputs), axes[0]), lib=_library)
