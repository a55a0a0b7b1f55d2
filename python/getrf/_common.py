"""What the frameworks' modules share. `xp` is a framework's namespace, and `ipiv` counts from 1."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any

short_ways: dict[type, Any] = {}
"""The ShortWay for each exact type of array. A framework's module adds its own."""


def singular_error(batch: Sequence[int], member: int, info: int) -> np.linalg.LinAlgError:
    index = [int(i) for i in np.unravel_index(member, tuple(batch))] if batch else ""
    return np.linalg.LinAlgError(f"Singular matrix: pivot {info} of a{index} is exactly zero")


def first_singular(info: Array) -> tuple[int, int] | None:
    """The first member with a zero pivot, and its info. Waits for the device."""
    if not (info.any() if info.ndim else info):
        return None
    return next((member, value) for member, value in enumerate(info.reshape(-1).tolist()) if value)


def check_info(info: Array) -> None:
    if singular := first_singular(info):
        raise singular_error(info.shape, *singular)


def broadcast_columns(xp: Any, b: Array, shape: tuple[int, ...]) -> Array:
    """A vector is a column."""
    b = b[:, None] if b.ndim == 1 else b
    return b if b.shape == shape else xp.broadcast_to(b, shape)


def fold(xp: Any, b: Array, batch: Sequence[int]) -> tuple[Array, Callable[[Array], Array]]:
    """B with one member for each matrix of a stack of shape `batch`, and the way back.

    Members of B that share a matrix become more columns, so that no matrix is copied. Their axes vanish.
    """
    rank = b.ndim - 2
    shared = tuple(i for i, size in enumerate([*[1] * (rank - len(batch)), *batch]) if size != b.shape[i])
    kept = rank - len(shared)
    after_rows = tuple(range(kept + 1, rank + 1))
    moved = xp.moveaxis(b, shared, after_rows)
    columns = moved.reshape(*moved.shape[: kept + 1], math.prod(moved.shape[kept + 1 :]))
    return columns, lambda x: xp.moveaxis(x.reshape(moved.shape), after_rows, shared)


def fits(batch: Sequence[int], b: Array) -> bool:
    """The library takes one matrix for all members of B, or one for each."""
    return math.prod(batch) == 1 or tuple(batch) == tuple(b.shape[:-2])


def solve_folded(xp: Any, solve: Callable[[Array, Array, Array], Array], lu: Array, ipiv: Array, b: Array) -> Array:
    """solve(lu, ipiv, b) for stacks that broadcast to B's, by a function that needs them to fit."""
    batch = lu.shape[:-2]
    if batch != ipiv.shape[:-1]:  # vmap has mapped only one
        batch = np.broadcast_shapes(batch, ipiv.shape[:-1])
        lu, ipiv = xp.broadcast_to(lu, (*batch, *lu.shape[-2:])), xp.broadcast_to(ipiv, (*batch, ipiv.shape[-1]))
    if fits(batch, b):
        return solve(lu, ipiv, b)
    columns, unfold = fold(xp, b, batch)
    return unfold(solve(lu.reshape(*columns.shape[:-2], *lu.shape[-2:]), ipiv.reshape(columns.shape[:-1]), columns))
