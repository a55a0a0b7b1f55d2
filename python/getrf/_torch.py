"""PyTorch's tensors, with autograd. Each backward pass reuses the factors, and is itself differentiable."""

import functools
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor
from torch._functorch.autograd_function import custom_function_call
from torch._subclasses.functional_tensor import FunctorchFunctionalizeAPI
from torch.autograd import forward_ad
from torch.autograd.forward_ad import make_dual, unpack_dual
from torch.utils.dlpack import to_dlpack

from . import _numpy
from ._band import band_of_product, band_product
from ._common import Array, broadcast_columns, fold, short_ways
from ._determinants import CLOSED_FORM_ORDER, closed_form_cofactors, cofactors_from_svd
from ._torch_ops import (
    PLAIN_TYPES,
    cofactors,
    constant_for_compiler,
    determinants,
    each,
    factor,
    for_products,
    has_tangent,
    is_autocast_enabled,
    is_direct,
    is_tracing,
    is_under_transform,
    may_hide_gradients,
    may_hide_tangents,
    solve_at_once,
    solve_each,
    stacks,
    substitute,
)
from ._torch_ops import computed_from as computed_from

xp: Any = torch
as_matrices = functools.partial(broadcast_columns, torch)


def asarray(x: Any, name: str, like: Array) -> Array:
    if not isinstance(x, Tensor):
        return torch.from_numpy(_numpy.as_plain_array(x, name)).to(like.device)
    if x is not like and x.device != like.device:
        raise ValueError(f"{name} is on {x.device}, but the other operands are on {like.device}")
    if x.layout != torch.strided or not (x.is_cuda or x.is_cpu or x.is_meta):
        raise TypeError(f"{name} must be a dense tensor on the CPU or a CUDA device")
    is_half = x.dtype in (torch.float16, torch.bfloat16)
    return x.float() if is_half and is_autocast_enabled(x.is_cuda) else x


def dtype_name(x: Array) -> str:
    return str(x.dtype).removeprefix("torch.")


def astype(x: Array, dtype: str) -> Array:
    return x if x.dtype == getattr(torch, dtype) else x.to(getattr(torch, dtype))


def is_at_hand(x: Array) -> bool:
    return bool(x.is_cpu and not torch.compiler.is_compiling() and not is_tracing() and torch.func.debug_unwrap(x) is x)


class _Function(torch.autograd.Function):
    """Forward mode is `tangent`, since torch.compile refuses a function that has a jvp. `_caller` adds that."""

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        _save(ctx, *inputs)


def _save(ctx: Any, *tensors: Tensor | None) -> None:
    ctx.save_for_backward(*tensors)
    if not torch.compiler.is_dynamo_compiling():
        ctx.save_for_forward(*tensors)


def _below_functionalize(refuse: Callable[..., Any], interpreter: Any, function: Any, *inputs: Any) -> Any:
    """torch.func.functionalize refuses every Function, and has nothing to do in ours."""
    if not issubclass(function, _Function):
        return refuse(interpreter, function, *inputs)
    layer = FunctorchFunctionalizeAPI(interpreter)
    unwrapped = layer.unwrap_tensors(inputs)
    with layer.redispatch_to_next():
        results = function.apply(*unwrapped)
    return layer.wrap_tensors(results)


# An inner grad or jvp passes a Function straight to this rule, so nothing of ours could come between.
_rules, _functionalize = custom_function_call.functorch_table, torch._C._functorch.TransformType.Functionalize
_rules[_functionalize] = functools.partial(_below_functionalize, _rules[_functionalize])


