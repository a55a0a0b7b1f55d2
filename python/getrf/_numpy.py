"""NumPy's arrays, and whatever converts to them."""

import functools
from typing import Any

import numpy as np

from . import _core
from ._common import Array, broadcast_columns, fits, fold, short_ways, singular_error, solve_folded
from ._progress import listener

xp: Any = np
as_matrices = functools.partial(broadcast_columns, np)
short_ways[np.ndarray] = _core.small


def asarray(x: Any, name: str, like: Array = None) -> Array:
    try:
        return np.from_dlpack(x) if hasattr(x, "__dlpack__") and not hasattr(x, "__array__") else np.asarray(x)
    except (ValueError, TypeError, BufferError, RuntimeError) as error:
        kind = ValueError if isinstance(error, ValueError) else TypeError
        raise kind(f"{name} cannot be taken as an array: {error}") from error


def as_plain_array(x: Any, name: str) -> Array:
    """A copy that any framework takes: of numbers, writable, in C order and in the machine's byte order."""
    x = asarray(x, name)
    if x.dtype.kind not in "biufc":
        raise TypeError(f"{name} has type {x.dtype.name}, but must hold numbers")
    return x.astype(x.dtype.newbyteorder("="), order="C")


def wrap(x: Array, original: Any) -> Array:
    """Keeps a subclass, such as numpy.matrix, as numpy.linalg does.

    A class with its own __array_function__ has its own rules, as for units, so it gets a plain array.
    """
    kind = type(original)
    is_subclass = kind is not np.ndarray and isinstance(original, np.ndarray)
    is_kept = is_subclass and kind.__array_function__ is np.ndarray.__array_function__
    return original.__array_wrap__(x) if is_kept else x


@functools.cache
def _name_of(dtype: Any) -> str:
    return str(dtype.name)  # which takes as long as a small solve


def dtype_name(x: Array) -> str:
    return _name_of(x.dtype)


def astype(x: Array, dtype: str) -> Array:
    """Also copies what DLPack cannot describe, such as a field of a record array."""
    x = x.astype(dtype, copy=False)
    flags = x.flags
    return x if flags.aligned and (flags.forc or not any(stride % x.itemsize for stride in x.strides)) else x.copy()


def is_at_hand(x: Array) -> bool:
    return True


def _packed_like(x: Array, reuse: bool) -> Array:
    """Room for column-major matrices: x itself if it is so and may be overwritten."""
    if reuse and x.flags.writeable and x.swapaxes(-1, -2).flags.c_contiguous:
        return x
    return np.empty((*x.shape[:-2], x.shape[-1], x.shape[-2]), x.dtype).swapaxes(-1, -2)


def solve(a: Array, b: Array | None, check: bool) -> Array:
    members, unfold = a, None
    if b is not None and not fits(a.shape[:-2], b):
        b, unfold = fold(np, b, a.shape[:-2])
        members = a.reshape(*b.shape[:-1], a.shape[-1])
    x = np.empty(a.shape if b is None else b.shape, a.dtype)
    singular = _core.run("invert" if b is None else "solve", members, b=b, x=x, progress=listener.get())
    if singular and check:
        raise singular_error(a.shape[:-2], *singular)
    return np.ascontiguousarray(unfold(x)) if unfold else x


def solve_banded(ab: Array, kl: int, b: Array, check: bool) -> Array:
    def substitute(lu: Array, ipiv: Array, b: Array) -> Array:
        x = _packed_like(b, False)
        _core.run("copy", b, x=x)
        _core.run("solve", lu, is_factored=True, ipiv=ipiv, x=x, kl=kl)
        return x

    *batch, rows, n = ab.shape
    lu, ipiv = np.empty((*batch, n, kl + rows), ab.dtype).swapaxes(-1, -2), np.empty((*batch, n), np.int32)
    _core.run("copy", ab, x=lu[..., kl:, :])
    singular = _core.run("factor", lu, ipiv=ipiv, kl=kl)
    if singular and check:
        raise singular_error(batch, *singular)
    return solve_folded(np, substitute, lu, ipiv, b)


def det(a: Array) -> Array:
    values = np.empty(a.shape[:-2], a.dtype)
    _core.run("det", a, values=values, progress=listener.get())
    return values[()]


def slogdet(a: Array) -> tuple[Array, Array]:
    signs, logarithms = np.empty(a.shape[:-2], a.dtype), np.empty(a.shape[:-2], a.real.dtype)
    _core.run("slogdet", a, values=signs, scales=logarithms, progress=listener.get())
    return signs[()], logarithms[()]


def lu_factor(a: Array, overwrite: bool) -> tuple[Array, Array, Array]:
    lu = _packed_like(a, overwrite)
    ipiv = np.empty((*a.shape[:-2], min(a.shape[-2:])), np.int32)
    info = np.empty(a.shape[:-2], np.int32)
    _core.run("factor", a, lu=None if lu is a else lu, ipiv=ipiv, info=info, progress=listener.get())
    return lu, ipiv - 1, info


def lu_solve(lu: Array, piv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    def substitute(lu: Array, ipiv: Array, b: Array) -> Array:
        x = _packed_like(b, overwrite and not np.may_share_memory(lu, b))
        ipiv = np.ascontiguousarray(ipiv)
        _core.run("solve", lu, is_factored=True, trans=trans, ipiv=ipiv, b=None if x is b else b, x=x)
        return x

    return solve_folded(np, substitute, lu, piv + 1, b)


def is_row_major(x: Array, writable: bool) -> bool:
    return bool(x.flags.c_contiguous and (x.flags.writeable or not writable))


def row_major_copy(x: Array) -> Array:
    copy = np.empty(x.shape, x.dtype)
    _core.run("copy", x.T, x=copy.T)
    return copy


def export(x: Array) -> Any:
    return x


def stream(x: Array) -> int | None:
    return None


def is_traced(x: Array) -> bool:
    return False


def product(left: Array, right: Array) -> Array:
    return left @ right


def device_of(x: Array) -> tuple[str, int]:
    return "cpu", 0


def on_device(x: Array, kind: str, number: int) -> Array:
    return np.require(x, x.dtype.newbyteorder("="), ["C", "A"])
