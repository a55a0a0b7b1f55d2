"""Every kind of array gets NumPy's and SciPy's results."""

import numpy as np
import pytest
import scipy.linalg
from support import DTYPES, assert_close, assert_each_close, random, regular

import getrf


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5, 5), (3, 40, 40), (300, 300)], ids=str)
def test_results_are_numpys(kind, shape, dtype):
    a, b = regular(*shape, dtype=dtype), random(*shape[:-1], 3, dtype=dtype)
    given_a, given_b = kind.array(a), kind.array(b)
    assert_close(kind.values(getrf.solve(given_a, given_b)), np.linalg.solve(a, b))
    assert_close(kind.values(getrf.inv(given_a)), np.linalg.inv(a))
    result, expected = getrf.slogdet(given_a), np.linalg.slogdet(a)
    assert_close(kind.values(result.sign), expected.sign)
    assert_close(kind.values(result.logabsdet), expected.logabsdet)
    scaled = a / (2 * shape[-1] ** 0.5)
    assert_close(kind.values(getrf.det(kind.array(scaled))), np.linalg.det(scaled))
    assert np.array_equal(kind.values(given_a), a) and np.array_equal(kind.values(given_b), b)


@pytest.mark.parametrize(
    ("a_shape", "b_shape"),
    [
        ((1, 1), (1,)),
        ((4, 4), (4,)),
        ((2, 2, 2), (2, 2)),
        ((2, 2, 2), (2,)),
        ((4, 4), (3, 2, 4, 5)),
        ((1, 4, 4), (3, 4, 1)),
        ((3, 1, 4, 4), (2, 4, 5)),
        ((2, 4, 4), (3, 1, 4, 5)),
        ((270, 270), (3, 270, 2)),
        ((2, 270, 270), (270,)),
        ((2, 1000, 1000), (1000, 2)),
        ((65537, 3, 3), (3,)),
        ((3, 3), (3, 524281)),
        ((0, 0), (0,)),
        ((2, 0, 0), (0, 3)),
        ((0, 4, 4), (4, 2)),
        ((4, 4), (0, 4, 2)),
        ((4, 4), (4, 0)),
    ],
    ids=str,
)
def test_shapes_broadcast(kind, a_shape, b_shape):
    a, b = regular(*a_shape), random(*b_shape)
    expected = np.linalg.solve(a, b)
    assert_close(kind.values(getrf.solve(kind.array(a), kind.array(b))), expected)
    assert_close(kind.values(getrf.lu_solve(getrf.lu_factor(kind.array(a)), kind.array(b))), expected)


def test_members_that_share_a_matrix_become_its_columns():
    a, b = regular(2, 1, 3, 5, 5), random(4, 2, 7, 3, 5, 2)
    shapes = []

    def solve(matrices, pivots, columns):
        shapes.extend([matrices.shape, pivots.shape, columns.shape])
        return np.linalg.solve(matrices, columns)

    assert_close(getrf._common.solve_folded(np, solve, a, a[..., 0], b), np.linalg.solve(a, b))
    assert shapes == [(2, 3, 5, 5), (2, 3, 5), (2, 3, 5, 56)]


def test_a_singular_matrix_that_is_broadcast_is_named(kind):
    a = regular(2, 1, 3, 5, 5)
    a[1, 0, 2] = 0
    with pytest.raises(getrf.LinAlgError, match=r"pivot 1 of a\[1, 0, 2\]"):
        getrf.solve(kind.array(a), kind.array(random(4, 2, 7, 3, 5, 2)))


@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3)], ids=str)
def test_empty_matrices(kind, shape):
    a = np.empty(shape)
    assert_close(kind.values(getrf.inv(kind.array(a))), a)
    assert_close(kind.values(getrf.det(kind.array(a))), np.linalg.det(a))
    assert_close(kind.values(getrf.slogdet(kind.array(a))[1]), np.linalg.slogdet(a)[1])


@pytest.mark.parametrize(
    ("a_type", "b_type"),
    [
        ("int32", "int8"),
        ("bool", "float32"),
        ("float32", "float64"),
        ("float64", "complex64"),
        ("complex64", "float32"),
    ],
)
def test_result_types(kind, a_type, b_type):
    a, b = np.array([[1, 0], [1, 1]], a_type), np.array([3, 2], b_type)
    assert_close(kind.values(getrf.solve(kind.array(a), kind.array(b))), np.linalg.solve(a, b))


def test_lists_and_numpy_arrays_follow_the_other_operand(kind):
    a = np.array([[1.0, 2], [4, 3]])
    assert_close(kind.values(getrf.solve(kind.array(a), [5, 10])), [1.0, 2])
    assert_close(kind.values(getrf.solve(a.astype(">f8")[::-1], kind.array([10.0, 5]))), [1.0, 2])


