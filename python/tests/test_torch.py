"""Autograd, torch.compile, torch.func and PyTorch's views."""

import contextlib
import copy
import functools
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from support import CASES, DTYPES, assert_close, case, in_new_process, kinds, random, regular, through_factors

import getrf

torch = pytest.importorskip("torch")
TorchDispatchMode = pytest.importorskip("torch.utils._python_dispatch").TorchDispatchMode
pytestmark = pytest.mark.parametrize("kind", kinds("torch"))


def total(result):
    return sum(part.sin().sum() for part in (result if isinstance(result, tuple) else [result]))


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", CASES)
def test_derivatives(kind, name, dtype):
    function, inputs = case(kind, name, dtype)
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True, check_fwd_over_rev=True)


def expanded_det(a):
    """PyTorch's own det has wrong second derivatives in forward mode."""
    columns = range(a.shape[-1])
    if len(columns) == 1:
        return a[..., 0, 0]
    return sum((-1) ** j * a[..., 0, j] * expanded_det(a[..., 1:, [k for k in columns if k != j]]) for j in columns)


def from_band(ab):
    """Of order 3, with one diagonal above the main one."""
    return torch.stack([ab[..., j].roll(j - 1, -1)[..., :3] for j in range(3)], -1).tril(1)


def pytorchs_own(name):
    routine, _, variant = name.partition(", ")
    operator = {"T": lambda a: a.mT, "C": lambda a: a.mH}.get(variant, lambda a: a)
    return {
        "inv": torch.linalg.inv,
        "solve_banded": lambda a, b: from_band(a).inverse() @ b,
        "det": expanded_det,
        "slogdet": lambda a: (expanded_det(a).sgn(), expanded_det(a).abs().log()),
        "lu_factor": lambda a: torch.linalg.lu_factor(a)[0],
    }.get(routine, lambda a, b: operator(a).inverse() @ b)


def along_cosines(f):
    return lambda *x: torch.func.jvp(f, x, tuple(y.cos() for y in x))[1]


def on_pairs(f):
    return lambda *x: f(*(torch.stack([y, 2 * y]) for y in x))


def compiled(f, **options):
    torch.compiler.reset()
    return torch.compile(f, backend="aot_eager", **options)


TRANSFORMS = {
    "jvp of jvp": lambda f: along_cosines(along_cosines(f)),
    "grad of jvp": lambda f: torch.func.grad(along_cosines(f)),
    "hessian": torch.func.hessian,
    "jacfwd of jacfwd": lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
    "vmap of jvp": lambda f: on_pairs(torch.vmap(along_cosines(f))),
    "jvp of vmap": lambda f: on_pairs(along_cosines(torch.vmap(f))),
    "grad of functionalize": lambda f: torch.func.grad(torch.func.functionalize(f)),
    "functionalize of grad": lambda f: torch.func.functionalize(torch.func.grad(f)),
    "functionalize of jvp": lambda f: torch.func.functionalize(along_cosines(f)),
    "linearize": lambda f: lambda *x: torch.func.linearize(f, *x)[1](*x),
}
COMPILED_TRANSFORMS = {
    "grad": (torch.func.grad, True),
    "jacrev": (torch.func.jacrev, True),
    "vmap of grad": (lambda f: on_pairs(torch.vmap(torch.func.grad(f))), True),
    "jvp": (along_cosines, False),
}


def losses(kind, name):
    """Ours and PyTorch's, and their inputs."""
    function, inputs = case(kind, name)
    ours, theirs = (lambda *x, f=f: total(f(*x)) for f in (function, pytorchs_own(name)))
    return ours, theirs, [x.detach() for x in inputs]


@pytest.mark.filterwarnings("ignore")  # PyTorch's, about its own slow paths
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
@pytest.mark.parametrize("name", CASES)
def test_transforms(kind, name, transform):
    ours, theirs, inputs = losses(kind, name)
    torch.testing.assert_close(transform(ours)(*inputs), transform(theirs)(*inputs))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("transform", "whole"), COMPILED_TRANSFORMS.values(), ids=COMPILED_TRANSFORMS)