def _caller(function: Any, vmap_rule: Any = each) -> Callable[..., Any]:
    def jvp(ctx: Any, *tangents: Tensor) -> Any:
        with forward_ad._set_fwd_grad_enabled(True):  # PyTorch turns it off, which zeroes an outer jvp's tangent
            primals = [None if x is None else unpack_dual(x).primal for x in ctx.saved_tensors]
            return function.tangent(ctx, primals, *tangents)

    def call_in_full(*inputs: Any) -> Any:
        return in_full.apply(*inputs)

    rules = {"jvp": staticmethod(jvp), "vmap": staticmethod(functools.partial(vmap_rule, call_in_full))}
    in_full: Any = type(function.__name__, (function,), rules)

    @constant_for_compiler
    def hide_from_compiler() -> None:
        torch.compiler.allow_in_graph(call_in_full)  # only now, since it imports the compiler

    def call_hidden(*inputs: Any) -> Any:  # a frame of its own, which the compiler reads only after the above
        return (torch.compiler.disable(call_in_full) if may_hide_tangents() else call_in_full)(*inputs)

    apply_without_transforms = super(torch.autograd.Function, in_full).apply  # which binds no signature

    def call(*inputs: Any) -> Any:
        if may_hide_gradients():
            hide_from_compiler()
            return call_hidden(*inputs)
        if torch.compiler.is_dynamo_compiling():
            return function.apply(*inputs)
        if is_under_transform():
            return call_in_full(*inputs)
        if is_plain(*inputs):
            return function.forward(*inputs)
        return apply_without_transforms(*torch._functorch.utils.unwrap_dead_wrappers(inputs))

    return call


def _arange_like(x: Tensor) -> Callable[[int], Tensor]:
    return lambda count: torch.arange(count, device=x.device)


def product(left: Tensor, right: Tensor, trans: str = "N", kl: int | None = None) -> Tensor:
    """op(left) @ right, where op is N or C. A left stack that broadcasts to the right one's is not copied."""
    columns, unfold = fold(torch, right, left.shape[:-2])
    left = left.reshape(*columns.shape[:-2], *left.shape[-2:])
    if kl is not None:
        return unfold(
            band_product(torch, _arange_like(left), left if trans == "N" else left.conj(), kl, columns, trans != "N")
        )
    return unfold(for_products(left if trans == "N" else left.mH) @ for_products(columns)).to(right.dtype)


def _matrix_gradient(x: Tensor, b_gradient: Tensor, trans: str, shape: torch.Size, kl: int | None = None) -> Tensor:
    """Of A, where op(A) X = B and op is N or C."""
    left, right = (b_gradient, x) if trans == "N" else (x, b_gradient)
    if left.shape[:-2] != shape[:-2]:
        left, right = (fold(torch, side, shape[:-2])[0] for side in (left, right))
    if kl is None:
        gradient = -for_products(left) @ for_products(right).mH
    else:
        gradient = band_of_product(torch, _arange_like(x), -left, right.conj(), kl, shape[-2])
    return gradient if gradient.shape == shape and gradient.dtype == x.dtype else gradient.reshape(shape).to(x.dtype)


class _Solve(_Function):
    """X = inv(op(A)) B. The gradient goes to `a` if that is given, and else to the factors. A band has kl."""

    @staticmethod
    def forward(
        a: Tensor | None, lu: Tensor, ipiv: Tensor, b: Tensor | None, trans: str, info: Tensor | None, kl: int | None
    ) -> Tensor:
        return computed_from(substitute(lu, ipiv, b, trans, info, kl), a, lu, b)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _save(ctx, *inputs[:3], output)
        ctx.trans, _, ctx.kl = inputs[4:]

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        a, lu, ipiv, x = ctx.saved_tensors
        wants_a, wants_lu, _, wants_b = ctx.needs_input_grad[:4]
        of_a = of_b = None
        is_usual = ctx.trans == "N" and ctx.kl is None and not torch.is_grad_enabled()
        if is_usual and _has_short_way(lu, ipiv, x, gradient):
            of_a, of_b = stacks.gradients(lu, ipiv, x, gradient, wants_a or wants_lu) or (None, None)
        if of_b is None:
            of_b = _solve(a, lu, ipiv, gradient, "C" if ctx.trans == "N" else "N", None, ctx.kl)
        if of_a is None and (wants_a or wants_lu):
            of_a = _matrix_gradient(x, of_b, ctx.trans, lu.shape if a is None else a.shape, ctx.kl)
        of_lu = None
        if wants_lu:  # A = P L U
            permutation, lower, upper = torch.lu_unpack(for_products(lu), ipiv)
            of_product = permutation.mT @ for_products(of_a)
            of_lu = (of_product @ upper.mH).tril(-1) + (lower.mH @ of_product).triu()
            of_lu = of_lu.to(lu.dtype)
        return of_a if wants_a else None, of_lu, None, of_b if wants_b else None, None, None, None

    @staticmethod
    def tangent(
        ctx: Any, saved: Any, of_a: Tensor | None, of_lu: Tensor, _: None, of_b: Tensor | None, *unused: None
    ) -> Any:
        a, lu, ipiv, x = saved
        if of_a is None:
            permutation, lower, upper = torch.lu_unpack(for_products(lu), ipiv)
            of_lu = for_products(of_lu)
            of_a = permutation @ (of_lu.tril(-1) @ upper + lower @ of_lu.triu())
        change = product(of_a, x, ctx.trans, ctx.kl)
        return _solve(a, lu, ipiv, -change if of_b is None else of_b - change, ctx.trans, None, ctx.kl)