def test_views(kind):
    whole = random(4, 12, 18) + 9 * np.eye(12, 18)
    for view in (lambda x: x[1, :6, :6].T, lambda x: x[::2, ::2, :12:2], lambda x: x[:, None, 3:9, 3:9]):
        assert_close(kind.values(getrf.inv(view(kind.array(whole)))), np.linalg.inv(view(whole)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [3, 37])
def test_stacks_with_any_strides(kind, n, dtype):
    def view(x):
        """With more axes than one launch copies. PyTorch has no negative strides."""
        x = x.swapaxes(0, 4).swapaxes(1, 3)
        return x if kind.framework == "torch" else x[::-1, ..., ::-1, :]

    a, b = regular(2, 3, 2, 2, 2, n, n, dtype=dtype), random(2, 3, 2, 2, 2, n, n + 2, dtype=dtype)
    given_a, given_b = view(kind.array(a)), view(kind.array(b))
    expected = np.linalg.solve(view(a), view(b))
    assert_close(kind.values(getrf.solve(given_a, given_b)), expected)
    assert_close(kind.values(getrf.lu_solve(getrf.lu_factor(given_a), given_b)), expected)
    vector = (0, 0, 0, 0, 0, slice(None), 1)
    assert_close(kind.values(getrf.solve(given_a, given_b[vector])), np.linalg.solve(view(a), view(b)[vector]))


@pytest.mark.parametrize("n", [2, 300])
def test_singular_matrices(kind, n):
    identity = np.eye(n)
    stack = kind.array([identity, identity, np.diag(np.arange(n) != 1)])
    with pytest.raises(np.linalg.LinAlgError, match=r"Singular matrix: pivot 2 of a\[2\]"):
        getrf.solve(stack, np.ones((5, 1, n, 1)))
    for call in getrf.inv, lambda a: getrf.solve(a, a):
        with pytest.raises(getrf.LinAlgError, match="Singular matrix: pivot 2 of a "):
            call(stack[2])
    x = kind.values(getrf.solve(stack, np.ones(n), check_singular=False))
    assert (x[:2] == 1).all() and not np.isfinite(x[2]).all()
    assert kind.values(getrf.det(stack)).tolist() == [1, 1, 0]
    assert [kind.values(part).tolist() for part in getrf.slogdet(stack)] == [[1, 1, 0], [0, 0, -np.inf]]
    with pytest.warns(scipy.linalg.LinAlgWarning, match=r"pivot 2 of a\[2\]"):
        getrf.lu_factor(stack, check_finite=True)


def test_determinants_do_not_overflow_on_the_way(kind):
    assert_close(kind.values(getrf.det(kind.array(np.diag([1e200, -1e200, 1e-300])))), -1e100, 2000)
    sign, logarithm = getrf.slogdet(kind.array(np.diag([1e300j] * 5)))
    assert_close(kind.values(sign), 1j)
    assert_close(kind.values(logarithm), 1500 * np.log(10))


def test_a_determinant_of_small_integers_is_exact(kind):
    a = kind.array(np.diag(np.float32([2, 3, 4, 5])))
    assert kind.values(getrf.det(a)) == kind.values(getrf.LU(a).det()) == 120


def test_an_infinite_determinant_has_a_sign(kind):
    a = kind.array(np.diag([2, -np.inf]))
    assert [kind.values(x) for x in (getrf.det(a), *getrf.slogdet(a))] == [-np.inf, -1, np.inf]


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_entries_near_the_ends_of_the_range(kind, dtype):
    limits = np.finfo(dtype)
    huge, tiny = 0.875 * float(limits.max), float(limits.tiny)
    diagonals = [
        [huge + huge * 1j, 0.25],
        [huge + huge * 1j, 1],
        [3 * tiny + 4j * tiny, huge],
        [huge, 4],
        [huge * 1j, -huge],
        [tiny * 1j, tiny],
        [0, huge + huge * 1j],
    ]
    if kind.framework != "jax":  # XLA flushes subnormal numbers to zero
        diagonals += [[(3 + 4j) * tiny / 1024, 1], [huge, (3 + 4j) * tiny / 1024]]
    stack = np.array([np.diag(diagonal) for diagonal in diagonals], dtype)
    with np.errstate(all="ignore"):
        exact = np.array(diagonals, dtype).astype(np.clongdouble).prod(-1)
        expected, logarithms = exact.astype(dtype), np.log(abs(exact))
    assert_each_close(kind.values(getrf.det(kind.array(stack))), expected)
    sign, logarithm = getrf.slogdet(kind.array(stack))
    assert_each_close(kind.values(sign), exact / np.where(exact == 0, 1, abs(exact)))
    np.testing.assert_allclose(kind.values(logarithm), logarithms, rtol=0, atol=2 * limits.maxexp * limits.eps)
    for member, value in zip(stack, expected, strict=True):
        assert_each_close(kind.values(getrf.LU(kind.array(member)).det()), value, 2000)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_long_product_leaves_the_range_and_returns(kind, dtype):
    a = np.diag([1.875 * 2.0**40] * 150 + [2.0**-41] * 150).astype(dtype)
    assert_close(kind.values(getrf.det(kind.array(a))), np.array(0.9375**150, dtype), len(a))


@pytest.mark.parametrize("n", [32, 33, 70])
def test_each_member_of_a_stack_has_its_own_determinant(kind, n):
    """From order 33 on a GPU gives each member a warp."""
    stack = random(131, n, n, dtype="complex128")
    stack[5, :, -1] = 0
    np.testing.assert_allclose(kind.values(getrf.det(kind.array(stack))), np.linalg.det(stack), rtol=1e-9)
    for part, expected in zip(getrf.slogdet(kind.array(stack.real)), np.linalg.slogdet(stack.real), strict=True):
        np.testing.assert_allclose(kind.values(part), expected, rtol=1e-9)


def test_a_small_imaginary_part_survives(kind):
    a = np.diag(np.complex64([1 + 1e-30j] + [1] * 99))
    assert_each_close(kind.values(getrf.det(kind.array(a))), 1 + 1e-30j)


def test_nan_reaches_only_its_own_member(kind):
    stack = kind.array([[[1, np.nan], [2, 3]], [[1, 2], [4, 3]]])
    x, determinants = kind.values(getrf.solve(stack, [5, 10])), kind.values(getrf.det(stack))
    assert np.isnan(x[0]).all() and np.isnan(determinants[0])
    assert_close(x[1], [1.0, 2])


@pytest.mark.parametrize("shape", [(6, 6), (9, 4), (4, 9), (400, 270), (3, 5, 4)], ids=str)
def test_factors_are_scipys(kind, shape):
    a = regular(*shape, dtype="complex128")
    lu, piv = (kind.values(part) for part in getrf.lu_factor(kind.array(a)))
    for index in np.ndindex(shape[:-2]):
        expected = scipy.linalg.lu_factor(a[index])
        assert_close(lu[index], expected[0])
        assert piv.dtype == expected[1].dtype and np.array_equal(piv[index], expected[1])


@pytest.mark.parametrize("trans", [0, 1, 2])
@pytest.mark.parametrize("n", [3, 40, 270])
def test_lu_solve_takes_scipys_factors(kind, n, trans):
    lu, piv = scipy.linalg.lu_factor(regular(n, n, dtype="complex128"))
    b = random(n, 37, dtype="complex128")
    x = getrf.lu_solve((kind.array(np.ascontiguousarray(lu)), kind.array(piv.astype(int))), kind.array(b), trans)
    assert_close(kind.values(x), scipy.linalg.lu_solve((lu, piv), b, trans))


def test_bad_pivots_give_an_error_or_nan(kind):
    factors, b = (kind.array(np.eye(2)), kind.array([1, 2])), kind.array([1.0, 2])
    with pytest.raises(ValueError, match="piv has an entry outside 0 to 1"):
        getrf.lu_solve(factors, b, check_finite=True if kind.device == "cuda" else None)
    if kind.device == "cuda":
        assert np.isnan(kind.values(getrf.lu_solve(factors, b))).all()
    elif kind.framework == "torch":
        with pytest.raises(ValueError, match="piv has an entry outside 0 to 1"):
            getrf.lu_solve((factors[0], factors[1].int()), kind.array(np.ones((2, 0))))


def test_errors_name_the_argument(kind):
    a, pivots = kind.array(np.eye(2)), kind.array([0, 1])
    for error, message, call in [
        (getrf.LinAlgError, r"a must be a square .* \(2,\)", lambda: getrf.det(a[0])),
        (getrf.LinAlgError, r"a must be a square .* \(1, 2\)", lambda: getrf.solve(a[:1], [1])),
        (ValueError, r"b has shape \(3,\)", lambda: getrf.solve(a, [1, 2, 3])),
        (ValueError, r"b has shape \(\)", lambda: getrf.solve(a, 1)),
        (
            ValueError,
            r"b has shape \(4, 2, 1\)",
            lambda: getrf.solve(kind.array(np.ones((3, 2, 2))), np.ones((4, 2, 1))),
        ),
        (ValueError, r"pass b\[..., None\]", lambda: getrf.solve(kind.array(np.ones((3, 2, 2))), np.ones((3, 2)))),
        (ValueError, "b cannot be taken as an array", lambda: getrf.solve(a, [[1], [2, 3]])),
        (TypeError, "b has type str", lambda: getrf.solve(a, ["1", "2"])),
        (TypeError, "b has type object", lambda: getrf.solve(a, None)),
        (TypeError, "a has type float16", lambda: getrf.inv(kind.array(np.eye(2, dtype="float16")))),
        (ValueError, "a must be a matrix", lambda: getrf.lu_factor(a[0])),
        (ValueError, "a must not contain", lambda: getrf.lu_factor(a + np.inf, check_finite=True)),
        (ValueError, "b must not contain", lambda: getrf.lu_solve((a, pivots), [1, np.nan], check_finite=True)),
        (ValueError, "trans must be", lambda: getrf.lu_solve((a, pivots), a, trans=3)),
        (ValueError, "piv must hold integers", lambda: getrf.lu_solve((a, a[0]), a)),
        (TypeError, "lu_and_piv must be the pair", lambda: getrf.lu_solve(a, a)),
    ]:
        with pytest.raises(error, match=message):
            call()
