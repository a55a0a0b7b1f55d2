"""The functions that have namesakes in numpy.linalg and scipy.linalg."""

import operator
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from . import _numpy
from ._common import Array, first_singular, singular_error
from ._operands import (
    Framework,
    as_arrays,
    as_columns,
    check_square,
    in_one_precision,
    on_device_of,
    prepare,
    short_way,
)

Host: TypeAlias = NDArray[Any] | Sequence[Any]
Tensor = TypeVar("Tensor")


class SlogdetResult(NamedTuple):
    """det(a) = sign * exp(logabsdet)."""

    sign: Array
    logabsdet: Array


@overload
def solve(a: Host, b: Host, *, check_singular: bool = True) -> NDArray[Any]: ...
@overload
def solve(a: Any, b: Any, *, check_singular: bool = True) -> Array: ...
def solve(a: Any, b: Any, *, check_singular: bool = True) -> Array:
    """Solves a @ x = b, as numpy.linalg.solve does.

    Args:
        a: A matrix, or a stack of them, of shape (..., n, n).
        b: One vector of shape (n,), or matrices of shape (..., n, k). The stacks of a and b are broadcast.
        check_singular: Whether to raise LinAlgError if a matrix is exactly singular, which on a GPU waits for the
            result. Without the check, that matrix's solution has infinities or NaNs. There is no check under jax.jit
            or in a CUDA graph.
    """
    if (way := short_way(a)) and b is not None and (x := way.solve(a, b, bool(check_singular))) is not None:
        return x
    framework, (matrices, sides) = prepare({"a": a, "b": b})
    check_square(matrices, "a")
    columns = as_columns(framework, matrices.shape, "a", sides)
    x = framework.solve(matrices, columns, bool(check_singular))
    x = x.squeeze(-1) if sides.ndim == 1 < columns.ndim else x
    return _numpy.wrap(x, b) if framework is _numpy else x


@overload
def inv(a: Host, *, check_singular: bool = True) -> NDArray[Any]: ...
@overload
def inv(a: Tensor, *, check_singular: bool = True) -> Tensor: ...
def inv(a: Any, *, check_singular: bool = True) -> Array:
    """Inverts each matrix of a, of shape (..., n, n), as numpy.linalg.inv does. check_singular is as for solve."""
    if (way := short_way(a)) and (x := way.solve(a, None, bool(check_singular))) is not None:
        return x
    framework, (matrices,) = prepare({"a": a})
    check_square(matrices, "a")
    x = framework.solve(matrices, None, bool(check_singular))
    return _numpy.wrap(x, a) if framework is _numpy else x


def det(a: Any) -> Array:
    """The determinant of each matrix of a, of shape (..., n, n), as numpy.linalg.det gives it."""
    if (way := short_way(a)) and (parts := way.determinants(a, "det")):
        return parts[0]
    framework, (matrices,) = prepare({"a": a})
    check_square(matrices, "a")
    return framework.det(matrices)


