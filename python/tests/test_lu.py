"""The factors object."""

import copy
import gc
import multiprocessing
import pickle
import pickletools
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from support import DTYPES, assert_close, random, regular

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


def test_many_right_hand_sides_go_in_steps():
    a, b = regular(1500, 1500), random(1500, 3900)
    x = getrf.LU(a).solve(b)
    assert_close(a @ x[:, ::7], b[:, ::7])


OPTIONS = [{}, {"equilibrate": True}, {"equilibrate": True, "refine": True}, {"lower_precision": True}]


def graded(n, dtype="float64"):
    return regular(n, n, dtype=dtype) * (2.0 ** (np.arange(n)[:, None] % 9)).astype(dtype)


@pytest.mark.parametrize("options", [*OPTIONS, {"overwrite_a": True}], ids=str)
def test_refill(kind, options):
    b, lu = random(30), getrf.LU(kind.array(np.eye(30)).T, **options)
    for seed, view in enumerate([lambda x: x[:30], lambda x: x[:30].T, lambda x: x[::2]]):
        a = np.repeat(regular(30, 30, seed=seed), 2, 0) if seed == 2 else regular(30, 30, seed=seed)
        given = kind.array(a)
        lu.refill(view(given))
        assert_close(kind.values(lu.solve(b)), np.linalg.solve(view(a), b))
        assert np.array_equal(kind.values(given), a)
    with pytest.raises(ValueError, match=r"a has shape \(2, 2\)"):
        lu.refill(np.eye(2))
    assert_close(kind.values(lu.solve(b)), np.linalg.solve(view(a), b))


@pytest.mark.parametrize("transposed", [False, True])
def test_refill_from_the_overwritten_matrix(transposed):
    a, b, memory = regular(30, 30), random(30), np.eye(30, order="F")
    lu = getrf.LU(memory, overwrite_a=True)
    memory[:] = a
    lu.refill(memory.T if transposed else memory)
    assert_close(lu.solve(b), np.linalg.solve(a.T if transposed else a, b))


def test_an_object_that_is_being_refilled_refuses_other_calls():
    lu = getrf.LU(np.eye(30))
    with getrf.progress(lambda fraction: lu.rcond()), pytest.raises(RuntimeError, match="refilled and used"):
        lu.refill(regular(30, 30))
    lu.refill(2 * np.eye(30))
    assert lu.solve(np.ones(30))[0] == 0.5


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize(("n", "dtype"), [(0, "float32"), (20, "float32"), (20, "complex128")])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_copy_answers_as_the_original_did(kind, options, n, dtype, duplicate):
    def answers(lu):
        figures = [lu.in_lower_precision, lu.rcond(1), lu.rcond(np.inf), lu.reciprocal_pivot_growth()]
        return [*figures, kind.values(lu.solve(b, "C")), *map(kind.values, [*lu.slogdet(), *lu.factors()])]

    original, b = getrf.LU(kind.array(graded(n, dtype)), **options), random(n, 2, dtype=dtype)
    other = duplicate(original)
    expected = answers(original)
    original.refill(np.eye(n))
    np.testing.assert_equal(answers(other), expected)
    other.refill(np.eye(n))
    assert other.rcond() == pytest.approx(1)


def test_a_singular_matrix_stays_so_in_a_pickle(kind):
    with pytest.raises(getrf.LinAlgError, match="pivot 2 of a"):
        pickle.loads(pickle.dumps(getrf.LU(kind.array([[1, 2], [2, 4]])))).inv()


def test_a_pickle_names_only_the_class_and_numpy(kind):
    data = pickle.dumps(getrf.LU(kind.array(graded(3)), refine=True), protocol=3)
    names = {name for code, name, _ in pickletools.genops(data) if code.name == "GLOBAL"}
    assert {name for name in names if not name.startswith("numpy")} == {"getrf LU"}


def test_another_process_solves_with_it():
    a, b = regular(50, 50), random(50)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_close(pool.submit(getrf.LU(a).solve, b).result(), np.linalg.solve(a, b))


def test_the_stored_sample_opens():
    """It has one object for each of OPTIONS, of [2 1; 4096 3072]."""
    objects = pickle.loads((Path(__file__).parent / "stored" / "lu-1.pickle").read_bytes())
    assert [lu.in_lower_precision for lu in objects] == [False, False, False, True]
    assert [lu.rcond() > 0.01 for lu in objects] == [False, True, True, False]
    assert objects[2].solve_with_bounds([4, 10240]).backward_error == 0
    for lu in objects:
        assert lu.solve([4, 10240]).tolist() == [1, 2] and lu.det() == pytest.approx(2048)


def test_a_later_format_is_named():
    with pytest.raises(pickle.UnpicklingError, match="format 2, which needs a later getrf"):
        getrf.LU([[1]]).__setstate__({"version": 2})