class _Cofactors(_Function):
    @staticmethod
    def forward(a: Tensor, lu: Tensor, ipiv: Tensor) -> Any:
        return computed_from(cofactors(lu, ipiv), a)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return _times_hessian_of_det(ctx.saved_tensors[0], gradient.conj()).conj(), None, None

    @staticmethod
    def tangent(ctx: Any, saved: Any, of_a: Tensor, *unused: Tensor) -> Any:
        return _times_hessian_of_det(saved[0], of_a)


def _times_hessian_of_det(a: Tensor, x: Tensor) -> Any:
    wide = torch.promote_types(x.dtype, torch.float64)  # beyond TF32, and the tolerance of CUDA's SVD
    _, pull_back = torch.func.vjp(lambda y: cofactors_from_svd(torch, y, y.detach(), determinants), a.to(wide))
    return pull_back(x.conj().to(wide))[0].conj().resolve_conj().to(x.dtype)  # the Hessian is symmetric


def _cofactors(a: Tensor, lu: Tensor, ipiv: Tensor) -> Any:
    return closed_form_cofactors(torch, a) if a.shape[-1] <= CLOSED_FORM_ORDER else _cofactors_from_factors(a, lu, ipiv)


class _Det(_Function):
    @staticmethod
    def forward(a: Tensor, lu: Tensor, ipiv: Tensor) -> Tensor:
        return computed_from(determinants(lu, ipiv, "det")[0], a)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return gradient[..., None, None] * _cofactors(*ctx.saved_tensors).conj(), None, None

    @staticmethod
    def tangent(ctx: Any, saved: Any, of_a: Tensor, *unused: Tensor) -> Any:
        return (_cofactors(*saved) * of_a).sum((-2, -1))


class _Slogdet(_Function):
    @staticmethod
    def forward(a: Tensor, lu: Tensor, ipiv: Tensor) -> tuple[Tensor, Tensor]:
        sign, logarithm = determinants(lu, ipiv, "slogdet")
        return computed_from(sign, a), computed_from(logarithm, a)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: tuple[Tensor, Tensor]) -> None:
        _save(ctx, *inputs, output[0])

    @staticmethod
    def backward(ctx: Any, of_sign: Tensor, of_logarithm: Tensor) -> Any:
        a, lu, ipiv, sign = ctx.saved_tensors
        scale = of_logarithm + 1j * (of_sign * sign.conj()).imag if a.is_complex() else of_logarithm
        return scale[..., None, None] * _solve(a, lu, ipiv, None, "N", None, None).mH, None, None

    @staticmethod
    def tangent(ctx: Any, saved: Any, of_a: Tensor, *unused: Tensor) -> Any:
        a, lu, ipiv, sign = saved
        return _slogdet_tangents(sign, _solve(a, lu, ipiv, None, "N", None, None), of_a)


