"""CuPy's arrays, on the current stream of their device and with memory from CuPy's pool."""

import functools
from typing import Any

import cupy

from . import _core, _numpy
from ._common import Array, broadcast_columns, check_info, solve_folded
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


def _run(task: str, a: Array, arrays: dict[str, Array], **options: Any) -> None:
    stream, out_of_memory = cupy.cuda.get_current_stream().ptr, cupy.cuda.memory.OutOfMemoryError
    queue = stream, lambda size: export(cupy.empty(size, cupy.uint8)), out_of_memory
    _core.run(task, export(a), **{name: export(x) for name, x in arrays.items()}, queue=queue, **options)


def packed(x: Array, reuse: bool) -> Array:
    """In column-major matrices: x itself if it is so and may be reused, else a copy."""
    if reuse and x.swapaxes(-1, -2).flags.c_contiguous:
        return x
    return x.swapaxes(-1, -2).copy().swapaxes(-1, -2)


def _factor(task: str, lu: Array, **results: Array) -> tuple[Array, Array, Array]:
    """In place, and then the rest of the task."""
    ipiv = cupy.empty((*lu.shape[:-2], min(lu.shape[-2:])), cupy.int32)
    info = cupy.empty(lu.shape[:-2], cupy.int32)
    progress = None if listener.get() is None or _is_capturing() else listener.get()
    _run(task, lu, {"ipiv": ipiv, "info": info, **results}, progress=progress)
    return lu, ipiv, info


def solve(a: Array, b: Array | None, check: bool) -> Array:
    with a.device:
        lu, check = packed(a, False), check and not _is_capturing()
        x = cupy.empty(a.shape, a.dtype).swapaxes(-1, -2) if b is None else packed(b, False)
        if b is None or (check and a.shape[:-2] == x.shape[:-2]):
            _, _, info = _factor("invert" if b is None else "solve", lu, x=x)
        else:
            _, ipiv, info = _factor("factor", lu)
            x = _substitute(lu, ipiv, x, "N", True)
        if check:
            check_info(info)
        return x


def solve_banded(ab: Array, kl: int, b: Array, check: bool) -> Array:
    *batch, rows, n = ab.shape
    lu = cupy.empty((*batch, n, kl + rows), ab.dtype).swapaxes(-1, -2)
    lu[..., kl:, :] = ab
    ipiv, info = cupy.empty((*batch, n), cupy.int32), cupy.empty(batch, cupy.int32)
    _run("factor", lu, {"ipiv": ipiv, "info": info}, kl=kl)
    x = _substitute(lu, ipiv, b, "N", False, kl)
    if check and not _is_capturing():
        check_info(info)
    return x


def det(a: Array) -> Array:
    with a.device:
        values = cupy.empty(a.shape[:-2], a.dtype)
        _factor("det", packed(a, False), values=values)
        return values


def slogdet(a: Array) -> tuple[Array, Array]:
    with a.device:
        signs, logarithms = cupy.empty(a.shape[:-2], a.dtype), cupy.empty(a.shape[:-2], a.dtype.char.lower())
        _factor("slogdet", packed(a, False), values=signs, scales=logarithms)
        return signs, logarithms


def lu_factor(a: Array, overwrite: bool) -> tuple[Array, Array, Array]:
    with a.device:
        lu, ipiv, info = _factor("factor", packed(a, overwrite))
        return lu, ipiv - 1, info


def lu_solve(lu: Array, piv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    with lu.device:
        return _substitute(lu, piv + 1, b, trans, overwrite)


def _substitute(lu: Array, ipiv: Array, b: Array, trans: str, overwrite: bool, kl: int | None = None) -> Array:
    def substitute(lu: Array, ipiv: Array, b: Array) -> Array:
        x = packed(b, overwrite and not cupy.may_share_memory(lu, b))
        _run(
            "solve",
            packed(lu, True),
            {"ipiv": cupy.ascontiguousarray(ipiv), "x": x},
            is_factored=True,
            trans=trans,
            kl=kl,
        )
        return x

    return solve_folded(cupy, substitute, lu, ipiv, b)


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
