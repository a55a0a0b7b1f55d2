"""Picks the framework of a call, and brings its operands to one precision and to matching shapes."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, cast

from numpy import ndarray
from numpy.linalg import LinAlgError

from . import _numpy
from ._common import Array, short_ways


class Framework(Protocol):
    """What _numpy, _torch, _cupy and _jax provide. B comes from `as_matrices`."""

    xp: Any

    def asarray(self, x: Any, name: str, like: Array) -> Array:
        """On the device of `like`."""

    def dtype_name(self, x: Array) -> str: ...
    def astype(self, x: Array, dtype: str) -> Array: ...
    def as_matrices(self, b: Array, shape: tuple[int, ...]) -> Array:
        """Broadcast to that shape, where a vector is a column."""

    def is_at_hand(self, x: Array) -> bool:
        """Whether its values can be read without a wait for a GPU."""

    def solve(self, a: Array, b: Array | None, check: bool) -> Array:
        """No B means the identity."""

    def solve_banded(self, ab: Array, kl: int, b: Array, check: bool) -> Array: ...
    def det(self, a: Array) -> Array: ...
    def slogdet(self, a: Array) -> tuple[Array, Array]: ...
    def lu_factor(self, a: Array, overwrite: bool) -> tuple[Array, Array, Array]:
        """The factors, pivots from 0, and info."""

    def lu_solve(self, lu: Array, piv: Array, b: Array, trans: str, overwrite: bool) -> Array:
        """The pivots are int32. A member with a bad one gets NaNs."""

    # For LU, whose calls block.

    def is_row_major(self, x: Array, writable: bool) -> bool:
        """Whether the library can take the matrix as it lies, by rows."""

    def row_major_copy(self, x: Array) -> Array:
        """Raises TypeError under jit, vmap or grad."""

    def export(self, x: Array) -> Any:
        """As _core takes it."""

    def stream(self, x: Array) -> int | None:
        """The CUDA stream that orders the work on x, or None on the CPU."""

    def is_traced(self, x: Array) -> bool:
        """Whether the work on x must be the framework's own operations."""

    def product(self, left: Array, right: Array) -> Array:
        """Of matrices, in their full precision."""

    def device_of(self, x: Array) -> tuple[str, int]:
        """Its kind, cpu or cuda, and its number."""

    def on_device(self, x: Array, kind: str, number: int) -> Array:
        """A NumPy array's values, by rows, to be read only."""


class ShortWay(Protocol):
    """Whole calls on operands that need no preparing. Each gives None for any others, which go the general way."""

    def solve(self, a: Array, b: Any, check: bool) -> Array | None:
        """No B means the identity."""

    def determinants(self, a: Array, task: str) -> Sequence[Array] | None:
        """The task is det or slogdet."""

    def lu_factor(self, a: Array) -> tuple[Array, Array] | None:
        """This and lu_solve make the checks that are the default for their arrays."""

    def lu_solve(self, lu: Array, piv: Any, b: Any, trans: str) -> Array | None: ...


def short_way(a: Any) -> ShortWay | None:
    torch = sys.modules.get("torch")
    return None if torch is not None and torch.compiler.is_dynamo_compiling() else short_ways.get(type(a))


def _owner(x: Any) -> Framework | None:
    """A framework is imported only if the program has done so."""
    if type(x) is ndarray:
        return None
    if isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ())):
        from . import _torch

        return _torch
    if isinstance(x, getattr(sys.modules.get("cupy"), "ndarray", ())):
        from . import _cupy

        return _cupy
    if isinstance(x, getattr(sys.modules.get("jax"), "Array", ())):
        from . import _jax

        return _jax
    return None


def on_device_of(framework: Framework, x: Array) -> AbstractContextManager[Any]:
    """CuPy computes on its current device, wherever the operands are. JAX must be allowed to send our constants."""
    if framework.xp.__name__ == "jax.numpy":
        return cast(AbstractContextManager[Any], sys.modules["jax"].transfer_guard("allow"))
    return x.device if framework.xp.__name__ == "cupy" else nullcontext()


def as_arrays(operands: dict[str, Any]) -> tuple[Framework, dict[str, Array]]:
    """Lists and NumPy arrays follow the first operand that belongs to another framework."""
    framework: Framework = _numpy
    leader = None
    for name, x in operands.items():
        owner = framework if leader is not None and type(x) is type(operands[leader]) else _owner(x)
        if owner is not None and leader is None:
            framework, leader = owner, name
        elif owner is not None and owner is not framework:
            raise TypeError(f"{name} belongs to {owner.xp.__name__}, but {leader} to {framework.xp.__name__}")
    like = None if leader is None else operands[leader]
    return framework, {name: framework.asarray(x, name, like) for name, x in operands.items()}


_PRECISIONS = ("float32", "float64", "complex64", "complex128")  # one bit of the index says double, the next complex


def in_one_precision(framework: Framework, operands: dict[str, Array]) -> list[Array]:
    """By numpy.linalg's rule: complex if any is, and single only if all are. Integers count as double."""
    common = 0
    for name, x in operands.items():
        dtype = framework.dtype_name(x)
        if dtype not in _PRECISIONS and not dtype.startswith(("int", "uint", "bool")):
            raise TypeError(f"{name} has type {dtype}; getrf takes integers, {', '.join(_PRECISIONS)}")
        common |= _PRECISIONS.index(dtype) if dtype in _PRECISIONS else 1
    return [framework.astype(x, _PRECISIONS[common]) for x in operands.values()]


def prepare(operands: dict[str, Any]) -> tuple[Framework, list[Array]]:
    framework, arrays = as_arrays(operands)
    return framework, in_one_precision(framework, arrays)


def check_square(a: Array, name: str) -> None:
    if a.ndim < 2 or a.shape[-2] != a.shape[-1]:
        raise LinAlgError(f"{name} must be a square matrix or a stack of them, but has shape {tuple(a.shape)}")


def _broadcast(first: Sequence[int], second: Sequence[int]) -> Sequence[int] | None:
    if len(first) == 0 or tuple(first) == tuple(second):
        return second
    padding = len(first) - len(second)
    pairs = list(zip([1] * -padding + list(first), [1] * padding + list(second), strict=True))
    return [j if i == 1 else i for i, j in pairs] if all(i == j or i == 1 or j == 1 for i, j in pairs) else None


def solution_shape(a_shape: Sequence[int], name: str, b_shape: Sequence[int]) -> tuple[int, ...]:
    """As a stack of matrices. As in NumPy 2, only a 1-dimensional B is a vector."""
    *stack, rows, columns = (*b_shape, 1) if len(b_shape) == 1 else b_shape or (-1, -1)
    batch = _broadcast(a_shape[:-2], stack)
    if rows != a_shape[-1] or batch is None:
        hint = "; for a stack of vectors, pass b[..., None]" if len(b_shape) > 1 and b_shape == a_shape[:-1] else ""
        raise ValueError(f"b has shape {tuple(b_shape)}, which does not match {name}'s {tuple(a_shape)}{hint}")
    return *batch, rows, columns


def as_columns(framework: Framework, a_shape: Sequence[int], name: str, b: Array) -> Array:
    shape = solution_shape(a_shape, name, b.shape)
    return b if b.shape == shape else framework.as_matrices(b, shape)