def _slogdet_tangents(sign: Tensor, inverse: Tensor, of_a: Tensor) -> tuple[Tensor, Tensor]:
    trace = (inverse.mT * of_a).sum((-2, -1))
    return sign * (trace - trace.real), trace.real


class _Factor(_Function):
    @staticmethod
    def forward(a: Tensor) -> Any:
        lu, ipiv, info = factor(a)
        return computed_from(lu, a), ipiv, info

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        _save(ctx, *output[:2])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor, *unused: Tensor) -> tuple[Tensor]:
        lu, ipiv = ctx.saved_tensors
        permutation, lower, upper = torch.lu_unpack(for_products(lu), ipiv)
        gradient, k = for_products(gradient), lower.shape[-1]

        def over_lower(x: Tensor) -> Tensor:
            return torch.linalg.solve_triangular(lower[..., :k, :].mH, x, upper=True)

        def over_upper(x: Tensor) -> Tensor:
            return torch.linalg.solve_triangular(upper[..., :k].mH, x, upper=False, left=False)

        # Beyond the square part, U12 = inv(L11) A12 and L21 = A21 inv(U11).
        right, below = over_lower(gradient[..., :k, k:]), over_upper(gradient[..., k:, :k])
        of_lower = (gradient[..., :k, :k] - right @ upper[..., k:].mH).tril(-1)
        of_upper = (gradient[..., :k, :k] - lower[..., k:, :].mH @ below).triu()
        inner = (lower[..., :k, :].mH @ of_lower).tril(-1) + (of_upper @ upper[..., :k].mH).triu()
        square = over_upper(over_lower(inner))
        whole = torch.cat([square, right], -1) if k < upper.shape[-1] else torch.cat([square, below], -2)
        return ((permutation @ whole).to(lu.dtype),)

    @staticmethod
    def tangent(ctx: Any, saved: Any, of_a: Tensor) -> Any:
        lu, ipiv = saved
        permutation, lower, upper = torch.lu_unpack(for_products(lu), ipiv)
        change, k = permutation.mT @ for_products(of_a), lower.shape[-1]

        def over_lower(x: Tensor) -> Tensor:
            return torch.linalg.solve_triangular(lower[..., :k, :], x, upper=False)

        def over_upper(x: Tensor) -> Tensor:
            return torch.linalg.solve_triangular(upper[..., :k], x, upper=True, left=False)

        # With F = inv(L11) dA11 inv(U11): dL11 = L11 tril(F, -1), and dU11 = triu(F) U11.
        inner = over_upper(over_lower(change[..., :k, :k]))
        of_lower, of_upper = lower[..., :k, :] @ inner.tril(-1), inner.triu() @ upper[..., :k]
        if k < upper.shape[-1]:
            whole = torch.cat([of_lower + of_upper, over_lower(change[..., k:] - of_lower @ upper[..., k:])], -1)
        else:
            whole = torch.cat([of_lower + of_upper, over_upper(change[..., k:, :] - lower[..., k:, :] @ of_upper)], -2)
        return whole.to(lu.dtype), None, None


_solve = _caller(_Solve, solve_each)
_cofactors_from_factors = _caller(_Cofactors)
_det = _caller(_Det)
_slogdet = _caller(_Slogdet)
_factor = _caller(_Factor)


def is_differentiated(x: Tensor) -> bool:
    return (x.requires_grad and torch.is_grad_enabled()) or has_tangent(x)


def is_plain(*operands: Any) -> bool:
    """Whether no compiler, transform or autograd follows the tensors among them."""
    if torch.compiler.is_compiling():
        return False
    for x in operands:
        if isinstance(x, Tensor) and (torch.func.debug_unwrap(x) is not x or is_differentiated(x)):
            return False
    return True


