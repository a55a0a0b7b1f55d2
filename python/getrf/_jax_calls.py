"""The library's custom calls, with their rules for vmap and for sharded stacks. They have no derivatives.

XLA's buffers are row-major, so the calls take and give matrices transposed. `ipiv` counts from 1.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.custom_batching import custom_vmap
from jax.experimental.custom_partitioning import custom_partitioning
from jax.sharding import NamedSharding, PartitionSpec

from . import _core
from ._common import Array, solve_folded

if jax.__version_info__ < (0, 5):
    raise ImportError(f"getrf needs JAX 0.5 or later, but this is {jax.__version__}")

_core.load_cublas()
for _name, _on_cpu, _on_cuda in _core.xla_targets():
    jax.ffi.register_ffi_target(_name, _on_cpu, platform="cpu")
    jax.ffi.register_ffi_target(_name, _on_cuda, platform="CUDA")


def _parts(mesh: Any, names: str | Sequence[str] | None) -> int:
    return math.prod(mesh.shape[name] for name in ([names] if isinstance(names, str) else names or []))


def _on_shards(function: Callable[..., Any], *operands: Array) -> Any:
    """Each device calls the function on its part of the last operand's stack, with whole matrices."""
    if not jax.config.jax_use_shardy_partitioner:
        return function(*operands)
    stack = operands[-1].shape[:-2]

    def partition(mesh: Any, given: Any, results: Any) -> Any:
        spec = [*getattr(results[0].sharding, "spec", ()), *[None] * len(stack)]

        def sharding(x: Any) -> Any:
            axes = zip(spec, stack, x.shape, strict=False)
            names = (name if size == own and size % _parts(mesh, name) == 0 else None for name, size, own in axes)
            return NamedSharding(mesh, PartitionSpec(*names))

        return mesh, function, *jax.tree.map(sharding, (results, given))

    def rule(mesh: Any, *sides: Sequence[Any]) -> str:
        """Arrays share the axes of the stack that they do not broadcast along, and no others."""

        def axes(x: Any, name: str) -> str:
            return " ".join(f"s{i}" if (size,) == stack[i : i + 1] else f"{name}_{i}" for i, size in enumerate(x.shape))

        named = zip("xy", sides, strict=True)
        return " -> ".join(", ".join(axes(x, f"{letter}{i}") for i, x in enumerate(side)) for letter, side in named)

    partitioned = custom_partitioning(function)
    partitioned.def_partition(partition, sharding_rule=rule)
    return partitioned(*operands)


def _on_stacks(function: Callable[..., list[Array]], *operands: Array) -> Any:
    """All operands have as many axes for the stack as the last, whose stack the results have."""

    @custom_vmap
    def call(*operands: Array) -> Any:
        return _on_shards(function, *operands)

    @call.def_vmap
    def call_each(size: int, mapped: list[bool], *operands: Array) -> Any:
        """Factors that are not mapped stay shared."""
        *factors, last = (x if is_mapped else x[None] for x, is_mapped in zip(operands, mapped, strict=True))
        results = call(*factors, jnp.broadcast_to(last, (size, *last.shape[1:])))
        return results, [True] * len(results)

    return call(*operands)


def _like(x: Array, results: list[tuple[Any, Any]]) -> list[Array]:
    """Describes results by shape and type, so that under shard_map they vary over the same axes as x."""
    return [jnp.zeros_like(x, dtype, shape=shape) for shape, dtype in results]


def _attributes(kl: int | None) -> dict[str, Any]:
    return {} if kl is None else {"kl": np.int64(kl)}


def _factor(kl: int | None, a: Array) -> list[Array]:
    if kl:
        a = jnp.pad(a, [(0, 0)] * (a.ndim - 2) + [(kl, 0), (0, 0)])
    *batch, m, n = a.shape
    pivots = min(m, n) if kl is None else n
    results = _like(a, [((*batch, n, m), a.dtype), ((*batch, pivots), jnp.int32), (batch, jnp.int32)])
    lu, ipiv, info = jax.ffi.ffi_call("getrf_factor", results, input_output_aliases={0: 0})(a.mT, **_attributes(kl))
    return [lu.mT, ipiv, info]


def factor(a: Array, kl: int | None = None) -> Any:
    """The factors, ipiv and info. With kl, a is a band as SciPy stores it, and its factors have kl more rows."""
    return _on_stacks(functools.partial(_factor, kl), lax.stop_gradient(a))


def _substitute(trans: str, kl: int | None, lu: Array, ipiv: Array, b: Array) -> list[Array]:
    def call(lu: Array, ipiv: Array, b: Array) -> Array:
        target = jax.ffi.ffi_call(f"getrf_substitute_{trans}", b.mT, input_output_aliases={2: 0})
        return target(lu.mT, ipiv, b.mT, **_attributes(kl)).mT

    return [solve_folded(jnp, call, lu, ipiv, b)]


def substitute(lu: Array, ipiv: Array, b: Array, trans: str, kl: int | None) -> Array:
    """trans is N or T. The factors' stack broadcasts to B's."""
    lu, ipiv = (jnp.expand_dims(x, tuple(range(b.ndim - lu.ndim))) for x in (lu, ipiv))
    return _on_stacks(functools.partial(_substitute, trans, kl), lu, ipiv, b)[0]


def _from_factors(task: str, ipiv: Array, lu: Array) -> list[Array]:
    scales = {"slogdet": [jnp.finfo(lu.dtype).dtype], "split_det": [jnp.int32]}.get(task, [])
    results = [(lu.shape if task == "invert" else lu.shape[:-2], dtype) for dtype in (lu.dtype, *scales)]
    return list(jax.ffi.ffi_call(f"getrf_{task}", _like(lu, results))(lu.mT, jnp.broadcast_to(ipiv, lu.shape[:-1])))


def determinants(lu: Array, ipiv: Array, task: str) -> Any:
    """The task is det, slogdet or split_det."""
    return _on_stacks(functools.partial(_from_factors, task), ipiv, lax.stop_gradient(lu))


def invert(lu: Array, ipiv: Array) -> Array:
    return _on_stacks(functools.partial(_from_factors, "invert"), ipiv, lax.stop_gradient(lu))[0].mT
