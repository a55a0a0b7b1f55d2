"""The derivatives of det. Its gradient is the matrix of cofactors.

`xp` is a framework's namespace, and `ipiv` counts from 1. `determinants(lu, ipiv, task)` calls the library.
"""

import math
from collections.abc import Callable
from typing import Any

from ._common import Array
from ._linalg import inv, slogdet

CLOSED_FORM_ORDER = 3


def _is_complex(x: Array) -> bool:
    return "complex" in str(x.dtype)


def _total(exponents: Array) -> Array:
    return exponents.sum(-1, dtype=exponents.dtype)


def _power_of_two(xp: Any, exponents: Array, dtype: Any) -> Array:
    if xp.__name__ != "jax.numpy":
        return xp.exp2(xp.asarray(exponents, dtype=dtype))
    limits = xp.finfo(dtype)  # JAX's exp2 and ldexp need not be exact
    return ((exponents + limits.maxexp - 1).astype(f"int{limits.bits}") << limits.nmant).view(dtype)


def _scale(xp: Any, x: Array, exponents: Array) -> Array:
    """x 2^exponents, in two steps, since the power itself may be out of range."""
    dtype = x.real.dtype
    largest = -2 * round(math.log2(xp.finfo(dtype).tiny))
    exponents = xp.clip(exponents, -largest, largest)
    half = exponents >> 1
    return x * _power_of_two(xp, half, dtype) * _power_of_two(xp, exponents - half, dtype)


def _exponents(xp: Any, x: Array) -> Array:
    """Of the larger part, if x is complex: its modulus may overflow."""
    return xp.frexp(xp.maximum(abs(x.real), abs(x.imag)) if _is_complex(x) else x)[1] - 1


def _no_exchanges(xp: Any, x: Array) -> Array:
    """Pivots in the shape of x."""
    return xp.ones_like(x, dtype=xp.int32).cumsum(-1, dtype=xp.int32)


def closed_form_cofactors(xp: Any, a: Array) -> Array:
    """Up to CLOSED_FORM_ORDER."""
    if a.shape[-1] == 3:
        first, second = xp.roll(a, -1, -2), xp.roll(a, -2, -2)
        plain = xp.linalg.cross(first, second)
        # Two products may overflow although their difference does not.
        step = 4 / math.sqrt(xp.finfo(a.real.dtype).tiny)
        finite = xp.isfinite(plain)
        steps = xp.where(finite, xp.ones_like(a.real), step)  # XLA would multiply two constants first
        return xp.where(finite, plain, xp.linalg.cross(first / step, second / step)) * steps * steps
    if a.shape[-1] == 2:
        return xp.stack([a[..., 1, 1], -a[..., 1, 0], -a[..., 0, 1], a[..., 0, 0]], -1).reshape(a.shape)
    return a**0


def cofactors_from_inverse(xp: Any, mantissa: Array, exponent: Array, inverse: Array) -> tuple[Array, Array]:
    """det(A) inv(A)', and for each matrix whether that failed, because the inverse is not finite.

    Its derivative is of no use near a singular matrix, where it is a difference of huge terms.
    """
    scaled = mantissa[..., None, None] * inverse.mT
    return _scale(xp, scaled, exponent[..., None, None]), ~xp.isfinite(scaled.sum((-2, -1)))


def _largest(xp: Any, x: Array, exponents: Array, axis: int) -> Array:
    """Of the exponents of x's nonzero entries in each row or column. A line of zeros gets the least of the others."""
    none = 1 << 20
    found = xp.amax(xp.where(x == 0, -none, exponents), axis)
    least = xp.amin(xp.where(found == -none, none, found), -1)[..., None]
    return xp.where(least == none, 0, xp.maximum(found, least))


def _equilibration(xp: Any, a: Array) -> tuple[Array, Array]:
    """The exponents to take out of the rows, and then of the columns."""
    exponents = _exponents(xp, a)
    rows = _largest(xp, a, exponents, -1)
    return rows, _largest(xp, a, exponents - rows[..., None], -2)


def _identity_like(xp: Any, x: Array) -> Array:
    return xp.tril(xp.triu(xp.ones_like(x)))


def _block_triangle(xp: Any, first: Array, corner: Array, second: Array) -> Array:
    block_rows = [first, corner], [xp.zeros_like(corner.mT), second]
    return xp.concatenate([xp.concatenate(row, -1) for row in block_rows], -2)


