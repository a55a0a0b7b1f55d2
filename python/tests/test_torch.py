"""Autograd, torch.compile, torch.func and PyTorch's views."""

import contextlib

import numpy as np
import pytest
from support import assert_close, kinds, python_output, random, regular

import getrf

torch = pytest.importorskip("torch")
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode
pytestmark = pytest.mark.parametrize("kind", kinds("torch"))


def through_factors(trans):
    return lambda a, b: getrf.lu_solve(getrf.lu_factor(a), b, trans)


CASES = {
    "solve": (getrf.solve, (3, 3), (3,)),
    "solve, shared a": (getrf.solve, (3, 3), (2, 3, 2)),
    "solve, broadcast": (getrf.solve, (2, 1, 2, 2), (2, 2, 1)),
    "inv": (getrf.inv, (2, 3, 3)),
    "det": (getrf.det, (2, 4, 4)),
    "det, closed form": (getrf.det, (2, 3, 3)),
    "slogdet": (lambda a: tuple(getrf.slogdet(a)), (2, 3, 3)),
    "lu_factor, tall": (lambda a: getrf.lu_factor(a)[0], (4, 2)),
    "lu_factor, wide": (lambda a: getrf.lu_factor(a)[0], (2, 2, 3)),
    **{f"lu_solve, {trans}": (through_factors(trans), (3, 3), (2, 3, 1)) for trans in "NTC"},
}


def case(kind, name, dtype="float64"):
    function, a_shape, *b_shape = CASES[name]
    arrays = [regular(*a_shape, dtype=dtype) / 2, *(random(*shape, dtype=dtype) for shape in b_shape)]
    return function, [kind.array(x).requires_grad_() for x in arrays]


def total(result):
    return sum(part.sin().sum() for part in (result if isinstance(result, tuple) else [result]))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", CASES)
def test_derivatives(kind, name, dtype):
    function, inputs = case(kind, name, dtype)
    assert torch.autograd.gradcheck(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)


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
    a = kind.array(a).requires_grad_()
    getrf.det(a).backward()
    assert_close(kind.values(a.grad), expected)


@pytest.mark.parametrize("n", [4, 70])
def test_the_gradient_of_a_zero_determinant_in_a_graph(kind, n):
    if kind.device != "cuda":
        pytest.skip("only CUDA has graphs")
    a, graph = kind.array(np.eye(n)), torch.cuda.CUDAGraph()
    gradient_of = torch.func.grad(getrf.det)
    gradient_of(a)
    with torch.cuda.graph(graph):
        gradient = gradient_of(a)
    a.copy_(kind.array(np.eye(n, k=1)))
    graph.replay()
    assert_close(kind.values(gradient), -np.eye(n, k=1 - n))


class RoundedProducts(TorchDispatchMode):
    """Rounds the operands of single-precision products as TF32 does, so that a CPU shows the loss too."""

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        def rounded(x):
            is_single = x.dtype in (torch.float32, torch.complex64)
            return (
                (x.resolve_conj().flatten().view(torch.int32) & -8192).view(x.dtype).view(x.shape) if is_single else x
            )

        if function in (torch.ops.aten.mm.default, torch.ops.aten.bmm.default):
            arguments = [rounded(x.clone(memory_format=torch.contiguous_format)) for x in arguments]
        return function(*arguments, **options or {})


@contextlib.contextmanager
def tf32(device):
    torch.backends.cuda.matmul.allow_tf32 = True
    try:
        with RoundedProducts() if device == "cpu" else contextlib.nullcontext():
            yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False


def det_gradient(a, b):
    return torch.autograd.grad(getrf.det(a / (2 * len(a) ** 0.5)).real, a, create_graph=True)[0] * b


WITH_PRODUCTS = {
    "solve": getrf.solve,
    "inv": lambda a, b: getrf.inv(a) * b,
    "lu_solve": through_factors("C"),
    "LU.solve": lambda a, b: getrf.LU(a).solve(b),
    "Hessian of det": det_gradient,
}