def _recorder(function: Any) -> Callable[..., Any]:
    """record(*inputs, [output]) gives the function's gradients to an output that the short way has found."""

    def forward(ctx: Any, *inputs: Any) -> Any:
        (output,) = inputs[-1]
        function.setup_context(ctx, inputs[:-1], output)
        return output

    def backward(ctx: Any, *gradients: Tensor) -> Any:
        return *function.backward(ctx, *gradients), None

    rules = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    recorded: Any = type(function.__name__, (torch.autograd.Function,), rules)
    return cast(Callable[..., Any], super(torch.autograd.Function, recorded).apply)


_record_solve = _recorder(_Solve)
_record_factor = _recorder(_Factor)


def _has_short_way(*operands: Any) -> bool:
    return is_direct(*operands) and forward_ad._current_level < 0


def _needs_gradient(a: Tensor, b: Tensor | None = None) -> bool:
    return (a.requires_grad or (b is not None and b.requires_grad)) and torch.is_grad_enabled()


def _as_vector(x: Tensor | None) -> Tensor | None:
    return None if x is None else x.squeeze(-1)


class _ShortWay:
    def solve(self, a: Tensor, b: Any, check: bool) -> Any:
        if not _has_short_way(a, b):
            return None
        if not _needs_gradient(a, b):
            return stacks.solve(a, b, check)
        if b is not None and b.ndim == 1:
            return _as_vector(self.solve(a, b.unsqueeze(-1), check))
        if (results := stacks.solve(a, b, check, True)) is None:
            return None
        x, lu, ipiv = results
        return _record_solve(a, lu, ipiv, b, "N", None, None, [x])

    def determinants(self, a: Tensor, task: str) -> Any:
        return stacks.determinants(a, None, task) if _has_short_way(a) and not _needs_gradient(a) else None

    def lu_factor(self, a: Tensor) -> Any:
        if not _has_short_way(a) or (results := stacks.factor(a, True)) is None:
            return None
        lu, piv, info = results
        return _record_factor(a, [(lu, piv + 1, info)])[0] if _needs_gradient(a) else lu, piv

    def lu_solve(self, lu: Tensor, piv: Any, b: Any, trans: str) -> Any:
        if piv is None or not _has_short_way(lu, piv, b):
            return None
        if not _needs_gradient(lu, b):
            return stacks.substitute(lu, piv, b, trans, True)
        if b.ndim == 1:
            return _as_vector(self.lu_solve(lu, piv, b.unsqueeze(-1), trans))
        if trans == "T" or (x := stacks.substitute(lu, piv, b, trans, True)) is None:
            return None
        return _record_solve(None, lu, piv + 1, b, trans, None, None, [x])


short_ways.update(dict.fromkeys(PLAIN_TYPES, _ShortWay()))


def solve(a: Array, b: Array | None, check: bool) -> Array:
    if is_plain(a, b):
        return computed_from(solve_at_once(a, b, check), a, b)
    lu, ipiv, info = factor(a.detach())
    return _solve(a, lu, ipiv, b, "N", info if check else None, None)


def solve_banded(ab: Array, kl: int, b: Array, check: bool) -> Array:
    lu, ipiv, info = factor(ab.detach(), kl)
    return _solve(ab, lu, ipiv, b, "N", info if check else None, kl)


def det(a: Array) -> Array:
    if is_plain(a):
        return computed_from(determinants(a, None, "det")[0], a)
    return _det(a, *factor(a.detach())[:2])


def slogdet(a: Array) -> Any:
    if is_plain(a):
        return [computed_from(part, a) for part in determinants(a, None, "slogdet")]
    return _slogdet(a, *factor(a.detach())[:2])


def lu_factor(a: Array, overwrite: bool) -> Any:
    lu, ipiv, info = _factor(a)
    return lu, ipiv - 1, info


