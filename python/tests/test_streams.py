"""Streams, graphs and device memory."""

import gc

import numpy as np
import pytest
from support import assert_close, in_new_process, python_output, random, regular

import getrf

pytestmark = pytest.mark.gpu
SHAPES = [(7, 20, 20), (700, 700), (2, 700, 700)]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def system(torch, shape, seed=0):
    return [torch.from_numpy(x).cuda() for x in (regular(*shape, seed=seed), random(shape[-1], seed=seed))]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_torch_orders_a_call_on_the_current_stream_and_does_not_wait(torch, shape):
    a, b = system(torch, shape)
    expected = torch.linalg.solve(a, b)

    def compute(matrix):
        return (
            getrf.solve(matrix, b, check_singular=False),
            getrf.lu_solve(getrf.lu_factor(matrix), b),
            getrf.det(matrix),
        )

    with torch.cuda.stream(stream := torch.cuda.Stream()):
        late = torch.zeros_like(a)
        compute(late)  # CUDA may wait while it loads a kernel
        torch.cuda.synchronize()
        torch.cuda._sleep(2 * 10**9)
        late.copy_(a)
        results = compute(late)
        assert not stream.query()
    stream.synchronize()
    torch.testing.assert_close(results[:2], (expected, expected))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_cupy_orders_a_call_on_the_current_stream_and_does_not_wait(shape):
    cupy = pytest.importorskip("cupy")
    source = 'extern "C" __global__ void spin() { for (auto start = clock64(); clock64() - start < 2000000000;); }'
    a, b = regular(*shape), random(shape[-1])
    with cupy.cuda.Stream(non_blocking=True) as stream:
        given_a, given_b, late = cupy.asarray(a), cupy.asarray(b), cupy.zeros(shape)
        getrf.solve(late, given_b, check_singular=False)
        stream.synchronize()
        cupy.RawKernel(source, "spin")((1,), (1,), ())
        late.data.copy_from_device_async(given_a.data, a.nbytes)
        x = getrf.solve(late, given_b, check_singular=False)
        assert not stream.done
        assert_close(x.get(), np.linalg.solve(a, b))


def test_more_streams_than_the_library_keeps(torch):
    a, b = system(torch, (300, 300))
    torch.cuda.synchronize()
    results = []
    for _ in range(40):
        with torch.cuda.stream(torch.cuda.Stream()):
            results.append(getrf.solve(a, b, check_singular=False))
    torch.cuda.synchronize()
    torch.testing.assert_close(results, [torch.linalg.solve(a, b)] * 40)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_graphs_replay_beside_each_other_and_other_calls(torch, shape):
    graphs = []
    for seed in range(3):
        a, b = system(torch, shape)
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            x = getrf.solve(a, b)
        a.copy_(system(torch, shape, seed + 1)[0])
        graphs.append((graph, a, b, x))
    torch.cuda.synchronize()
    for graph, *_ in graphs:
        with torch.cuda.stream(torch.cuda.Stream()):
            graph.replay()
    eager = getrf.solve(a, b)
    torch.cuda.synchronize()
    for _, a, b, x in graphs:
        torch.testing.assert_close(x, torch.linalg.solve(a, b))
    torch.testing.assert_close(eager, x)
    del graphs, graph
    gc.collect()


@pytest.mark.usefixtures("torch")
@pytest.mark.parametrize("n", [4, 70])
@in_new_process  # where no other test has started cuBLAS
def test_the_gradient_of_a_zero_determinant_in_a_graph(n):
    import torch

    a, gradient_of = torch.eye(n, dtype=torch.float64, device="cuda"), torch.func.grad(getrf.det)
    gradient_of(a)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        gradient = gradient_of(a)
    a.copy_(torch.from_numpy(np.eye(n, k=1)))
    graph.replay()
    assert_close(gradient.cpu().numpy(), -np.eye(n, k=1 - n))


def test_a_capture_may_be_the_first_call(torch):
    python_output(
        """
        import getrf, torch
        a = torch.rand(500, 500, dtype=torch.float64, device="cuda")
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            x, y = getrf.inv(a), getrf.inv(a[:5, :5])
        graph.replay()
        torch.testing.assert_close((x, y), (a.inverse(), a[:5, :5].inverse()))
        """
    )


def test_workspace_comes_from_the_framework_and_more_is_optional(torch):
    a = torch.rand(8192, 8192, dtype=torch.complex64, device="cuda")
    b = a[:, 0].clone()

    def peak_of_a_solve():
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        x = getrf.solve(a, b)
        peak = torch.cuda.max_memory_allocated() - before
        assert (a @ x - b).abs().max() < 0.1
        del x
        return peak

    roomy = peak_of_a_solve()
    torch.cuda.empty_cache()
    limit = torch.cuda.memory_reserved() + a.nbytes + 2**28 + 2**26
    torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.mem_get_info()[1])
    try:
        assert a.nbytes < peak_of_a_solve() <= roomy
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_no_room_for_workspace_is_the_frameworks_own_error(torch):
    python_output(
        """
        import getrf, pytest, torch
        a = torch.eye(8192, dtype=torch.float64, device="cuda")
        limit = torch.cuda.memory_reserved() + a.nbytes + 2**22  # room for the copy and the pivots
        torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.mem_get_info()[1])
        with pytest.raises(torch.cuda.OutOfMemoryError):
            getrf.det(a)
        torch.cuda.set_per_process_memory_fraction(1.0)
        assert getrf.det(a) == 1
        """
    )


def test_two_frameworks_in_one_call(torch):
    with pytest.raises(TypeError, match="b belongs to cupy, but a to torch"):
        getrf.solve(torch.eye(2).cuda(), pytest.importorskip("cupy").ones(2))
