"""JAX's arrays, through its FFI. Everything here works under jit, vmap and differentiation of any order."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.custom_batching import custom_vmap

from . import _core, _numpy
from ._common import Array, check_info, solve_folded
from ._determinants import (
    CLOSED_FORM_ORDER,
    closed_form_cofactors,
    cofactors_at_any_rank,
    cofactors_from_inverse,
    cofactors_from_svd,
)

if jax.__version_info__ < (0, 5):
    raise ImportError(f"getrf needs JAX 0.5 or later, but this is {jax.__version__}")

xp: Any = jnp

_core.load_cublas()
for _name, _on_cpu, _on_cuda in _core.xla_targets():
    jax.ffi.register_ffi_target(_name, _on_cpu, platform="cpu")
    jax.ffi.register_ffi_target(_name, _on_cuda, platform="CUDA")

_matmul = functools.partial(jnp.matmul, precision=lax.Precision.HIGHEST)


@contextlib.contextmanager
def _usual_promotion() -> Iterator[None]:
    """The strict modes are for the program's own arithmetic. The operands have one type by now."""
    with jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):
        yield


def asarray(x: Any, name: str, like: Array) -> Array:
    if isinstance(x, jax.Array):
        return x
    is_on_one_device = not isinstance(like, jax.core.Tracer) and len(like.devices()) == 1
    return jnp.asarray(_numpy.as_plain_array(x, name), device=like.device if is_on_one_device else None)


def dtype_name(x: Array) -> str:
    return str(x.dtype.name)


def astype(x: Array, dtype: str) -> Array:
    return x.astype(jax.dtypes.canonicalize_dtype(dtype))


def is_at_hand(x: Array) -> bool:
    return not isinstance(x, jax.core.Tracer) and all(device.platform == "cpu" for device in x.devices())


def _varying_alike(*operands: Array) -> list[Array]:
    """Under shard_map, makes each vary over the mesh axes of all. zeros_like keeps them, and XLA drops the sums."""
    return [x + sum(jnp.zeros_like(other, x.dtype, shape=()) for other in operands) for x in operands]


# The custom calls take and give matrices transposed, and overwrite the operand whose buffer the result shares.
# Each result is described by an array like an operand, so that under shard_map it varies over the same axes.


def _factor(a: Array) -> tuple[Array, Array, Array]:
    *batch, m, n = a.shape
    shapes = [((*batch, n, m), a.dtype), ((*batch, min(m, n)), jnp.int32), (batch, jnp.int32)]
    results = [jnp.zeros_like(a, dtype, shape=shape) for shape, dtype in shapes]
    call = jax.ffi.ffi_call("getrf_factor", results, vmap_method="expand_dims", input_output_aliases={0: 0})
    lu, ipiv, info = call(lax.stop_gradient(a).mT)
    return lu.mT, ipiv, info


def _substitution(trans: str) -> Callable[[Array, Array, Array], Array]:
    def call(lu: Array, ipiv: Array, b: Array) -> Array:
        return jax.ffi.ffi_call(f"getrf_substitute_{trans}", b.mT, input_output_aliases={2: 0})(lu.mT, ipiv, b.mT).mT

    @custom_vmap
    def substitute(lu: Array, ipiv: Array, b: Array) -> Array:
        return solve_folded(jnp, call, lu, ipiv, b)

    @substitute.def_vmap
    def substitute_each(size: int, mapped: list[bool], *operands: Array) -> tuple[Array, bool]:
        """Factors that are not mapped stay shared."""
        lu, ipiv, b = (x if is_mapped else x[None] for x, is_mapped in zip(operands, mapped, strict=True))
        axes = tuple(range(1, 1 + b.ndim - lu.ndim))
        b = jnp.broadcast_to(b, (size, *b.shape[1:]))
        return substitute(jnp.expand_dims(lu, axes), jnp.expand_dims(ipiv, axes), b), True

    return substitute  # type: ignore[no-any-return, unused-ignore]


