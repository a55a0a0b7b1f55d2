"""The derivatives of det, at the ends of the range and at every rank."""

import itertools

import numpy as np
import pytest
from support import DTYPES, assert_close, assert_each_close, kinds, random, regular

import getrf

pytestmark = pytest.mark.parametrize("kind", kinds("torch", "jax"))


def derivative(kind, a, *directions):
    """The gradient of det's derivative in these directions, without conjugation."""
    a, *directions = (kind.array(x) for x in (a, *directions))

    def gradient(f):
        if kind.framework == "jax":
            return kind.module.grad(lambda x: f(x).sum().real)
        return lambda x: kind.module.autograd.grad(f(x).sum().real, x, create_graph=True)[0].conj()

    function = gradient(getrf.det)
    for direction in directions:
        function = gradient(lambda x, inner=function, direction=direction: inner(x) * direction)
    return kind.values(function(a if kind.framework == "jax" else a.requires_grad_()))


def by_minors(a, *directions):
    """The same for one matrix, from the determinant's linearity in each row."""
    n, total = len(a), np.zeros(a.shape, complex)
    for *rows, i in itertools.permutations(range(n), len(directions) + 1):
        replaced = np.tile(a.astype(complex), (n, 1, 1))
        for row, direction in zip(rows, directions, strict=True):
            replaced[:, row] = direction[row]
        replaced[:, i] = np.eye(n)
        total[i] += np.linalg.det(replaced)
    return (total if a.dtype.kind == "c" else total.real).astype(a.dtype)


@pytest.mark.parametrize(
    ("a", "expected"),
    [
        ([[1.0, 2], [2, 4]], [[4.0, -2], [-2, 1]]),
        ([[0.0, 1, 0], [0, 0, 1], [0, 0, 0]], [[0.0, 0, 0], [0, 0, 0], [1, 0, 0]]),
        (np.diag([1e20, 1, 0]), np.diag([0, 0, 1e20])),
        ([[0.0]], [[1.0]]),
        (np.eye(14, k=1), -np.eye(14, k=-13)),
        (np.float32([[0, 1e-10], [0, 0]]), np.float32([[0, 0], [-1e-10, 0]])),
    ],
)
def test_the_gradient_of_a_zero_determinant(kind, a, expected):
    assert_close(derivative(kind, a), expected)


@pytest.mark.parametrize(("dtype", "size"), [("float32", 2.0**65), ("float64", 2.0**513)])
def test_a_cofactor_whose_products_overflow(kind, dtype, size):
    a = np.array([[size, size, 0], [size, 1.125 * size, 0], [0, 0, 2.0**-40]], dtype)
    assert derivative(kind, a)[2, 2] == size / 8 * size


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("n", [2, 5])
def test_gradients_of_diagonal_matrices_at_the_ends_of_the_range(kind, n, dtype):
    large = 1e25 if dtype == "float32" else 1e200
    pairs = [(large, 0), (0, 1 / large), (large, 1 / large), (large, large), (1 / large, 1 / large)]
    diagonals = np.array([[*pair, 1, 1, last][:n] for pair in pairs for last in (0, 1)], np.longdouble)
    with np.errstate(over="ignore"):
        expected = np.array([np.diag([np.delete(d, i).prod() for i in range(n)]) for d in diagonals]).astype(dtype)
    assert_each_close(derivative(kind, np.array([np.diag(d) for d in diagonals], dtype)), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_gradient_with_many_zero_or_small_pivots(kind, dtype):
    n = 100
    i, j = np.indices((n, n))
    pivots = np.array([0, 2.0**-11, 0.125, 1])[:, None, None]
    expected = np.tril((-1.0) ** (i + j) * pivots ** (n - 1 - abs(i - j)))
    assert_close(derivative(kind, (np.eye(n, k=1) + pivots * np.eye(n)).astype(dtype)), expected.astype(dtype), 200)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_gradient_of_a_singular_triangle_that_is_ill_conditioned_besides(kind, dtype):
    a = np.triu(random(60, 60, dtype=dtype), 1)
    corner = -np.prod(a.diagonal(1), dtype=float)
    assert_each_close(derivative(kind, a), corner * np.eye(60, k=-59))


@pytest.mark.parametrize("change", [0, 1e-12])
def test_the_hessian_at_a_nearly_singular_matrix(kind, change):
    a = np.arange(1, 10).reshape(3, 3) / 10 + np.diag([0, 0, change])
    units = np.eye(9).reshape(9, 3, 3)
    assert_close(derivative(kind, np.tile(a, (9, 1, 1)), units), [by_minors(a, unit) for unit in units], 4)


@pytest.mark.parametrize(("order", "dtype"), [(1, "complex64"), (2, "float32"), (2, "complex128"), (3, "float64")])
def test_derivatives_at_every_rank(kind, order, dtype):
    n = 6
    left, right, *directions = (random(n, n, dtype=dtype, seed=seed) for seed in range(order + 1))
    exact = [np.round(2 * left[:, :rank]) @ np.round(2 * right[:rank]) / 4 for rank in range(n + 1)]
    near = [x + 1000 * np.finfo(dtype).eps * left for x in exact]
    stack = np.array([*exact, *near, np.eye(n), np.eye(n, k=1), np.eye(n, k=2)], dtype)
    for actual, a in zip(derivative(kind, stack, *directions), stack, strict=True):
        size = np.prod(np.linalg.svd(a)[1][: n - order - 1]) * max(1, np.linalg.norm(a, 2))
        tolerance = 100 * np.finfo(dtype).eps * max(1, size)
        np.testing.assert_allclose(actual, by_minors(a, *directions), rtol=0, atol=tolerance)


@pytest.mark.parametrize("axis", [0, 1])
def test_the_hessian_of_a_badly_scaled_matrix(kind, axis):
    a, direction = regular(5, 5), random(5, 5)
    scales = np.expand_dims(2.0 ** np.array([200, -200, 100, 0, -100]), axis)
    assert_close(derivative(kind, a * scales, direction * scales) * scales, by_minors(a, direction))


def test_nan_reaches_only_its_own_derivatives(kind):
    stack, direction = regular(2, 5, 5), random(5, 5)
    stack[0, 1, 2] = np.nan
    for directions in [], [direction]:
        result = derivative(kind, stack, *directions)
        assert np.isnan(result[0]).any()
        assert_close(result[1], by_minors(stack[1], *directions))
