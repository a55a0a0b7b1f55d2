"""jit, vmap and derivatives."""

import contextlib
import pickle
import re

import numpy as np
import pytest
from support import CASES, assert_close, case, in_new_process, kinds, random, regular, through_factors

import getrf

jax = pytest.importorskip("jax")
test_util = pytest.importorskip("jax.test_util")
P = jax.sharding.PartitionSpec


@pytest.fixture(params=kinds("jax"))
def kind(request):
    return request.param


@pytest.mark.parametrize("name", CASES)
def test_derivatives_under_jit(kind, name):
    function, inputs = case(kind, name, "complex128")
    test_util.check_grads(jax.jit(function), inputs, order=2 if name in ("solve, broadcast", "det") else 1)


@pytest.mark.parametrize("function", [getrf.solve, through_factors(0)])
def test_vmap(kind, function):
    a, b = kind.array(regular(4, 3, 3)), kind.array(random(4, 2, 3, 5))
    for mapped, inputs in [
        (lambda f: jax.vmap(f), (a, b)),
        (lambda f: jax.vmap(f, (None, 1)), (a[0], b)),
        (lambda f: jax.vmap(f, (0, None)), (a, b[0])),
        (lambda f: jax.vmap(jax.vmap(f, (0, None)), (None, 0)), (a, b[0])),
        (lambda f: jax.vmap(jax.grad(lambda *x: f(*x).sum())), (a, b)),
    ]:
        assert_close(kind.values(jax.jit(mapped(function))(*inputs)), mapped(jax.numpy.linalg.solve)(*inputs))


def test_hessian(kind):
    a = kind.array(regular(3, 3))
    expected = jax.hessian(lambda x: jax.numpy.linalg.slogdet(x)[1])(a)
    assert_close(kind.values(jax.hessian(lambda x: getrf.slogdet(x)[1])(a)), expected)


def test_a_gradient_factors_once_and_lu_solve_multiplies_nothing(kind):
    a = kind.array(regular(3, 3))
    program = jax.jit(jax.value_and_grad(lambda x: getrf.solve(x, a).sum())).lower(a).compile().as_text()
    assert program.count('custom_call_target="getrf_factor"') == 1
    program = jax.jit(getrf.lu_solve).lower(getrf.lu_factor(a), a).compile().as_text()
    assert "getrf_substitute" in program and " dot(" not in program and "cublas" not in program


def test_under_jit_a_singular_matrix_gives_no_number(kind):
    assert not np.isfinite(kind.values(jax.jit(getrf.inv)(kind.array([[0.0]]))))


@pytest.mark.parametrize("n", [4, 100])
@pytest.mark.parametrize("pivot", [-1, 100, 2**32])
def test_under_jit_a_bad_pivot_gives_nan(kind, n, pivot):
    piv = np.tile(np.arange(n, dtype="int64" if pivot == 2**32 else "int32"), (2, 1))
    piv[1, 0] = pivot
    x = kind.values(jax.jit(getrf.lu_solve)((kind.array([np.eye(n)] * 2), kind.array(piv)), kind.array(np.ones(n))))
    assert (x[0] == 1).all() and np.isnan(x[1]).all()


def test_under_jit_operands_may_be_constants(kind):
    a = kind.array([[1.0, 2], [4, 3]])
    with jax.default_device(a.device):  # where a function without arguments runs
        assert_close(kind.values(jax.jit(lambda: through_factors(0)(a, [5, 10]))()), [1.0, 2])


@in_new_process(JAX_NUM_CPU_DEVICES="2")
def test_several_devices():
    devices = jax.devices("cpu")
    a = np.random.default_rng(0).random((2, 6, 6))
    for axes in [("x",), (None, "x")]:
        sharding = jax.NamedSharding(jax.sharding.Mesh(devices, "x"), P(*axes))
        assert np.allclose(getrf.inv(jax.device_put(a, sharding)), np.linalg.inv(a))
    second = jax.device_put(a[0], devices[1])
    assert getrf.solve(second, [1] * 6).device == getrf.LU(second).inv().device == devices[1]


@in_new_process(JAX_NUM_CPU_DEVICES="2")
def test_shard_map():
    mesh = jax.sharding.Mesh(jax.devices("cpu"), "x")

    def check(function, a, b, specs):
        def loss(w, a, b):
            return (w * function(a, b)).sum()

        def total(*operands):
            return jax.lax.psum(loss(*operands), "x")

        sharded = jax.shard_map(total, mesh=mesh, in_specs=(P(), *specs), out_specs=P())
        results = [jax.jit(jax.value_and_grad(f, (0, 1, 2)))(1.0, a, b) for f in (sharded, loss)]
        jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, atol=1e-12), *results)
        return results[0][1][0]

    assert check(lambda a, b: getrf.det(a), np.array([np.eye(2), 3 * np.eye(2)]), 0.0, (P("x"), P())) == 10
    a, b = np.random.default_rng(0).random((2, 2, 4, 4))
    for function in [
        lambda a, b: getrf.det(a),
        lambda a, b: jax.vmap(jax.grad(getrf.det))(a),
        lambda a, b: getrf.slogdet(a)[1],
        lambda a, b: getrf.inv(a),
        lambda a, b: getrf.lu_factor(a)[0],
    ]:
        check(function, a, b, (P("x"), P()))
    lu = getrf.LU(jax.numpy.asarray(a[0]))
    check(lambda a, b: lu.solve(b), a[0], b, (P(), P("x")))
    for function in getrf.solve, lambda a, b: getrf.lu_solve(getrf.lu_factor(a), b, "T"):
        check(function, a, b[0], (P("x"), P()))
        check(function, a[0], b, (P(), P("x")))