@pytest.mark.parametrize("name", ["solve", "det", "slogdet", "lu_solve, T"])
def test_compiled_transforms(kind, name, transform, whole):
    ours, theirs, inputs = losses(kind, name)
    torch.testing.assert_close(compiled(transform(ours), fullgraph=whole)(*inputs), transform(theirs)(*inputs))


@pytest.mark.parametrize("name", CASES)
def test_vmap_over_an_empty_axis(kind, name):
    function, inputs = case(kind, name)
    inputs = [x[None][:0] for x in inputs]
    torch.testing.assert_close(torch.vmap(function)(*inputs), torch.vmap(pytorchs_own(name))(*inputs))


class LargestResult(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        self.elements = max(self.elements, result.numel() if isinstance(result, torch.Tensor) else 0)
        return result


def test_the_gradient_of_a_broadcast_matrix_is_not_made_for_each_member(kind):
    a, b = kind.array(regular(2, 1, 30, 30)).requires_grad_(), kind.array(random(2, 100, 30, 1))
    with LargestResult() as largest:
        gradient = torch.autograd.grad(getrf.solve(a, b), a, b)
    assert largest.elements == b.numel()
    torch.testing.assert_close(gradient, torch.autograd.grad(torch.linalg.solve(a, b), a, b))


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
    stacks = getrf._torch_ops.stacks
    from_factors = SimpleNamespace(**{x: getattr(stacks, x) for x in ("substitute", "determinants", "gradients")})
    for module in getrf._torch, getrf._torch_ops:
        monkeypatch.setattr(module, "stacks", from_factors)
    loss.backward()
    assert inputs[0].grad.abs().sum() > 0


@pytest.mark.parametrize(
    ("name", "backend"),
    [
        *((name, "aot_eager") for name in ["solve, broadcast", "inv", "det", "slogdet", "lu_solve, T"]),
        *(pytest.param(name, "inductor", marks=pytest.mark.long) for name in ["solve", "det", "lu_solve, N"]),
    ],
)
def test_compile(kind, name, backend):
    function, inputs = case(kind, name)
    torch.compiler.reset()
    dynamic = name == "solve, broadcast"
    optimized = torch.compile(lambda *x: total(function(*x)), fullgraph=True, backend=backend, dynamic=dynamic)
    results = [(loss, *torch.autograd.grad(loss, inputs)) for loss in (optimized(*inputs), total(function(*inputs)))]
    torch.testing.assert_close(*results)


@pytest.mark.long
@in_new_process
def test_the_first_call_may_be_compiled(kind):
    a = torch.tensor([[4.0]], device=kind.device, requires_grad=True)
    torch.compile(getrf.inv, fullgraph=True, backend="aot_eager")(a).sum().backward()
    assert a.grad == -1 / 16


def test_compiled_code_reports_a_singular_matrix(kind):
    with pytest.raises(getrf.LinAlgError):
        torch.compile(getrf.inv, fullgraph=True, backend="aot_eager")(kind.array([[0.0]]))


def test_the_operators_match_their_descriptions(kind):
    a = kind.array(regular(2, 3, 3))
    lu, piv = getrf.lu_factor(a)
    torch.library.opcheck(torch.ops.getrf.factor.default, (a[:, :2],))
    for b, check in (a[..., :1], True), (a[None], False), (None, True):
        torch.library.opcheck(torch.ops.getrf.solve.default, (a, b, check))
    torch.library.opcheck(torch.ops.getrf.determinants.default, (a, None, "slogdet"))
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


def test_compiled_code_refuses_dual_tensors(kind):
    a, solve = kind.array([[2.0]]), compiled(getrf.solve, fullgraph=True)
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


def test_tensors_whose_values_are_not_in_their_memory(kind):
    a, b = kind.array(regular(3, 3)).requires_grad_(), kind.array(random(4, 3))
    escaped = []
    torch.func.grad(lambda x: escaped.append(x) or x.sum())(a.detach())
    torch.testing.assert_close(getrf.inv(escaped[0]), a.inverse())
    assert not getrf.solve(a, torch._efficientzerotensor(3, dtype=a.dtype, device=a.device)).any()
    ours, theirs = (
        torch.autograd.grad(f(a, b[0]), a, b, is_grads_batched=True) for f in (getrf.solve, torch.linalg.solve)
    )
    torch.testing.assert_close(ours, theirs)


def test_modes_and_subclasses_see_the_operators(kind):
    seen = []

    class Mode(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            seen.append(function)
            return function(*arguments, **options or {})

    class Subclass(torch.Tensor):
        pass

    a = kind.array(regular(3, 3))
    expected = getrf.inv(a)
    with Mode():
        torch.testing.assert_close(getrf.inv(a), expected)
    assert seen[0] == torch.ops.getrf.solve.default
    traced = torch.fx.experimental.proxy_tensor.make_fx(lambda x: getrf.inv(x), pre_dispatch=True)(2 * a)
    torch.testing.assert_close(traced(a), expected)
    assert type(getrf.solve(a, a.as_subclass(Subclass))) is Subclass


def test_plain_tensors_need_no_operator(kind, monkeypatch):
    a, b = kind.array(regular(2, 3, 3)), kind.array(random(2, 3, 1))
    expected = getrf.solve(a, b)
    monkeypatch.delattr(getrf._linalg, "prepare")
    monkeypatch.delattr(getrf._linalg, "as_arrays")
    for given in a, torch.nn.Parameter(a):
        torch.testing.assert_close(getrf.solve(given, b), expected)
        torch.testing.assert_close(getrf.lu_solve(getrf.lu_factor(given), b), expected)
    torch.testing.assert_close((getrf.inv(a), getrf.det(a), *getrf.slogdet(a)), (a.inverse(), a.det(), *a.slogdet()))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "shapes",
    [[(2, 3, 3), (3,)], [(2, 3, 3), (2, 3, 4)], [(1, 3, 3), (2, 2, 3, 2)], [(300, 300), (300,)], [(3, 3), (3, 300)]],
    ids=str,
)
def test_gradients_of_plain_solves(kind, shapes, dtype):
    """The last two are too large for the library's own product, on the CPU and everywhere."""
    a, b = kind.array(regular(*shapes[0], dtype=dtype)), kind.array(random(*shapes[1], dtype=dtype))
    for wanted in (True, True), (True, False), (False, True):
        inputs = [x for x, is_wanted in zip((a, b), wanted, strict=True) if x.requires_grad_(is_wanted).requires_grad]
        ours, theirs = getrf.solve(a, b), a.inverse() @ b
        strided = kind.array(random(*ours.shape, 2, dtype=dtype))[..., 0]
        for pair in zip(*(torch.autograd.grad(x, inputs, strided) for x in (ours, theirs)), strict=True):
            assert_close(*map(kind.values, pair))


@pytest.mark.parametrize("name", ["solve", "solve, shared a", "inv", "lu_solve, C"])
def test_a_checkpoint_may_be_made_under_a_mode(kind, name):
    function, inputs = case(kind, name)
    with LargestResult():
        x = pytest.importorskip("torch.utils.checkpoint").checkpoint(function, *inputs, use_reentrant=False)
    torch.testing.assert_close(*(torch.autograd.grad(total(y), inputs) for y in (x, function(*inputs))))


def test_modes_and_parameters(kind):
    a = torch.nn.Parameter(kind.array([[2.0]]).float())
    with torch.inference_mode(), torch.autocast(kind.device):
        assert getrf.inv(a).dtype == torch.float32
        assert getrf.solve(a @ a, a.bfloat16()).tolist() == [[0.5]]
    assert getrf.inv(a.to("meta")).shape == (1, 1)


def test_tensors_that_do_not_fit(kind):
    a = kind.array(np.eye(2))
    with pytest.raises(ValueError, match="b is on meta"):
        getrf.solve(a, a.to("meta"))
    with pytest.raises(TypeError, match="a must be a dense tensor"):
        getrf.inv(a.to_sparse())


def test_autograd_of_the_object(kind):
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
@pytest.mark.parametrize("dtype", DTYPES)
def test_tangents_of_the_object(kind, dtype):
    forward_ad = torch.autograd.forward_ad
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


TRACERS = {
    "make_fx": lambda function, x: torch.fx.experimental.proxy_tensor.make_fx(lambda y: function(y))(x),
    "jit": lambda function, x: torch.jit.trace(lambda y: function(y), x, check_trace=False),
}


@pytest.mark.filterwarnings("ignore")  # the tracer's, about constants
@pytest.mark.parametrize("name", TRACERS)
def test_tracing_with_the_object(kind, name):
    trace, a, b = TRACERS[name], kind.array([[1.0, 2], [4, 3]]), kind.array([1.0, 2])
    assert_close(kind.values(trace(getrf.LU(a).solve, 0 * b)(b)), [0.2, 0.4])
    scaled = regular(2, 2, dtype="complex128") * [[1e3, 1e9], [1e-6, 1]]
    for trans, refine in itertools.product("NTC", [False, True]):
        lu = getrf.LU(kind.array(scaled), equilibrate=True, refine=refine)
        traced = trace(functools.partial(lu.solve, trans=trans), 0 * b)
        np.testing.assert_allclose(kind.values(traced(b)), kind.values(lu.solve(b, trans)), rtol=1e-13)
    with pytest.raises(getrf.LinAlgError, match="pivot 1 of a"):
        trace(getrf.LU(0 * a).solve, b)
    growing = kind.array(np.eye(40) - np.tri(40, k=-1) + np.eye(40)[-1] * random(40, 1))
    x = kind.array(random(40))
    assert_close(kind.values(trace(getrf.LU(growing, refine=True).solve, 0 * x)(growing @ x)), kind.values(x))
    for function in [
        lambda x: getrf.LU(x).det(),
        lambda x: lu.inv(),
        lambda x: lu.factors().lu,
        lambda x: lu.schur(x, x, x),
        lu.solve_with_bounds,
        lu.refill,
    ]:
        with pytest.raises(TypeError, match="a trace cannot hold"):
            trace(function, a)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("transform", TRANSFORMS.values(), ids=TRANSFORMS)
def test_transforms_of_the_objects_solve(kind, transform):
    a, b = kind.array(regular(3, 3)), kind.array(random(3, 2))
    lu = getrf.LU(a)
    ours, theirs = transform(lambda y: total(lu.solve(y, "T"))), transform(lambda y: total(a.T.inverse() @ y))
    torch.testing.assert_close(ours(b), theirs(b))


def test_autograd_sees_what_the_object_does(kind):
    weights = kind.array(regular(2, 2)).requires_grad_()
    with torch.no_grad():
        frozen = getrf.LU(weights)
    assert not frozen.solve([1, 2]).requires_grad and not frozen.inv().requires_grad
    lu = getrf.LU(weights)
    with pytest.raises(NotImplementedError, match="a copy or a pickle of an LU has no derivative"):
        copy.copy(lu)
    traced = TRACERS["make_fx"](lu.solve, weights.detach())
    torch.testing.assert_close(traced(weights.detach()), kind.array(np.eye(2)))
    x = lu.solve([1, 2])
    lu.refill(2 * weights)
    with pytest.raises(RuntimeError, match="factors that LU.refill has replaced"):
        x.sum().backward()
    gradients = (torch.autograd.grad(y.sum(), weights) for y in (lu.inv(), (2 * weights).inverse()))
    torch.testing.assert_close(*gradients)
    for call in (lambda a: frozen.refill(a.diag()), lambda a: getrf.LU(a.diag()).inv()):
        with pytest.raises(TypeError, match="LU cannot work under torch.vmap"):
            torch.vmap(call)(weights.detach())
    a = kind.array(regular(2, 2)).T
    loss = (weights * a).sum()
    getrf.LU(a, overwrite_a=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@in_new_process
def test_an_old_pytorch_is_named(kind):
    torch.__version__ = torch.torch_version.TorchVersion("2.6.0+cu124")
    with pytest.raises(ImportError, match="needs PyTorch 2.7 or later, but this is 2.6.0"):
        getrf.inv(kind.array([[1.0]]))
