"""JAX's arrays, through its FFI. Everything here works under jit, vmap and differentiation of any order."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_batching import custom_vmap

from . import _numpy
from ._band import band_product
from ._common import Array, check_info
from ._determinants import (
    CLOSED_FORM_ORDER,
    closed_form_cofactors,
    cofactors_at_any_rank,
    cofactors_from_inverse,
    cofactors_from_svd,
)
from ._jax_calls import determinants, factor, invert, substitute

xp: Any = jnp


def product(left: Array, right: Array) -> Array:
    return jnp.matmul(left, right, precision=lax.Precision.HIGHEST)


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
    return _numpy.dtype_name(x)


def astype(x: Array, dtype: str) -> Array:
    return x if x.dtype == dtype and not x.weak_type else x.astype(jax.dtypes.canonicalize_dtype(dtype))


def as_matrices(b: Array, shape: tuple[int, ...]) -> Array:
    return b  # _linear_solve does it, which saves eager calls, and sums a gradient where its shards are


def is_at_hand(x: Array) -> bool:
    return not isinstance(x, jax.core.Tracer) and all(device.platform == "cpu" for device in x.devices())


def _varying_alike(*operands: Array) -> list[Array]:
    """Under shard_map, makes each vary over the mesh axes of all. zeros_like keeps them, and XLA drops the sums."""
    return [x + sum(jnp.zeros_like(other, x.dtype, shape=()) for other in operands) for x in operands]


def _stack_spec(specs: list[tuple[Any, ...]]) -> list[Any]:
    """Of stacks that are broadcast together. Each axis takes the first sharding whose mesh axes are still free."""
    spec, taken = [], set[str]()
    for choices in itertools.zip_longest(*(reversed(each) for each in specs)):
        named = ((choice,) if isinstance(choice, str) else choice for choice in choices if choice)
        spec.append(next((names for names in named if taken.isdisjoint(names)), None))
        taken.update(spec[-1] or ())
    return spec[::-1]


def _with_explicit_sharding(function: Callable[..., Any]) -> Callable[..., Any]:
    """Leaves the inner shardings to the compiler, and shards the results' stack as the matrices' are."""

    @functools.wraps(function)
    def call(*operands: Array, **options: Any) -> Any:
        matrices = [x.aval for x in operands if x.dtype != jnp.int32]
        meshes = [x.sharding.mesh for x in matrices if hasattr(jax, "set_mesh") and x.sharding.mesh.explicit_axes]
        if not meshes:
            return function(*operands, **options)
        sharding = jax.NamedSharding(meshes[0], jax.P(*_stack_spec([x.sharding.spec[:-2] for x in matrices])))
        in_auto_mode = jax.sharding.auto_axes(function, axes=meshes[0].explicit_axes, out_sharding=sharding)
        return in_auto_mode(*operands, **options)

    return call


def _linear_solve(a: Array, lu: Array, ipiv: Array, b: Array, trans: str = "N", kl: int | None = None) -> Array:
    """inv(op(A)) B, differentiable in A and B, from A's factors. A band has kl."""

    def times_a(x: Array) -> Array:
        if kl is None:
            return product(a if trans == "N" else a.mT, x)
        with _usual_promotion():
            return band_product(jnp, jnp.arange, a, kl, x, trans != "N")

    if b.ndim == 1:
        return _linear_solve(a, lu, ipiv, b[:, None], trans, kl)[..., 0]
    b = jnp.broadcast_to(b, (*jnp.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *b.shape[-2:]))
    a, lu, ipiv, b = _varying_alike(a, lax.stop_gradient(lu), ipiv, b)
    return lax.custom_linear_solve(
        times_a,
        b,
        solve=lambda _, y: substitute(lu, ipiv, y, trans, kl),
        transpose_solve=lambda _, y: substitute(lu, ipiv, y, "T" if trans == "N" else "N", kl),
    )


@jax.custom_jvp
def _inverse(a: Array, lu: Array, ipiv: Array) -> Array:
    return invert(lu, ipiv)


@_inverse.defjvp
def _inverse_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    inverse = _inverse(*primals)
    return inverse, -_linear_solve(primals[0], primals[1], primals[2], product(tangents[0], inverse))


@functools.partial(jax.jit, static_argnames="kl")
def _solve(a: Array, b: Array | None, kl: int | None) -> tuple[Array, Array]:
    lu, ipiv, info = _with_explicit_sharding(functools.partial(factor, kl=kl))(a)
    if b is None:
        return _with_explicit_sharding(_inverse)(a, lu, ipiv), info
    return _with_explicit_sharding(functools.partial(_linear_solve, kl=kl))(a, lu, ipiv, b), info


def solve_banded(ab: Array, kl: int, b: Array, check: bool) -> Array:
    return solve(ab, b, check, kl)


def solve(a: Array, b: Array | None, check: bool, kl: int | None = None) -> Array:
    x, info = _solve(a, b, kl)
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

    mantissa, exponent = determinants(lu, ipiv, "split_det")
    cofactors, failed = cofactors_from_inverse(jnp, mantissa, exponent, _inverse(a, lu, ipiv))
    return lax.cond(_any(failed), mended, lambda: cofactors)


