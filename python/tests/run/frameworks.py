"""Usage: frameworks.py torch|cupy FILE

Saves in FILE what the framework computes on the GPU, through each of its ways into cuSOLVER and cuBLAS."""

import sys
from pathlib import Path

import numpy as np
import pytest

SHAPES = [(5, 5), (100, 100), (700, 700), (300, 4, 4), (40, 24, 24), (20, 53, 53), (3, 200, 200)]


def matrices(shape, dtype):
    """Well conditioned, and with pivots that do not depend on rounding."""
    random = np.random.default_rng(sum(shape))
    m, n = shape[-2:]
    a = random.uniform(-1, 1, shape) + (1j * random.uniform(-1, 1, shape) if dtype in "FD" else 0)
    return np.ascontiguousarray((a / max(m, n) ** 0.5 / 4 + np.eye(m, n))[..., random.permutation(m), :], dtype)


def with_zero_column(shape):
    a = matrices(shape, "d")
    a.reshape(-1, *shape[-2:])[-1, :, 2] = 0
    return a


def torch_on_streams(shape):
    import torch

    a = torch.from_numpy(matrices(shape, "d")).cuda()
    torch.linalg.lu_factor_ex(a)
    # More streams than getrf-run keeps handles for, each still busy when its call is made.
    streams = [torch.cuda.Stream() for _ in range(12)]
    torch.cuda.synchronize()
    solutions = []
    for scale, stream in enumerate(streams, 1):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(4_000_000)
            solutions.append(torch.linalg.solve_ex(a * scale, a[..., :2]).result + 1)
    torch.cuda.synchronize()
    yield f"streams {shape}", torch.stack(solutions)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = torch.linalg.solve_ex(a, torch.ones_like(a[..., :2])).result
    for replay in range(2):
        a *= 2
        graph.replay()
        yield f"graph {shape} {replay}", x.clone()


def torch_results():
    import torch

    torch.backends.cuda.preferred_linalg_library("cusolver")
    for shape in SHAPES:
        for dtype in "fdFD":
            name = f"{shape} {dtype}"
            a = torch.from_numpy(matrices(shape, dtype)).cuda()
            b = torch.from_numpy(matrices((*shape[:-1], 2), dtype)).cuda()
            lu, pivots = torch.linalg.lu_factor(a)
            yield from {f"lu {name}": lu, f"pivots {name}": pivots, f"inv {name}": torch.linalg.inv(a)}.items()
            yield f"solve {name}", torch.linalg.solve(a, b)
            yield f"adjoint {name}", torch.linalg.lu_solve(lu, pivots, b, adjoint=True)
            yield f"sign {name}", torch.linalg.slogdet(a).sign
            yield f"no pivots {name}", torch.linalg.lu_factor(a + 5 * torch.eye(shape[-1]).cuda(), pivot=False).LU
        yield f"info {shape}", torch.linalg.lu_factor_ex(torch.from_numpy(with_zero_column(shape)).cuda()).info
        yield f"ones {shape}", torch.linalg.lu_factor_ex(torch.ones(shape).cuda(), pivot=False).LU
        a = torch.from_numpy(matrices(shape, "d")).cuda().requires_grad_()
        yield f"gradient {shape}", torch.autograd.grad(torch.linalg.solve(a, a.detach()[..., :1]).sum(), a)[0]
    for shape in [(900, 300), (300, 900)]:
        a = torch.from_numpy(matrices(shape, "d")).cuda()
        p, lower, upper = torch.linalg.lu(a)
        yield f"rectangle {shape}", p @ lower @ upper
    for shape in SHAPES[1:3] + SHAPES[4:6]:
        yield from torch_on_streams(shape)


def cupy_results():
    import cupy
    import cupyx.scipy.linalg

    def on_stream(shape, dtype):
        name = f"{shape} {dtype}"
        a, b = cupy.asarray(matrices(shape, dtype)), cupy.asarray(matrices((*shape[:-1], 2), dtype))
        yield f"solve {name}", cupy.linalg.solve(a, b).get()
        yield f"inv {name}", cupy.linalg.inv(a).get()
        if dtype == "d":
            yield f"sign {name}", cupy.linalg.slogdet(a)[0].get()
            with cupyx.errstate(linalg="raise"), pytest.raises(np.linalg.LinAlgError):
                cupy.linalg.inv(cupy.asarray(with_zero_column(shape)))
        if len(shape) == 2:
            factors = cupyx.scipy.linalg.lu_factor(a, check_finite=False)
            yield f"pivots {name}", factors[1].get()
            for trans in (1, 2):
                yield f"trans {trans} {name}", cupyx.scipy.linalg.lu_solve(factors, b, trans, check_finite=False).get()

    for shape in SHAPES:
        for dtype in "fdFD":
            with cupy.cuda.Stream(non_blocking=True):
                yield from on_stream(shape, dtype)


if __name__ == "__main__":
    if sys.argv[1] == "torch":
        np.savez(sys.argv[2], **{name: x.cpu().resolve_conj().numpy() for name, x in torch_results()})
    else:
        np.savez(sys.argv[2], **dict(cupy_results()))
    maps = Path("/proc/self/maps").read_text().splitlines()
    assert sum("/libcublas.so" in line and " r-xp " in line for line in maps) == 1, "libgetrf has loaded its own cuBLAS"