def test_under_vmap_the_gradient_of_det_still_branches(kind):
    a = kind.array([regular(4, 4), np.eye(4, k=1)])
    gradient = jax.jit(jax.vmap(jax.grad(getrf.det)))
    assert_close(kind.values(gradient(a))[1], -np.eye(4, k=-3))
    assert "stablehlo.case" in gradient.lower(a).as_text()


@pytest.mark.parametrize("name", CASES)
def test_strict_modes(kind, name):
    def results():
        return function(*inputs), jax.jit(jax.grad(lambda *x: jax.tree.leaves(function(*x))[-1].real.sum()))(*inputs)

    function, inputs = case(kind, name, "complex64")
    expected = results()
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"), jax.transfer_guard("disallow"):
        actual = results()
    jax.tree.map(lambda x, y: assert_close(kind.values(x), y), actual, expected)


def test_the_gradient_of_a_zero_det_in_strict_modes(kind):
    a = kind.array(np.eye(4, k=1, dtype="complex64"))
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
        gradient = jax.grad(getrf.det, holomorphic=True)(a)
    assert_close(kind.values(gradient), -np.eye(4, k=-3, dtype="complex64"))


def test_a_jacobian_under_vmap_copies_no_factors(kind):
    a, b = kind.array(regular(8, 200, 200)), kind.array(random(8, 200))
    jacobians = jax.jit(jax.vmap(jax.jacrev(getrf.solve, 1))).lower(a, b).compile()
    assert jacobians.memory_analysis().temp_size_in_bytes < 8 * a.nbytes
    assert_close(kind.values(jacobians(a, b)), np.linalg.inv(a))


def test_without_64_bit_types(kind):
    with jax.enable_x64(False):
        assert_close(kind.values(getrf.solve(kind.array([[1, 2], [4, 3]]), [5.0, 10])), np.float32([1, 2]))


def check_the_object(a, b):
    """Its operands are JAX's arrays, and it reads results only by explicit transfers."""
    lu, matrix, sides = getrf.LU(a, refine=True), *jax.device_get((a, b))
    lu.refill(a)
    for actual, expected in [
        *((f(b), np.linalg.solve(matrix, sides)) for f in (lu.solve, jax.jit(lu.solve), jax.vmap(lu.solve))),
        (pickle.loads(pickle.dumps(lu)).solve_with_bounds(b).x, np.linalg.solve(matrix, sides)),
        (
            jax.jit(jax.grad(lambda y: (lu.solve(y) * y).sum()))(b),
            (np.linalg.inv(matrix) + np.linalg.inv(matrix).T) @ sides,
        ),
        (lu.inv() @ lu.inv(), np.linalg.inv(matrix @ matrix)),
        (lu.det(), np.linalg.det(matrix)),
        (lu.schur(a, a, a) + a, matrix),
        (lu.factors().row_scales, np.ones(4)),
    ]:
        assert_close(jax.device_get(actual), expected)


def test_the_object_in_strict_modes(kind):
    a, b = kind.array(regular(4, 4)), kind.array(random(2, 4, 3))
    with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"), jax.transfer_guard("disallow"):
        check_the_object(a, b)


def test_the_object_is_not_made_under_jit(kind):
    with pytest.raises(TypeError, match="LU cannot work under jit"):
        jax.jit(lambda a: getrf.LU(a).inv())(kind.array(np.eye(2)))


@pytest.mark.parametrize(("axis_type", "is_set"), [("Auto", False), ("Explicit", False), ("Explicit", True)])
@in_new_process(JAX_NUM_CPU_DEVICES="4", JAX_PLATFORMS="cpu")
def test_sharded_stacks_are_not_gathered(axis_type, is_set):
    def sharded(x, *spec):
        return jax.device_put(x, jax.NamedSharding(mesh, P(*spec)))

    def check(function, *operands, gathers=False):
        def with_gradients(*x):
            return jax.value_and_grad(lambda *y: jax.numpy.sin(function(*y)).sum(), range(len(x)))(*x)

        program = jax.jit(with_gradients).lower(*operands).compile()
        assert bool(re.search("all-gather|all-to-all", program.as_text())) == gathers
        with jax.set_mesh(jax.sharding.Mesh(np.empty((), object), ())):
            expected = jax.jit(with_gradients)(*jax.device_get(operands))
        jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, atol=1e-12), program(*operands), expected)

    mesh = jax.make_mesh((2, 2), ("x", "y"), (getattr(jax.sharding.AxisType, axis_type),) * 2)
    a, b = regular(4, 4, 4) / 4, random(4, 4, 2)
    with jax.set_mesh(mesh) if is_set else contextlib.nullcontext():
        for function in getrf.solve, through_factors("T"):
            check(function, sharded(a, "x"), sharded(b[0, :, 0]))
            check(function, sharded(a[0]), sharded(b, "x"))
            check(function, sharded(a[:, None], "x"), sharded(b, "y"))
        check(jax.vmap(getrf.solve), sharded(a, "x"), sharded(b, "x"))
        check(getrf.solve, sharded(a, "x", "y"), sharded(b, "x", None, "y"), gathers=True)
        for function in getrf.inv, jax.vmap(getrf.det), lambda x: getrf.slogdet(x)[1]:
            check(function, sharded(a, ("x", "y")))
        assert getrf.inv(sharded(a, "x")).addressable_shards[0].data.shape == (2, 4, 4)
        check_the_object(sharded(a[0], "x"), sharded(b, "x"))


@in_new_process
def test_an_old_jax_is_named():
    jax.__version_info__ = 0, 4, 37
    with pytest.raises(ImportError, match="needs JAX 0.5 or later"):
        getrf.inv(jax.numpy.eye(2))
