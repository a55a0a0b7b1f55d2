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


def _signed_pivots(xp: Any, lu: Array, ipiv: Array) -> Array:
    """Their product is the determinant."""
    pivots = lu.diagonal(0, -2, -1)
    return xp.where(ipiv != xp.ones_like(ipiv).cumsum(-1), -pivots, pivots)


def sign_and_logarithm(xp: Any, lu: Array, ipiv: Array) -> tuple[Array, Array]:
    """Of the determinant."""
    signs = _signed_pivots(xp, lu, ipiv)
    sizes = abs(signs)
    signs = xp.sign(signs) if sizes.dtype == signs.dtype else signs / xp.where(sizes == 0, 1, sizes)
    return signs.prod(-1) + 0, xp.log(sizes).sum(-1)  # adding 0 turns -0 into 0


def determinant(xp: Any, lu: Array, ipiv: Array) -> Array:
    """The plain product is the more accurate, but serves only where no partial product can leave the range."""
    pivots = _signed_pivots(xp, lu, ipiv)
    sizes = abs(pivots)
    stays_in_range = abs(xp.log(sizes)).sum(-1) < -math.log(xp.finfo(sizes.dtype).tiny)
    sign, logarithm = sign_and_logarithm(xp, lu, ipiv)
    return xp.where(stays_in_range, pivots.prod(-1), sign * xp.exp(logarithm))


def pivot_lift(xp: Any, lu: Array) -> Array:
    """What to add to U's diagonal so that no pivot is zero.

    The derivative of det(A) is the adjugate, a polynomial in the pivots. So det(A) inv(A) gives it for a singular A
    too, once each zero pivot is replaced by one that is negligible beside all the others. Many such pivots have to be
    larger, or their product would underflow.
    """
    sizes = abs(lu.diagonal(0, -2, -1))
    if sizes.shape[-1] == 0:
        return sizes
    is_zero, limits = sizes == 0, xp.finfo(sizes.dtype)
    largest = xp.amax(abs(xp.triu(lu)), (-2, -1))[..., None]
    smallest = xp.amin(xp.where(is_zero, xp.where(largest == 0, 1, largest), sizes), -1)
    zeros = xp.where(is_zero, xp.ones_like(sizes), 0).sum(-1)
    fraction = xp.clip(xp.exp(0.75 * math.log(limits.tiny) / zeros), float(limits.eps), 1)
    return xp.where(is_zero, (smallest * fraction)[..., None], 0)