_substitute = {trans: _substitution(trans) for trans in "NT"}


def _linear_solve(a: Array, lu: Array, ipiv: Array, b: Array, trans: str = "N") -> Array:
    """inv(op(A)) B, differentiable in A and B, from A's factors."""
    a, lu, ipiv, b = _varying_alike(a, lax.stop_gradient(lu), ipiv, b)
    return lax.custom_linear_solve(
        lambda x: _matmul(a if trans == "N" else a.mT, x),
        b,
        solve=lambda _, y: _substitute[trans](lu, ipiv, y),
        transpose_solve=lambda _, y: _substitute["T" if trans == "N" else "N"](lu, ipiv, y),
    )


def _from_factors(task: str, lu: Array, ipiv: Array, results: list[tuple[Any, Any]]) -> Any:
    """Each result is given by its shape and type."""
    like = [jnp.zeros_like(lu, dtype, shape=shape) for shape, dtype in results]
    return jax.ffi.ffi_call(f"getrf_{task}", like, vmap_method="broadcast_all")(lax.stop_gradient(lu).mT, ipiv)


def _determinants(lu: Array, ipiv: Array, task: str) -> Any:
    scales = {"det": [], "slogdet": [jnp.finfo(lu.dtype).dtype], "split_det": [jnp.int32]}[task]
    return _from_factors(task, lu, ipiv, [(lu.shape[:-2], dtype) for dtype in (lu.dtype, *scales)])


@jax.custom_jvp
def _inverse(a: Array, lu: Array, ipiv: Array) -> Array:
    return _from_factors("invert", lu, ipiv, [(lu.shape, lu.dtype)])[0].mT


@_inverse.defjvp
def _inverse_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    inverse = _inverse(*primals)
    return inverse, -_linear_solve(primals[0], primals[1], primals[2], _matmul(tangents[0], inverse))


@jax.jit
def _solve(a: Array, b: Array | None) -> tuple[Array, Array]:
    lu, ipiv, info = _factor(a)
    return _inverse(a, lu, ipiv) if b is None else _linear_solve(a, lu, ipiv, b), info


def solve(a: Array, b: Array | None, check: bool) -> Array:
    x, info = _solve(a, b)
    if check and not isinstance(info, jax.core.Tracer):
        check_info(jax.device_get(info))  # explicit, for the transfer guard
    return x


@custom_vmap
def _any(x: Array) -> Array:
    """Over vmap's axes too, since a branch on a mapped condition would run both ways."""
    return x.any()


_any.def_vmap(lambda size, mapped, x: (_any(x), False))


@jax.custom_jvp
@_usual_promotion()
def _cofactors(a: Array, lu: Array, ipiv: Array) -> Array:
    def mended() -> Array:
        with jax.default_matmul_precision("highest"):
            at_any_rank = cofactors_at_any_rank(jnp, lu, ipiv, lambda factors: _inverse(a, factors, ipiv))
        return jnp.where(failed[..., None, None], at_any_rank, cofactors)

    mantissa, exponent = _determinants(lu, ipiv, "split_det")
    cofactors, failed = cofactors_from_inverse(jnp, mantissa, exponent, _inverse(a, lu, ipiv))
    return lax.cond(_any(failed), mended, lambda: cofactors)


@_cofactors.defjvp
@_usual_promotion()
def _cofactors_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    def from_svd(a: Array) -> Array:
        return cofactors_from_svd(jnp, a, lax.stop_gradient(a), _determinants)

    with jax.default_matmul_precision("highest"):
        _, tangent = jax.jvp(from_svd, primals[:1], tangents[:1])
    return _cofactors(*primals), tangent


@jax.custom_jvp
def _det(a: Array, lu: Array, ipiv: Array) -> Array:
    return _determinants(lu, ipiv, "det")[0]


