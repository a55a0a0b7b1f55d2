"""solve_banded. Its derivatives and transforms are among those of test_torch and test_jax."""

import numpy as np
import pytest
from support import DTYPES, assert_close, kinds, random

import getrf

linalg = pytest.importorskip("scipy.linalg")
pytestmark = pytest.mark.parametrize("kind", kinds())


def band(kl, ku, n, *batch, dtype="float64"):
    """Well conditioned, and in need of row exchanges if it has diagonals on both sides."""
    ab = random(*batch, kl + ku + 1, n, dtype=dtype)
    if min(kl, ku) == 0 or n % 2:
        ab[..., ku, :] += 2 * (kl + ku + 1)
    else:
        ab[..., ku + 1, 0::2] += 2 * (kl + ku + 1)
        ab[..., ku - 1, 1::2] += 2 * (kl + ku + 1)
    return ab


def solved(kind, l_and_u, ab, b, **options):
    return kind.values(getrf.solve_banded(l_and_u, kind.array(ab), kind.array(b), **options))


@pytest.mark.parametrize("dtype", DTYPES)
def test_it_agrees_with_scipy(kind, dtype):
    for kl, ku, n in (2, 1, 30), (0, 3, 7), (90, 70, 400), (5, 6, 4):
        ab, b = band(kl, ku, n, dtype=dtype), random(n, dtype=dtype)
        assert_close(solved(kind, (kl, ku), ab, b), linalg.solve_banded((kl, ku), ab, b))


@pytest.mark.parametrize(("of_ab", "of_b"), [((3,), (3,)), ((), (2, 3)), ((2, 1), (3,)), ((3,), ()), ((0,), ())])
def test_stacks_broadcast(kind, of_ab, of_b):
    ab, b = band(2, 1, 6, *of_ab), random(*of_b, 6, 2)
    each = np.vectorize(lambda *x: linalg.solve_banded((2, 1), *x), otypes="d", signature="(d,n),(n,k)->(n,k)")
    assert_close(solved(kind, (2, 1), ab, b), each(ab, b))


def test_the_corners_do_not_count(kind):
    ab, b = band(1, 1, 4), random(4)
    expected = linalg.solve_banded((1, 1), ab, b)
    ab[0, 0] = ab[-1, -1] = np.nan
    assert_close(solved(kind, (1, 1), ab, b, check_finite=False), expected)
    with pytest.raises(ValueError, match="ab must not contain infs or NaNs"):
        solved(kind, (1, 1), ab, b, check_finite=True)


def test_a_singular_band_is_named_and_disturbs_no_other(kind):
    ab, b = band(1, 1, 4, 3), random(4)
    ab[1, :, 2] = 0
    with pytest.raises(getrf.LinAlgError, match=r"pivot 3 of a\[1\]"):
        solved(kind, (1, 1), ab, b)
    x = solved(kind, (1, 1), ab, b, check_singular=False)
    assert not np.isfinite(x[1]).all()
    assert_close(x[2], linalg.solve_banded((1, 1), ab[2], b))


def test_shapes_are_checked(kind):
    assert solved(kind, (1, 1), np.ones((3, 0)), np.ones(0)).shape == (0,)
    for l_and_u, shape in ((1, 1), (2, 4)), ((-1, 3), (3, 4)), ((0, 0), (4,)):
        with pytest.raises(ValueError, match=r"needs l \+ u \+ 1 rows"):
            solved(kind, l_and_u, np.ones(shape), np.ones(4))
    with pytest.raises(ValueError, match=r"b has shape \(3,\), which does not match the matrix's \(4, 4\)"):
        solved(kind, (1, 1), np.ones((3, 4)), np.ones(3))