def lu_solve(lu: Array, piv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    if trans == "T":
        return _solve(None, lu, piv + 1, b.conj(), "C", None, None).conj().resolve_conj()
    return _solve(None, lu, piv + 1, b, trans, None, None)


class _SolveWith(_Function):
    """As _Solve, with the factors of an LU, and one matrix B."""

    @staticmethod
    def forward(solver: Callable[[Tensor, str], Tensor], a: Tensor | None, b: Tensor, trans: str) -> Tensor:
        return solver(b, trans)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _save(ctx, output)
        ctx.solver, ctx.a, _, ctx.trans = inputs

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        of_b = _solve_with(ctx.solver, ctx.a, gradient, "C" if ctx.trans == "N" else "N")
        of_a = None if ctx.a is None else _matrix_gradient(ctx.saved_tensors[0], of_b, ctx.trans, ctx.a.shape)
        return None, of_a, of_b, None

    @staticmethod
    def tangent(ctx: Any, saved: Any, _: None, of_a: Tensor | None, of_b: Tensor, *unused: None) -> Any:
        if of_a is not None:
            of_b = of_b - product(of_a, saved[0], ctx.trans)
        return _solve_with(ctx.solver, None if ctx.a is None else unpack_dual(ctx.a).primal, of_b, ctx.trans)


def _as_more_columns(solve: Any, mapped: Any, axes: Any, solver: Any, a: Any, b: Tensor, trans: str) -> Any:
    b = b.movedim(axes[2], 2)
    return solve(solver, a, b.flatten(1), trans).reshape(b.shape), 2


_solve_with = _caller(_SolveWith, _as_more_columns)


def solve_with(solver: Callable[[Tensor, str], Tensor], a: Tensor | None, b: Tensor, trans: str) -> Array:
    if torch.compiler.is_dynamo_compiling():
        return torch.compiler.disable(solve_with)(solver, a, b, trans)
    if trans == "T":
        return _solve_with(solver, a, b.conj(), "C").conj().resolve_conj()
    return _solve_with(solver, a, b, trans)


def tracked(a: Tensor) -> Tensor | None:
    """What an LU keeps of its matrix for derivatives. A tangent needs a copy, since the matrix may change later."""
    if has_tangent(a):
        return a.clone()
    return a if is_differentiated(a) else None


def det_with_tangent(value: Tensor, a: Tensor) -> Array:
    primal, tangent = unpack_dual(a)
    return make_dual(value, (_cofactors(primal, *factor(primal)[:2]) * tangent).sum())


def slogdet_with_tangent(sign: Tensor, logarithm: Tensor, a: Tensor, inverse: Tensor) -> tuple[Array, Array]:
    of_sign, of_logarithm = _slogdet_tangents(sign, inverse, unpack_dual(a).tangent)
    return make_dual(sign, of_sign), make_dual(logarithm, of_logarithm)


def is_row_major(x: Array, writable: bool) -> bool:
    _refuse_transforms(x)
    return not (x.is_conj() or x.is_neg() or (writable and x.requires_grad)) and bool(x.is_contiguous())


def _refuse_transforms(x: Array) -> None:
    if torch.func.debug_unwrap(x) is not x:
        raise TypeError("this use of LU cannot work under torch.vmap or torch.func.grad; lu_factor and lu_solve can")
    if is_tracing():
        raise TypeError("a trace cannot hold this use of LU; it can hold lu_factor and lu_solve")


def row_major_copy(x: Array) -> Array:
    _refuse_transforms(x)
    return x.new_empty(x.shape).copy_(x.detach())


def export(x: Array) -> Any:
    return to_dlpack(x.detach())


def stream(x: Array) -> int | None:
    if torch.compiler.is_dynamo_compiling():  # its stand-in for a stream has no address
        uncompiled: Callable[[Array], int | None] = torch.compiler.disable(stream)
        return uncompiled(x)
    return int(torch.cuda.current_stream(x.device).cuda_stream) if x.is_cuda else None


def is_traced(x: Array) -> bool:
    return is_tracing()


def device_of(x: Array) -> tuple[str, int]:
    return x.device.type, x.device.index or 0


def on_device(x: Array, kind: str, number: int) -> Array:
    return torch.from_numpy(_numpy.as_plain_array(x, "a saved matrix")).to(torch.device(kind, number))