@_det.defjvp
@_usual_promotion()
def _det_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    a = primals[0]
    cofactors = closed_form_cofactors(jnp, a) if a.shape[-1] <= CLOSED_FORM_ORDER else _cofactors(*primals)
    return _det(*primals), (cofactors * tangents[0]).sum((-2, -1))


@jax.jit
def det(a: Array) -> Array:
    return _det(a, *_factor(a)[:2])


@jax.custom_jvp
def _slogdet(a: Array, lu: Array, ipiv: Array) -> tuple[Array, Array]:
    return tuple(_determinants(lu, ipiv, "slogdet"))


@_slogdet.defjvp
@_usual_promotion()
def _slogdet_tangent(primals: Any, tangents: Any) -> Any:
    sign, logarithm = _slogdet(*primals)
    trace = (_inverse(*primals).mT * tangents[0]).sum((-2, -1))
    return (sign, logarithm), (sign * (trace - trace.real), trace.real)


@jax.jit
def slogdet(a: Array) -> Any:
    return _slogdet(a, *_factor(a)[:2])


@_usual_promotion()
def _unpack(lu: Array, ipiv: Array) -> tuple[Array, Array, Array]:
    """The order of A's rows in L U, and L and U. Identity blocks make those square."""
    m, n = lu.shape[-2:]
    k = min(m, n)
    lower = jnp.eye(m, dtype=lu.dtype) + jnp.pad(jnp.tril(lu[..., :k], -1), [(0, 0)] * (lu.ndim - 1) + [(0, m - k)])
    rest = jnp.broadcast_to(jnp.eye(n - k, n, k, dtype=lu.dtype), (*lu.shape[:-2], n - k, n))
    upper = jnp.concatenate([jnp.triu(lu[..., :k, :]), rest], -2)
    return lax.linalg.lu_pivots_to_permutation(ipiv - 1, m)[..., None], lower, upper


@jax.custom_jvp
def _factors_of(a: Array, lu: Array, ipiv: Array) -> Array:
    return lu


@_factors_of.defjvp
def _factors_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    lu, ipiv = _factors_of(*primals), primals[2]
    order, lower, upper = _unpack(lu, ipiv)
    # With F = inv(L) P dA inv(U): dL = L tril(F, -1), and dU = triu(F) U.
    inner = lax.linalg.triangular_solve(lower, jnp.take_along_axis(tangents[0], order, -2), left_side=True, lower=True)
    inner = lax.linalg.triangular_solve(upper, inner, left_side=False, lower=False)
    return lu, _matmul(lower, jnp.tril(inner, -1)) + _matmul(jnp.triu(inner), upper)


@functools.partial(jax.jit, static_argnums=1)
def lu_factor(a: Array, overwrite: bool) -> Any:
    lu, ipiv, info = _factor(a)
    return _factors_of(a, lu, ipiv), ipiv, info


@functools.partial(jax.jit, static_argnums=(3, 4))
def lu_solve(lu: Array, ipiv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    # Only a derivative with respect to the factors computes A. Otherwise the compiler drops it.
    order, lower, upper = _unpack(lu, ipiv)
    a = jnp.take_along_axis(_matmul(lower, upper), jnp.argsort(order, -2), -2)
    if trans == "C":
        return _linear_solve(a, lu, ipiv, b.conj(), "T").conj()
    return _linear_solve(a, lu, ipiv, b, trans)


def is_row_major(x: Array, writable: bool) -> bool:
    return False


def row_major_copy(x: Array) -> Array:
    """Nobody else has this array yet, so the library may write it."""
    copy = jnp.array(x, copy=True)
    if isinstance(copy, jax.core.Tracer):  # jit traces the copy of a constant too
        raise TypeError("LU cannot work under jit, vmap or grad; lu_factor and lu_solve can")
    return copy


def export(x: Array) -> Any:
    return x.block_until_ready().__dlpack__()


def stream(x: Array) -> int | None:
    return None if is_at_hand(x) else 0  # export has waited