@pytest.mark.parametrize("mode", [tf32, torch.autocast], ids=["TF32", "autocast"])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("name", WITH_PRODUCTS)
def test_gradients_keep_single_precision(kind, name, dtype, mode):
    def gradient():
        return kind.values(torch.autograd.grad(WITH_PRODUCTS[name](a, b), a, b)[0])

    a, b = kind.array(regular(256, 256, dtype=dtype)).requires_grad_(), kind.array(random(256, 256, dtype=dtype))
    expected = gradient()
    with mode(kind.device):
        assert_close(gradient(), expected, 100)


def test_a_compiled_gradient_keeps_single_precision(kind):
    a, b = kind.array(regular(64, 64, dtype="float32")).requires_grad_(), kind.array(random(64, 64, dtype="float32"))
    expected = kind.values(torch.autograd.grad(getrf.solve(a, b), a, b)[0])
    torch.compiler.reset()
    with torch.autocast(kind.device):
        x = torch.compile(getrf.solve, fullgraph=True, backend="aot_eager")(a, b)
    assert_close(kind.values(torch.autograd.grad(x, a, b)[0]), expected, 100)


@pytest.mark.parametrize("name", ["solve", "inv", "det", "slogdet"])
def test_the_backward_pass_reuses_the_factors(kind, name, monkeypatch):
    function, inputs = case(kind, name)
    loss = total(function(*inputs))
    monkeypatch.delattr(getrf._torch_ops, "_factor_in_place")
    loss.backward()
    assert inputs[0].grad.abs().sum() > 0


def check_compiled(kind, name, **options):
    function, inputs = case(kind, name)
    torch.compiler.reset()
    compiled = torch.compile(lambda *x: total(function(*x)), fullgraph=True, **options)
    results = [(loss, *torch.autograd.grad(loss, inputs)) for loss in (compiled(*inputs), total(function(*inputs)))]
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("name", ["solve, broadcast", "inv", "det", "slogdet", "lu_solve, T"])
def test_compile(kind, name):
    check_compiled(kind, name, backend="aot_eager", dynamic=name.startswith("solve"))


@pytest.mark.long
@pytest.mark.parametrize("name", ["solve", "det", "lu_solve, N"])
def test_compile_with_inductor(kind, name):
    check_compiled(kind, name)


@pytest.mark.long
def test_the_first_call_may_be_compiled(kind):
    python_output(
        f"""
        import getrf, torch
        a = torch.tensor([[4.0]], device="{kind.device}", requires_grad=True)
        torch.compile(getrf.inv, fullgraph=True, backend="aot_eager")(a).sum().backward()
        assert a.grad == -1 / 16
        """
    )


def test_compiled_code_reports_a_singular_matrix(kind):
    with pytest.raises(getrf.LinAlgError):
        torch.compile(getrf.inv, fullgraph=True, backend="aot_eager")(kind.array([[0.0]]))


def test_the_operators_match_their_descriptions(kind):
    a = kind.array(regular(2, 3, 3))
    lu, piv = getrf.lu_factor(a)
    torch.library.opcheck(torch.ops.getrf.factor.default, (a[:, :2],))
    torch.library.opcheck(torch.ops.getrf.solve.default, (a, a[..., :1]))
    torch.library.opcheck(torch.ops.getrf.substitute.default, (lu, piv + 1, a[..., :1], "N", None))
    a = kind.array([regular(4, 4), np.eye(4, k=1)])
    torch.library.opcheck(torch.ops.getrf.cofactors.default, torch.ops.getrf.factor(a)[:2])


