"""What the frameworks' modules share. `xp` is a framework's namespace, and `ipiv` counts from 1."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any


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


def share_factors(xp: Any, lu: Array, ipiv: Array, batch: Sequence[int]) -> tuple[Array, Array]:
    """The library takes one matrix of factors for all members of a batch, or one for each."""
    batch = tuple(batch)
    if math.prod(lu.shape[:-2]) == 1 == math.prod(ipiv.shape[:-1]) or lu.shape[:-2] == batch == ipiv.shape[:-1]:
        return lu, ipiv
    return xp.broadcast_to(lu, (*batch, *lu.shape[-2:])), xp.broadcast_to(ipiv, (*batch, ipiv.shape[-1]))
