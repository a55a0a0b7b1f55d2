"""The factors object."""

import functools
import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.linalg
from support import DTYPES, assert_close, kinds, random, regular

import getrf


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [5, 300])
def test_methods(kind, n, dtype):
    a, b = regular(n, n, dtype=dtype) / (2 * n**0.5), random(n, 3, dtype=dtype)
    c, d = random(2, n, dtype=dtype), random(2, 3, dtype=dtype)
    given_a, given_b = kind.array(a), kind.array(b)
    lu = getrf.LU(given_a)
    assert (lu.shape, lu.dtype) == ((n, n), given_a.dtype)
    for trans, matrix in enumerate([a, a.T, a.T.conj()]):
        assert_close(kind.values(lu.solve(given_b, trans)), np.linalg.solve(matrix, b))
    assert_close(kind.values(lu.inv()), np.linalg.inv(a))
    assert_close(kind.values(lu.det()), np.linalg.det(a))
    assert_close(kind.values(lu.slogdet().sign), np.linalg.slogdet(a).sign)
    assert_close(kind.values(lu.schur(given_b, c, d)), d - c @ np.linalg.solve(a, b))
    for norm in 1, np.inf:
        assert 0.99 < lu.rcond(norm) * np.linalg.cond(a, norm) < 3
    expected, factors = scipy.linalg.lu_factor(a), lu.factors()
    assert_close(kind.values(factors.lu), expected[0])
    assert np.array_equal(kind.values(factors.piv), expected[1]) and (kind.values(factors.row_scales) == 1).all()
    assert lu.reciprocal_pivot_growth() == pytest.approx(abs(a).max() / abs(np.triu(expected[0])).max(), rel=1e-3)
    assert np.array_equal(kind.values(given_a), a) and np.array_equal(kind.values(given_b), b)


@pytest.mark.parametrize(("n", "shape"), [(4, (4,)), (4, (2, 3, 4, 5)), (4, (4, 0)), (1, (1, 3)), (0, (0,))], ids=str)
def test_shapes(kind, n, shape):
    a, b = regular(n, n), random(*shape)
    x, forward, backward = getrf.LU(kind.array(a).T, refine=True).solve_with_bounds(b)
    assert_close(kind.values(x), np.linalg.solve(a.T, b))
    assert kind.values(forward).shape == kind.values(backward).shape == b.sum(-2 if b.ndim > 1 else 0).shape


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_a_real_matrix_solves_for_a_complex_b(kind, dtype):
    a, b = regular(5, 5, dtype=np.finfo(dtype).dtype), random(5, 2, dtype=dtype)
    assert_close(kind.values(getrf.LU(kind.array(a)).solve(kind.array(b), "C")), np.linalg.solve(a.T, b))


def test_equilibration_and_bounds(kind):
    scales = 2.0 ** np.arange(-40, 40, 2)
    a, exact = scales[:, None] * np.round(100 * regular(40, 40)), np.arange(40.0)
    lu = getrf.LU(kind.array(a), equilibrate=True, refine=True)
    x, forward, backward = (kind.values(part) for part in lu.solve_with_bounds(a @ exact))
    assert abs(x - exact).max() / 39 <= forward < 1e-12 and backward < 1e-15
    assert lu.rcond() > 1e-3 and getrf.LU(kind.array(a)).rcond() < 1e-20
    factors, piv, rows, columns = (kind.values(part) for part in lu.factors())
    assert_close(columns * scipy.linalg.lu_solve((factors, piv), rows * (a @ exact)), exact)


def test_lower_precision_gives_full_accuracy(kind):
    a, b = regular(300, 300), random(300)
    lu = getrf.LU(kind.array(a), lower_precision=True)
    assert_close(kind.values(lu.solve(b)), np.linalg.solve(a, b))
    assert lu.in_lower_precision and not getrf.LU(kind.array([[1e39]]), lower_precision=True).in_lower_precision