def test_vmap_and_grad(kind):
    a, b = kind.array(regular(4, 3, 3)), kind.array(random(4, 2, 3, 5))
    for axes, inputs in [((0, 0), (a, b)), ((None, 1), (a[0], b)), ((0, None), (a, b[0]))]:
        expected = torch.vmap(lambda x, y: x.inverse() @ y, axes)(*inputs)
        torch.testing.assert_close(torch.vmap(getrf.solve, axes)(*inputs), expected)
        torch.testing.assert_close(torch.vmap(through_factors(0), axes)(*inputs), expected)
    torch.testing.assert_close(torch.func.jacrev(getrf.inv)(a), torch.func.jacrev(torch.linalg.inv)(a))
    torch.testing.assert_close(torch.vmap(torch.func.grad(getrf.det))(a), a.det()[:, None, None] * a.inverse().mT)


def test_derivatives_of_det_under_vmap(kind):
    a = kind.array([regular(4, 4), np.eye(4, k=1), np.eye(4, k=2)])
    signs = kind.array([np.linalg.det(np.eye(4)[list(p)]) for p in np.ndindex(4, 4, 4, 4)]).reshape(4, 4, 4, 4)
    for transform in torch.func.grad, lambda f: torch.func.jacrev(torch.func.grad(f)):
        expected = torch.vmap(transform(lambda x: torch.einsum("ijkl,i,j,k,l", signs, *x)))(a)
        torch.testing.assert_close(torch.vmap(transform(getrf.det))(a), expected)


@pytest.mark.parametrize("name", ["solve", "inv", "det", "slogdet", "lu_factor, wide", "lu_solve, N"])
def test_a_trace_has_the_values_and_refuses_derivatives(kind, name):
    function, inputs = case(kind, name)
    a, *others = (x.detach() for x in inputs)
    make_fx, forward_ad = torch.fx.experimental.proxy_tensor.make_fx, torch.autograd.forward_ad

    def loss(x):
        return total(function(x, *others))

    traced = make_fx(loss)(2 * a)
    torch.testing.assert_close(traced(a), loss(a))
    with pytest.raises(NotImplementedError, match="a trace of getrf's calls lacks this derivative"):
        traced(inputs[0]).backward()
    with forward_ad.dual_level(), pytest.raises(NotImplementedError):
        traced(forward_ad.make_dual(a, a))
    gradients = torch.vmap(torch.func.grad(loss))
    torch.testing.assert_close(make_fx(gradients)(2 * a[None])(a[None]), gradients(a[None]))


def test_forward_mode_is_refused(kind):
    a = kind.array([[2.0]])
    torch.compiler.reset()
    for solve in getrf.solve, torch.compile(getrf.solve, fullgraph=True, backend="aot_eager"):
        assert solve(a, a) == 1
        with torch.autograd.forward_ad.dual_level():
            assert solve(a, a) == 1
            with pytest.raises(NotImplementedError):
                solve(torch.autograd.forward_ad.make_dual(a, a), a)


def test_lazy_views(kind):
    a = kind.array([[2.0, 0], [1, 1]])
    assert getrf.solve(a, kind.array([2j, 3j]).conj().imag).tolist() == [-1, -2]
    assert getrf.solve((1j * a).conj(), kind.array([2j, 3j])).tolist() == [-1, -2]
    lu, piv = getrf.lu_factor(1j * a)
    assert getrf.lu_solve((lu.conj(), piv), kind.array([2j, 3j])).tolist() == [-1, -2]


def test_modes_and_parameters(kind):
    a = torch.nn.Parameter(kind.array([[2.0]]).float())
    with torch.inference_mode(), torch.autocast(kind.device):
        assert getrf.inv(a).dtype == torch.float32
    assert getrf.inv(a.to("meta")).shape == (1, 1)


def test_tensors_that_do_not_fit(kind):
    a = kind.array(np.eye(2))
    with pytest.raises(ValueError, match="b is on meta"):
        getrf.solve(a, a.to("meta"))
    with pytest.raises(TypeError, match="a must be a dense tensor"):
        getrf.inv(a.to_sparse())
