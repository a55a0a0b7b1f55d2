"""What the frameworks' modules share. `xp` is a framework's namespace, and `ipiv` counts from 1."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _core

Array: TypeAlias = Any


def release() -> None:
    """Frees the device and pinned memory that the library keeps between calls. Later calls allocate it again."""
    _core.release()


def member_name(name: str, batch: Sequence[int], member: int) -> str:
    return f"{name}{[int(i) for i in np.unravel_index(member, tuple(batch))]}" if batch else name


def singular_error(batch: Sequence[int], member: int, info: int) -> np.linalg.LinAlgError:
    return np.linalg.LinAlgError(f"Singular matrix: pivot {info} of {member_name('a', batch, member)} is exactly zero")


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
