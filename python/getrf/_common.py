"""What the frameworks' modules share. `xp` is a framework's namespace, and `ipiv` counts from 1."""

import functools
import math
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from . import _core

Array: TypeAlias = Any


@functools.cache
def load_cublas() -> None:
    """Comes before a call that may use a GPU."""
    missing = _core.load_cublas([folder for folder in sys.path if isinstance(folder, str)])
    if missing is not None:
        package = "nvidia-cublas-cu12" if missing.endswith(".12") else "nvidia-cublas"
        message = f"getrf cannot use the GPU, since {missing} was not found; `pip install {package}` provides it"
        # The CPU must not stand in where a GPU, or its bits, were asked for.
        if _core.is_reproducible() or os.environ.get("GETRF_BACKEND", "").strip().lower() in ("cuda", "gpu"):
            raise RuntimeError(message)
        warnings.warn(message, RuntimeWarning, stacklevel=2)


def may_offload(x: Array) -> bool:
    """Whether host matrices of this shape may go to a GPU."""
    return min(x.shape[-2:]) >= 128 or _core.is_reproducible()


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