@pytest.mark.parametrize("overwrite", [False, True])
def test_the_object_outlives_its_matrix(kind, overwrite):
    a, b = regular(100, 100), random(100)
    given = kind.array(a.T.copy()).T
    lu = getrf.LU(given, overwrite_a=overwrite)
    assert np.array_equal(kind.values(given), a) == (not overwrite or kind.framework == "jax")
    del given
    gc.collect()
    others = [kind.array(0 * a) for _ in range(4)]
    with ThreadPoolExecutor(len(others)) as pool:
        for x in pool.map(lu.solve, [b] * 8):
            assert_close(kind.values(x), np.linalg.solve(a, b))


def test_a_read_only_matrix_is_not_overwritten():
    a = np.asfortranarray(regular(9, 9))
    a.flags.writeable = False
    getrf.LU(a, overwrite_a=True)
    assert np.array_equal(a, regular(9, 9))


def test_a_singular_matrix(kind):
    lu = getrf.LU(kind.array([[1, 2], [2, 4]]))
    assert lu.rcond() == 0 and lu.det() == 0
    for call in lu.inv, lambda: lu.solve([1, 1]):
        with pytest.raises(getrf.LinAlgError, match="pivot 2 of a"):
            call()


def test_errors_name_the_argument(kind):
    a = kind.array(np.eye(2))
    lu, single = getrf.LU(a), getrf.LU(kind.array(np.eye(2, dtype="float32")), refine=True)
    for error, message, call in [
        (getrf.LinAlgError, "a must be one square matrix", lambda: getrf.LU(a[None])),
        (ValueError, "ngpu must be", lambda: getrf.LU(a, ngpu=0)),
        (ValueError, r"b has shape \(3,\)", lambda: lu.solve([1, 2, 3])),
        (TypeError, "b is complex", lambda: lu.schur([[1j], [2]], a[:1], [[1]])),
        (TypeError, "b counts as double", lambda: single.solve_with_bounds([1e-50, 2e-50])),
        (ValueError, "refine=True", lambda: lu.solve_with_bounds([1, 2])),
        (ValueError, "norm must be", lambda: lu.rcond(2)),
        (ValueError, "b, c and d have shapes", lambda: lu.schur(a, a, a[:1])),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_progress():
    fractions = []
    with getrf.progress(fractions.append):
        getrf.LU(regular(1500, 1500))
    assert len(fractions) > 2 and fractions[-1] == 1
    with pytest.raises(ZeroDivisionError), getrf.progress(lambda fraction: 1 / 0):
        getrf.LU(regular(1500, 1500))


@pytest.mark.parametrize("kind", kinds("torch"))
def test_autograd(kind):
    torch = kind.module
    inputs = [kind.array(x).requires_grad_() for x in (regular(3, 3, dtype="complex128"), random(2, 3, 1))]
    for trans in "NTC":
        assert torch.autograd.gradcheck(
            lambda a, b, trans=trans: getrf.LU(a).solve(b, trans), inputs, check_forward_ad=True
        )
    assert torch.autograd.gradgradcheck(lambda a, b: getrf.LU(a).solve(b), inputs, fast_mode=True)
    assert torch.autograd.gradcheck(lambda a: getrf.LU(a).inv(), inputs[:1], check_forward_ad=True)
    with pytest.raises(NotImplementedError, match="LU.det has no gradient"):
        getrf.LU(inputs[0]).det()


@pytest.mark.filterwarnings("ignore:Dynamo")  # about its graph breaks
@pytest.mark.parametrize("kind", kinds("torch"))
@pytest.mark.parametrize("dtype", DTYPES)
def test_tangents(kind, dtype):
    torch, forward_ad = kind.module, kind.module.autograd.forward_ad
    with forward_ad.dual_level():
        a = forward_ad.make_dual(kind.array(regular(4, 4, dtype=dtype)).T, kind.array(random(4, 4, dtype=dtype)))
        b = forward_ad.make_dual(*kind.array(random(2, 4, 2, dtype=dtype)))
        constant, changed = a.detach(), a.clone()
        lu = getrf.LU(changed, refine=True, overwrite_a=True)
        for actual, expected in [
            *((lu.solve(b, trans), torch.linalg.solve(x, b)) for trans, x in enumerate([a, a.T, a.mH])),
            (lu.solve(b.detach()), torch.linalg.solve(a, b.detach())),
            (getrf.LU(constant).solve(b), torch.linalg.solve(constant, b)),
            (torch.compile(getrf.LU(constant).solve, backend="eager")(b), torch.linalg.solve(constant, b)),
            (lu.inv(), a.inverse()),
            (lu.det(), a.det()),
            *zip(lu.slogdet(), a.slogdet(), strict=True),
        ]:
            for parts in zip(forward_ad.unpack_dual(actual), forward_ad.unpack_dual(expected), strict=True):
                assert_close(*(kind.values(part.clone()) for part in parts))
        for call in lu.factors, lambda: lu.solve_with_bounds(constant), lambda: getrf.LU(constant).schur(a, a, a):
            with pytest.raises(NotImplementedError, match="has no derivative"):
                call()
        singular = forward_ad.make_dual(kind.array(np.eye(4, k=1)), kind.array(np.ones((4, 4))))
        lu = getrf.LU(singular)
        singular *= 2
        assert forward_ad.unpack_dual(lu.det()).tangent.item() == pytest.approx(-1)


def tracer(torch, name):
    if name == "jit":
        return lambda function, x: torch.jit.trace(lambda y: function(y), x, check_trace=False)
    return lambda function, x: torch.fx.experimental.proxy_tensor.make_fx(lambda y: function(y))(x)


@pytest.mark.filterwarnings("ignore")  # the tracer's, about constants
@pytest.mark.parametrize("kind", kinds("torch"))
@pytest.mark.parametrize("name", ["make_fx", "jit"])
def test_tracing(kind, name):
    trace, a, b = tracer(kind.module, name), kind.array([[1.0, 2], [4, 3]]), kind.array([1.0, 2])
    assert_close(kind.values(trace(getrf.LU(a).solve, 0 * b)(b)), [0.2, 0.4])
    scaled = regular(2, 2, dtype="complex128") * [[1e3, 1e9], [1e-6, 1]]
    lu = getrf.LU(kind.array(scaled), equilibrate=True)
    for trans in "NTC":
        traced = trace(functools.partial(lu.solve, trans=trans), 0 * b)
        np.testing.assert_allclose(kind.values(traced(b)), kind.values(lu.solve(b, trans)), rtol=1e-13)
    with pytest.raises(getrf.LinAlgError, match="pivot 1 of a"):
        trace(getrf.LU(0 * a).solve, b)
    refining, tracked = getrf.LU(a, refine=True), getrf.LU(a.clone().requires_grad_())
    for function in [
        lambda x: getrf.LU(x).det(),
        lambda x: lu.inv(),
        lambda x: lu.factors().lu,
        lambda x: lu.schur(x, x, x),
        refining.solve,
        refining.solve_with_bounds,
        tracked.solve,
    ]:
        with pytest.raises(TypeError, match="a trace cannot hold"):
            trace(function, a)


@pytest.mark.parametrize("kind", kinds("torch"))
def test_autograd_sees_what_the_object_does(kind):
    torch = kind.module
    weights = kind.array(regular(2, 2)).requires_grad_()
    with torch.no_grad():
        frozen = getrf.LU(weights)
    assert not frozen.solve([1, 2]).requires_grad and not frozen.inv().requires_grad
    for call in (frozen.solve, getrf.LU(weights).solve, lambda a: getrf.LU(a.diag()).inv()):
        with pytest.raises(TypeError, match="LU cannot work under torch.vmap"):
            torch.vmap(call)(weights.detach())
    a = kind.array(regular(2, 2)).T
    loss = (weights * a).sum()
    getrf.LU(a, overwrite_a=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_many_right_hand_sides_go_in_steps():
    a, b = regular(1500, 1500), random(1500, 3900)
    x = getrf.LU(a).solve(b)
    assert_close(a @ x[:, ::7], b[:, ::7])


@pytest.mark.parametrize("kind", kinds("jax"))
def test_jit_is_refused(kind):
    a = kind.array(np.eye(2))
    with pytest.raises(TypeError, match="LU cannot work under jit"):
        kind.module.jit(getrf.LU(a).solve)(a)