@_cofactors.defjvp
@_usual_promotion()
def _cofactors_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    def from_svd(a: Array) -> Array:
        return cofactors_from_svd(jnp, a, lax.stop_gradient(a), determinants)

    with jax.default_matmul_precision("highest"):
        _, tangent = jax.jvp(from_svd, primals[:1], tangents[:1])
    return _cofactors(*primals), tangent


@jax.custom_jvp
def _det(a: Array, lu: Array, ipiv: Array) -> Array:
    return determinants(lu, ipiv, "det")[0]


@_det.defjvp
@_usual_promotion()
def _det_tangent(primals: Any, tangents: Any) -> tuple[Array, Array]:
    a = primals[0]
    cofactors = closed_form_cofactors(jnp, a) if a.shape[-1] <= CLOSED_FORM_ORDER else _cofactors(*primals)
    return _det(*primals), (cofactors * tangents[0]).sum((-2, -1))


@jax.jit
@_with_explicit_sharding
def det(a: Array) -> Array:
    return _det(a, *factor(a)[:2])


@jax.custom_jvp
def _slogdet(a: Array, lu: Array, ipiv: Array) -> tuple[Array, Array]:
    return tuple(determinants(lu, ipiv, "slogdet"))


@_slogdet.defjvp
@_usual_promotion()
def _slogdet_tangent(primals: Any, tangents: Any) -> Any:
    sign, logarithm = _slogdet(*primals)
    trace = (_inverse(*primals).mT * tangents[0]).sum((-2, -1))
    return (sign, logarithm), (sign * (trace - trace.real), trace.real)


@jax.jit
@_with_explicit_sharding
def slogdet(a: Array) -> Any:
    return _slogdet(a, *factor(a)[:2])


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
    return lu, product(lower, jnp.tril(inner, -1)) + product(jnp.triu(inner), upper)


@jax.jit
@_with_explicit_sharding
def _lu_factor(a: Array) -> Any:
    lu, ipiv, info = factor(a)
    return _factors_of(a, lu, ipiv), ipiv - 1, info


def lu_factor(a: Array, overwrite: bool) -> Any:
    return _lu_factor(a)


def lu_solve(lu: Array, piv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    return _lu_solve(lu, piv, b, trans=trans)


@functools.partial(jax.jit, static_argnames="trans")
@_with_explicit_sharding
def _lu_solve(lu: Array, piv: Array, b: Array, trans: str) -> Array:
    ipiv = piv + 1
    # Only a derivative with respect to the factors computes A. Otherwise the compiler drops it.
    order, lower, upper = _unpack(lu, ipiv)
    a = jnp.take_along_axis(product(lower, upper), jnp.argsort(order, -2), -2)
    if trans == "C":
        return _linear_solve(a, lu, ipiv, b.conj(), "T").conj()
    return _linear_solve(a, lu, ipiv, b, trans)


class OneDevice:
    """Where an LU works: on its matrix's first device. If there is a mesh, results are copied to all of it."""

    def __init__(self, a: Array) -> None:
        self._device = None if is_traced(a) else min(a.devices(), key=lambda device: device.id)
        self._mesh = None if is_traced(a) else getattr(a.sharding, "mesh", None)

    def call(self, method: Callable[..., Any], *operands: Any, **options: Any) -> Any:
        def gathered(x: Any) -> Any:
            return jax.device_put(x, jax.sharding.SingleDeviceSharding(self._device)) if isinstance(x, jax.Array) else x

        with jax.transfer_guard("allow"), _usual_promotion():
            if any(map(is_traced, (*operands, *options.values()))):
                return method(*operands, **options)
            in_mesh = hasattr(jax, "set_mesh") and not jax.sharding.get_abstract_mesh().empty
            mesh = jax.sharding.get_mesh() if in_mesh else self._mesh
            with jax.set_mesh(jax.sharding.Mesh(np.empty((), object), ())) if in_mesh else contextlib.nullcontext():
                results = method(*map(gathered, operands), **{name: gathered(x) for name, x in options.items()})
            if mesh is None:
                return results
            everywhere = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec())
            return jax.tree.map(lambda x: jax.device_put(x, everywhere) if isinstance(x, jax.Array) else x, results)


def is_row_major(x: Array, writable: bool) -> bool:
    return False


def row_major_copy(x: Array) -> Array:
    """Nobody else has this array yet, so the library may write it."""
    copy = jnp.array(x, copy=True)
    if isinstance(copy, jax.core.Tracer):  # jit traces the copy of a constant too
        raise TypeError("this use of LU cannot work under jit, vmap or grad; lu_factor and lu_solve can")
    return copy


def export(x: Array) -> Any:
    return x.block_until_ready().__dlpack__()


def stream(x: Array) -> int | None:
    return None if is_at_hand(x) else 0  # export has waited


def is_traced(x: Array) -> bool:
    return isinstance(x, jax.core.Tracer)


def device_of(x: Array) -> tuple[str, int]:
    kind = "cpu" if x.device.platform == "cpu" else "cuda"
    return kind, jax.local_devices(backend=kind).index(x.device)


def on_device(x: Array, kind: str, number: int) -> Array:
    if jax.dtypes.canonicalize_dtype(x.dtype) != x.dtype:
        raise TypeError(f"this LU has type {x.dtype}, which needs jax_enable_x64")
    return jax.device_put(x, jax.local_devices(backend=kind)[number])