def _triangular_adjugate(xp: Any, u: Array) -> tuple[Array, Array]:
    """As a matrix and an exponent. It joins all pairs of diagonal blocks at once, and never divides:

    adj([A B; 0 C]) = [det(C) adj(A), -adj(A) B adj(C); 0, det(A) adj(C)]
    """
    *batch, _, n = u.shape
    order = 1 << (n - 1).bit_length()
    u = _block_triangle(xp, u, xp.zeros_like(u[..., : order - n]), _identity_like(xp, u[..., : order - n, : order - n]))
    dets = u.diagonal(0, -2, -1)[..., None, None]
    adjugates, exponent = xp.ones_like(dets), 0
    while (size := adjugates.shape[-1]) < order:
        pairs = order // (2 * size)
        joined = xp.moveaxis(u.reshape(*batch, pairs, 2 * size, pairs, 2 * size).diagonal(0, -4, -2), -1, -3)
        (first, second), (det_first, det_second) = ((x[..., ::2, :, :], x[..., 1::2, :, :]) for x in (adjugates, dets))
        corners = -first @ joined[..., :size, size:] @ second
        adjugates, dets = _block_triangle(xp, det_second * first, corners, det_first * second), det_first * det_second
        excess = _exponents(xp, xp.amax(abs(adjugates), (-2, -1))[..., None, None] + abs(dets))
        adjugates, dets = _scale(xp, adjugates, -excess), _scale(xp, dets, -excess)
        exponent = exponent + _total(excess[..., 0, 0])
    return adjugates[..., 0, :n, :n], exponent


def cofactors_at_any_rank(xp: Any, lu: Array, ipiv: Array, invert: Callable[[Array], Array]) -> Array:
    """For A = P L U, adj(A) = det(P) adj(U) inv(P L). `invert` takes factors that have these pivots."""
    upper = xp.triu(lu)
    rows, columns = _equilibration(xp, upper)
    adjugate, exponent = _triangular_adjugate(xp, _scale(xp, upper, -rows[..., None] - columns[..., None, :]))
    # The rows keep their exponents apart until after the product, so that an entry that overflows spoils no other.
    apart = _largest(xp, adjugate, _exponents(xp, adjugate) - rows[..., None, :], -1)
    adjugate = _scale(xp, adjugate, -rows[..., None, :] - apart[..., None])
    adjugate = adjugate @ invert(xp.tril(lu, -1) + _identity_like(xp, lu))
    adjugate = xp.where((ipiv != _no_exchanges(xp, ipiv)).sum(-1)[..., None, None] % 2 == 1, -adjugate, adjugate)
    exponent = exponent + _total(rows + columns)
    return _scale(xp, adjugate, (exponent[..., None] + apart - columns)[..., None]).mT


def cofactors_from_svd(xp: Any, a: Array, constant: Array, determinants: Callable[..., Any]) -> Array:
    """For its derivatives, of which the first two are accurate at any rank. `constant` is `a` without derivatives.

    Once equilibrated, the constant is U S V*, and A is U (S + F) V*. F is zero, but carries the derivatives. Nothing is
    divided by the three least singular values: they stay in a Schur complement, whose cofactors have a closed form.
    """
    rows, columns = _equilibration(xp, constant)
    exponents = rows[..., None] + columns[..., None, :]
    u, s, vh = xp.linalg.svd(_scale(xp, xp.where(xp.isfinite(constant), constant, 0), -exponents))
    k = a.shape[-1] - CLOSED_FORM_ORDER
    leading = xp.clip(s[..., :k], float(xp.finfo(s.dtype).eps), None)
    # With its first k rows divided by their singular values, S + F is M.
    left, right = u.mT.conj() / xp.concatenate([leading, xp.ones_like(s[..., k:])], -1)[..., None], vh.mT.conj()
    diagonal = xp.concatenate([xp.ones_like(leading), s[..., k:]], -1)
    m = _identity_like(xp, constant) * diagonal[..., None] + left @ _scale(xp, a - constant, -exponents) @ right
    inverse = inv(m[..., :k, :k], check_singular=False)
    beside, below = inverse @ m[..., :k, k:], m[..., k:, :k] @ inverse
    schur = m[..., k:, k:] - m[..., k:, :k] @ beside
    of_schur = closed_form_cofactors(xp, schur)
    det_schur = (schur[..., :1, :] * of_schur[..., :1, :]).sum(-1)[..., None]
    adjugate = det_schur * (right[..., :k] @ inverse @ left[..., :k, :]) + (
        (right[..., k:] - right[..., :k] @ beside) @ of_schur.mT @ (left[..., k:, :] - below @ left[..., :k, :])
    )
    as_factors = _identity_like(xp, u.real[..., :k, :k]) * leading[..., None]
    mantissa, exponent = determinants(as_factors, _no_exchanges(xp, leading), "split_det")
    for sign, logarithm in slogdet(u @ vh), slogdet(m[..., :k, :k]):
        mantissa = mantissa * sign * xp.exp(logarithm)
    exponent = exponent + _total(rows + columns)
    return _scale(xp, mantissa[..., None, None] * adjugate.mT, exponent[..., None, None] - exponents)