def slogdet(a: Any) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its magnitude, as numpy.linalg.slogdet gives them.

    Neither overflows. A singular matrix gives 0 and -inf.
    """
    if (way := short_way(a)) and (parts := way.determinants(a, "slogdet")):
        return SlogdetResult(*parts)
    framework, (matrices,) = prepare({"a": a})
    check_square(matrices, "a")
    return SlogdetResult(*framework.slogdet(matrices))


def _check_finite(framework: Framework, x: Array, name: str, wanted: bool | None) -> None:
    if wanted or (wanted is None and framework.is_at_hand(x)):
        values = x.detach() if framework.xp.__name__ == "torch" else x  # or autograd would save them
        is_finite = framework.xp.isfinite(values).all()
        if (wanted or framework.is_at_hand(is_finite)) and not is_finite:  # jax.jit traces work on constants too
            raise ValueError(f"{name} must not contain infs or NaNs")


@overload
def lu_factor(
    a: Host, overwrite_a: bool = False, check_finite: bool | None = None
) -> tuple[NDArray[Any], NDArray[np.int32]]: ...
@overload
def lu_factor(a: Tensor, overwrite_a: bool = False, check_finite: bool | None = None) -> tuple[Tensor, Tensor]: ...
def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool | None = None) -> tuple[Array, Array]:
    """Factors each matrix as P A = L U, as scipy.linalg.lu_factor does.

    Args:
        a: A matrix, or a stack of them, of shape (..., m, n).
        overwrite_a: Allows the factors to take a's memory. They do in a writable NumPy or CuPy array whose matrices
            are in Fortran order.
        check_finite: Whether to raise ValueError for an inf or a NaN. None checks arrays on the CPU only, since the
            check waits for a GPU.

    Returns:
        lu: U on and above the diagonal, and below it L without its unit diagonal.
        piv: Row i was exchanged with row piv[i], counting from 0.

    A singular matrix gives a warning if it is on the CPU or check_finite is True.
    """
    if not (overwrite_a or check_finite) and (way := short_way(a)) and (pair := way.lu_factor(a)):
        return pair
    framework, (matrices,) = prepare({"a": a})
    if matrices.ndim < 2:
        raise ValueError(f"a must be a matrix or a stack of them, but has shape {tuple(matrices.shape)}")
    with on_device_of(framework, matrices):
        _check_finite(framework, matrices, "a", check_finite)
        lu, piv, info = framework.lu_factor(matrices, overwrite_a)
        if (check_finite or framework.is_at_hand(info)) and (singular := first_singular(info)):
            category = getattr(sys.modules.get("scipy.linalg"), "LinAlgWarning", RuntimeWarning)
            warnings.warn(str(singular_error(info.shape, *singular)), category, stacklevel=2)
        return lu, piv


def trans_letter(trans: int | str) -> str:
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1 or 2, or 'N', 'T' or 'C', not {trans!r}")
    return trans if isinstance(trans, str) else "NTC"[int(trans)]


def lu_solve(
    lu_and_piv: tuple[Any, Any],
    b: Any,
    trans: int | str = 0,
    overwrite_b: bool = False,
    check_finite: bool | None = None,
) -> Array:
    """Solves with the result of lu_factor, ours or SciPy's, as scipy.linalg.lu_solve does.

    Args:
        lu_and_piv: The factors, of shape (..., n, n), and their pivots, which count from 0.
        b: As for solve.
        trans: 0 or "N" solves with A, 1 or "T" with its transpose, and 2 or "C" with its conjugate transpose.
        overwrite_b: Allows the solution to take b's memory, as overwrite_a does for lu_factor.
        check_finite: As for lu_factor, about b.

    A pivot outside 0 to n - 1 raises ValueError if it is on the CPU or check_finite is True, and else gives NaNs.
    """
    if not isinstance(lu_and_piv, (tuple, list)) or len(lu_and_piv) != 2:
        raise TypeError("lu_and_piv must be the pair that lu_factor returns")
    letter = trans_letter(trans)
    lu, piv = lu_and_piv
    way = None if overwrite_b or check_finite or b is None else short_way(lu)
    if way and (x := way.lu_solve(lu, piv, b, letter)) is not None:
        return x
    framework, arrays = as_arrays({"lu": lu, "piv": piv, "b": b})
    piv = arrays.pop("piv")
    lu, sides = in_one_precision(framework, arrays)
    check_square(lu, "lu")
    integers = framework.dtype_name(piv)
    if piv.shape != lu.shape[:-1] or not integers.startswith(("int", "uint")):
        raise ValueError(f"piv must hold integers and have shape {tuple(lu.shape[:-1])}")
    columns = as_columns(framework, lu.shape, "lu", sides)
    with on_device_of(framework, lu):
        _check_finite(framework, sides, "b", check_finite)
        if check_finite or framework.is_at_hand(piv) or integers != "int32":
            is_bad = (piv < 0) | (piv >= lu.shape[-1])
            if (check_finite or framework.is_at_hand(is_bad)) and is_bad.any():
                raise ValueError(f"piv has an entry outside 0 to {lu.shape[-1] - 1}; pivots count from 0")
            if integers != "int32":  # in which a bad pivot could become a good one
                piv = framework.xp.where(is_bad, -1, framework.astype(piv, "int32"))
        x = framework.lu_solve(lu, piv, columns, letter, overwrite_b)
    return x.squeeze(-1) if sides.ndim == 1 < columns.ndim else x


def solve_banded(
    l_and_u: tuple[int, int],
    ab: Any,
    b: Any,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool | None = None,
    *,
    check_singular: bool = True,
) -> Array:
    """Solves a @ x = b for a band matrix a, as scipy.linalg.solve_banded does.

    Args:
        l_and_u: The numbers of diagonals below and above the main one.
        ab: The band, or a stack of them, of shape (..., l + u + 1, n), with a[i, j] in ab[..., u + i - j, j].
        b: As for solve.
        overwrite_ab: Has no effect, and nor has overwrite_b.
        check_finite: As for lu_factor, about ab and b.
        check_singular: As for solve.
    """
    kl, ku = (operator.index(count) for count in l_and_u)
    framework, (band, sides) = prepare({"ab": ab, "b": b})
    if min(kl, ku) < 0 or band.ndim < 2 or band.shape[-2] != kl + ku + 1:
        raise ValueError(f"ab has shape {tuple(band.shape)}, but needs l + u + 1 rows, with (l, u) = {(kl, ku)} >= 0")
    columns = as_columns(framework, (*band.shape[:-2], band.shape[-1], band.shape[-1]), "the matrix", sides)
    with on_device_of(framework, band):
        _check_finite(framework, band, "ab", check_finite)
        _check_finite(framework, sides, "b", check_finite)
        x = framework.solve_banded(band, kl, columns, check_singular)
    return x.squeeze(-1) if sides.ndim == 1 < columns.ndim else x
