"""CuPy's arrays, on the current stream of their device and with memory from CuPy's pool."""

from typing import Any

import cupy

from . import _core, _numpy
from ._common import Array, check_info, load_cublas, share_factors
from ._determinants import determinant, pivots_of, sign_and_logarithm
from ._progress import listener

xp: Any = cupy


def asarray(x: Any, name: str, like: Array) -> Array:
    if not isinstance(x, cupy.ndarray):
        with like.device:
            return cupy.asarray(_numpy.as_plain_array(x, name))
    if x.device != like.device:
        raise ValueError(f"{name} is on device {x.device.id}, but the other operands are on {like.device.id}")
    return x


def dtype_name(x: Array) -> str:
    return str(x.dtype.name)


def astype(x: Array, dtype: str) -> Array:
    with x.device:
        return x.astype(dtype, copy=False)


def is_at_hand(x: Array) -> bool:
    return False


def export(x: Array) -> Any:
    return x.__dlpack__(stream=-1)  # the work goes on the current stream, so nothing need wait


def _allocate(size: int, optional: bool) -> Any:
    try:
        return export(cupy.empty(size, cupy.uint8))
    except cupy.cuda.memory.OutOfMemoryError:
        if not optional:
            raise
        return None


def _queue() -> "_core.Queue":
    load_cublas()
    return cupy.cuda.get_current_stream().ptr, _allocate


def packed(x: Array, reuse: bool) -> Array:
    """In column-major matrices: x itself if it is so and may be reused, else a copy."""
    if reuse and x.swapaxes(-1, -2).flags.c_contiguous:
        return x
    return x.swapaxes(-1, -2).copy().swapaxes(-1, -2)


def _factor(lu: Array, x: Array | None) -> tuple[Array, Array, Array]:
    ipiv = cupy.empty((*lu.shape[:-2], min(lu.shape[-2:])), cupy.int32)
    info = cupy.empty(lu.shape[:-2], cupy.int32)
    _core.factor(export(lu), export(ipiv), export(info), None if x is None else export(x), _queue(), listener.get())
    return lu, ipiv, info


def solve(a: Array, b: Array | None, check: bool) -> Array:
    with a.device:
        if b is None:
            x = packed(cupy.broadcast_to(cupy.eye(a.shape[-1], dtype=a.dtype).T, a.shape), a.ndim == 2)
        else:
            x = packed(b, False)
        current = cupy.cuda.get_current_stream()
        check = check and not (current.ptr and current.is_capturing())
        is_fused = check and a.shape[:-2] == x.shape[:-2]
        lu, ipiv, info = _factor(packed(a, False), x if is_fused else None)
        if not is_fused:
            x = lu_solve(lu, ipiv, x, "N", True)
        if check:
            check_info(info)
        return x


# CuPy's own kernels flush subnormal floats to zero, even in a conversion. So determinants are formed in double.
_widen = cupy.ElementwiseKernel("float32 x", "float64 y", 'asm("cvt.f64.f32 %0, %1;" : "=d"(y) : "f"(x))', "widen")
_narrow = cupy.ElementwiseKernel("float64 x", "float32 y", 'asm("cvt.rn.f32.f64 %0, %1;" : "=f"(y) : "d"(x))', "narrow")


def _convert(x: Array, dtype: Any) -> Array:
    """Between single and double precision."""
    if x.dtype == dtype or x.size == 0:
        return x.astype(dtype, copy=False)
    parts = cupy.ascontiguousarray(x).reshape(-1).view(x.dtype.char.lower())
    return (_widen if parts.itemsize == 4 else _narrow)(parts).view(dtype).reshape(x.shape)


def _pivots_in_double(a: Array) -> tuple[Array, Array]:
    lu, ipiv, _ = lu_factor(a, False)
    return _convert(pivots_of(lu), cupy.promote_types(a.dtype, cupy.float64)), ipiv


def det(a: Array) -> Array:
    with a.device:
        return _convert(determinant(cupy, *_pivots_in_double(a)), a.dtype)


def slogdet(a: Array) -> tuple[Array, Array]:
    with a.device:
        sign, logarithm = sign_and_logarithm(cupy, *_pivots_in_double(a))
        return sign.astype(a.dtype, copy=False), logarithm.astype(a.dtype.char.lower(), copy=False)


def lu_factor(a: Array, overwrite: bool) -> tuple[Array, Array, Array]:
    with a.device:
        return _factor(packed(a, overwrite), None)


def lu_solve(lu: Array, ipiv: Array, b: Array, trans: str, overwrite: bool) -> Array:
    with lu.device:
        lu, ipiv = share_factors(cupy, lu, ipiv, b.shape[:-2])
        x = packed(b, overwrite and not cupy.may_share_memory(lu, b))
        _core.substitute(trans, export(packed(lu, True)), export(cupy.ascontiguousarray(ipiv)), export(x), _queue())
        return x


def is_row_major(x: Array, writable: bool) -> bool:
    return bool(x.flags.c_contiguous)


def refuse_transforms(x: Array) -> None:
    """CuPy has none."""


def row_major_copy(x: Array) -> Array:
    with x.device:
        return x.copy()


def stream(x: Array) -> int | None:
    with x.device:
        return int(cupy.cuda.get_current_stream().ptr)
