"""Products with band matrices, for derivatives. As in SciPy, A[i, j] is ab[..., ku + i - j, j].

`arange` is the framework's, on the arrays' device.
"""

from collections.abc import Callable, Iterator
from typing import Any

from ._common import Array


def _diagonals(arange: Callable[[int], Array], count: int, kl: int, x: Array, sign: int) -> Iterator[tuple[Array, ...]]:
    """Rows d of a band, the rows j + sign (d - ku) of X for each j, and which of those exist.

    They come in groups, so that gathering X's rows takes no more memory than the band or X does.
    """
    n, columns = x.shape[-2:]
    step = max(1, count // max(1, columns))
    for first in range(0, count, step):
        d = arange(count)[first : first + step, None]
        rows = arange(n)[None] + sign * (d - (count - 1 - kl))
        yield d, rows.clip(0, n - 1), (rows >= 0) & (rows < n)


def band_product(xp: Any, arange: Callable[[int], Array], ab: Array, kl: int, x: Array, transposed: bool) -> Array:
    """A X, or with the transpose of A."""

    def term(d: Array, rows: Array, exist: Array) -> Array:
        entries = ab[..., d[:, 0], :] if transposed else ab[..., d, rows]
        return (xp.where(exist, entries, 0)[..., None] * x[..., rows, :]).sum(-3)

    return sum(term(*group) for group in _diagonals(arange, ab.shape[-2], kl, x, 1 if transposed else -1))


def band_of_product(xp: Any, arange: Callable[[int], Array], left: Array, right: Array, kl: int, count: int) -> Array:
    """`count` diagonals of left @ right.mT."""
    parts = [
        xp.where(exist, (left[..., rows, :] * right[..., None, :, :]).sum(-1), 0)
        for _, rows, exist in _diagonals(arange, count, kl, left, 1)
    ]
    return xp.concatenate(parts, -2)
