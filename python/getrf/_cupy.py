"""CuPy's arrays, on the current stream of their device and with memory from CuPy's pool."""

import functools
import operator
from typing import Any

import cupy

from . import _core, _numpy
from ._common import Array, broadcast_columns, check_info, short_ways, singular_error, solve_folded
from ._progress import listener

xp: Any = cupy
as_matrices = functools.partial(broadcast_columns, cupy)


def asarray(x: Any, name: str, like: Array) -> Array:
    if not isinstance(x, cupy.ndarray):
        with like.device:
            return cupy.asarray(_numpy.as_plain_array(x, name))
    if x.device != like.device:
        raise ValueError(f"{name} is on device {x.device.id}, but the other operands are on {like.device.id}")
    return x


def dtype_name(x: Array) -> str:
    return _numpy.dtype_name(x)


def astype(x: Array, dtype: str) -> Array:
    if x.dtype == dtype:
        return x
    with x.device:
        return x.astype(dtype)


def is_at_hand(x: Array) -> bool:
    return False


def export(x: Array) -> Any:
    return x.__dlpack__(stream=-1)  # the work goes on the current stream, so nothing need wait


def _is_capturing() -> bool:
    current = cupy.cuda.get_current_stream()
    return bool(current.ptr and current.is_capturing())


def _empty(like: Array, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str | None) -> Array:
    with like.device:
        if strides and strides[-1] != 1:
            return cupy.ndarray((*shape[:-2], shape[-1], shape[-2]), dtype or like.dtype).swapaxes(-1, -2)
        return cupy.ndarray(shape, dtype or like.dtype)


def _current_stream(device: int) -> int:
    return int(cupy.cuda.get_current_stream(device).ptr)


_stacks = _core.Stacks(
    export,
    _empty,
    operator.attrgetter("data.ptr"),
    _current_stream,
    cupy.cuda.memory.OutOfMemoryError,
    listener.get,
    singular_error,
)


def _are_plain(*operands: Any) -> bool:
    return all(x is None or (type(x) is cupy.ndarray and x.dtype.char in "fdFDi") for x in operands)


class _ShortWay:
    def solve(self, a: Array, b: Any, check: bool) -> Array | None:
        return _stacks.solve(a, b, check) if _are_plain(a, b) else None

    def determinants(self, a: Array, task: str) -> Any:
        return _stacks.determinants(a, None, task) if _are_plain(a) else None

    def lu_factor(self, a: Array) -> Any:
        results = _stacks.factor(a, True) if _are_plain(a) else None
        return results and results[:2]

    def lu_solve(self, lu: Array, piv: Any, b: Any, trans: str) -> Array | None:
        return _stacks.substitute(lu, piv, b, trans, True) if piv is not None and _are_plain(lu, piv, b) else None


short_ways[cupy.ndarray] = _ShortWay()


def _solve_with_factors(factors: Any, b: Array | None, check: bool, kl: int | None = None) -> Array:
    lu, ipiv, info = factors
    x = lu if b is None else _substitute(lu, ipiv, b, "N", False, False, kl)  # an inverse comes here only if empty
    if check and not _is_capturing():
        check_info(info)
    return x


def solve(a: Array, b: Array | None, check: bool) -> Array:
    if (x := _stacks.solve(a, b, check)) is not None:
        return x
    with a.device:
        return _solve_with_factors(_stacks.factor(a), b, check)


def solve_banded(ab: Array, kl: int, b: Array, check: bool) -> Array:
    *batch, rows, n = ab.shape
    lu = cupy.empty((*batch, n, kl + rows), ab.dtype).swapaxes(-1, -2)
    lu[..., kl:, :] = ab
    return _solve_with_factors(_stacks.factor(lu, overwrite=True, kl=kl), b, check, kl)


def det(a: Array) -> Array:
    return _stacks.determinants(a, None, "det")[0]


def slogdet(a: Array) -> Any:
    return _stacks.determinants(a, None, "slogdet")


def lu_factor(a: Array, overwrite: bool) -> Any:
    return _stacks.factor(a, True, bool(overwrite))


def lu_solve(lu: Array, piv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    return _substitute(lu, piv, b, trans, True, overwrite)


def _substitute(
    lu: Array, pivots: Array, b: Array, trans: str, from_zero: bool, overwrite: bool, kl: int | None = None
) -> Array:
    def substitute(lu: Array, pivots: Array, b: Array) -> Array:
        if kl is not None:
            b = b.swapaxes(-1, -2).copy().swapaxes(-1, -2)
        in_place = kl is not None or (bool(overwrite) and not cupy.may_share_memory(lu, b))
        return _stacks.substitute(lu, cupy.ascontiguousarray(pivots), b, trans, from_zero, in_place, kl)

    return solve_folded(cupy, substitute, lu, pivots, b)


def is_row_major(x: Array, writable: bool) -> bool:
    return bool(x.flags.c_contiguous)


def row_major_copy(x: Array) -> Array:
    with x.device:
        return x.copy()


def stream(x: Array) -> int | None:
    with x.device:
        return int(cupy.cuda.get_current_stream().ptr)


def is_traced(x: Array) -> bool:
    return False


def product(left: Array, right: Array) -> Array:
    return left @ right


def device_of(x: Array) -> tuple[str, int]:
    return "cuda", x.device.id


def on_device(x: Array, kind: str, number: int) -> Array:
    with cupy.cuda.Device(number):
        return cupy.asarray(x, order="C")
