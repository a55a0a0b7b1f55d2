"""Times getrf beside a framework's own numpy.linalg, on uniform random matrices in row-major order."""

import argparse
import functools
import importlib
import math
import re
import statistics
import time
from collections.abc import Callable
from random import Random
from typing import Any

import getrf

DTYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}
FUNCTIONS = ["solve", "inv", "det", "slogdet", "lu_factor", "lu_solve", "backward"]
CASES = {
    "gpu": "solve:d2048 solve:d8192 solve:z16384 inv:d7000 inv:z7000 solve:d64x10000 solve:d8".split(),
    "cpu": "solve:d4 inv:d4 det:d4 slogdet:d4 solve:d4x100000 solve:d64x1000 inv:d64x1000 solve:d4000".split(),
}


def random(framework: str, shape: tuple[int, ...], dtype: str) -> Any:
    module = importlib.import_module(framework)
    if framework == "torch":
        return module.rand(shape, dtype=getattr(module, dtype), device="cuda" if module.cuda.is_available() else "cpu")
    if framework == "jax":
        module.config.update("jax_enable_x64", True)
        parts = module.random.uniform(module.random.key(0), (1 + dtype.startswith("complex"), *shape))
    else:
        parts = module.random.default_rng(0).random((1 + dtype.startswith("complex"), *shape))
    return (parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]).astype(dtype, copy=False)


def finisher(framework: str) -> Callable[[Any], object]:
    """What waits for a result."""
    module = importlib.import_module(framework)
    if framework == "torch" and module.cuda.is_available():
        return lambda _: module.cuda.synchronize()
    if framework == "cupy":
        return lambda _: module.cuda.Device().synchronize()
    return lambda result: module.block_until_ready(result) if framework == "jax" else None


def seconds(call: Callable[[], Any], finish: Callable[[Any], object], runs: int) -> float:
    """The median of the runs, after one that warms up. A run repeats a very short call."""

    def run(repeats: int) -> float:
        start = time.perf_counter()
        for _ in range(repeats):
            result = call()
        finish(result)
        return (time.perf_counter() - start) / repeats

    run(1)
    first = run(1)
    if first < 3e-5:
        return statistics.median(run(1000) for _ in range(runs))
    return statistics.median([first, *(run(1) for _ in range(runs - 1))])


def has_peer(framework: str, function: str, is_stack: bool) -> bool:
    """NumPy and CuPy have no derivatives, and their SciPy factors one matrix at a time."""
    return framework in ("torch", "jax") or (function != "backward" and not (is_stack and function.startswith("lu_")))


def seeded_cases(framework: str, seed: int, number: int, largest: int) -> list[str]:
    """Orders, counts and columns that nobody chose, with at most largest^2 elements in an operand."""
    generator, cases = Random(seed), list[str]()

    def up_to(most: float) -> int:
        return int(math.exp(generator.uniform(0, math.log(most + 1))))

    while len(cases) < number:
        function, precision, n = generator.choice(FUNCTIONS), generator.choice("sdcz"), up_to(largest)
        columns = generator.choice([1, up_to(2 * n)]) if function in ("solve", "lu_solve", "backward") else 1
        count = generator.choice([1, up_to(max(1, largest**2 / (n * max(n, columns))))])
        if has_peer(framework, function, count > 1):
            cases.append(f"{function}:{precision}{n}" + f"x{count}" * (count > 1) + f":{columns}" * (columns > 1))
    return cases


def peer_of(framework: str, function: str) -> Any:
    """The module that has the framework's own function."""
    if function.startswith("lu_") and framework != "torch":
        return importlib.import_module({"numpy": "", "cupy": "cupyx.", "jax": "jax."}[framework] + "scipy.linalg")
    return importlib.import_module("jax.numpy" if framework == "jax" else framework).linalg


def timed_call(framework: str, library: Any, function: str, a: Any, b: Any) -> Callable[[], Any]:
    """`backward` is a solve with the gradients of both operands. JAX's calls are jitted."""
    module = importlib.import_module(framework)
    call: Any
    operands: Any = (a, b) if function in ("solve", "backward") else (a,)
    if function == "backward" and framework == "jax":
        call = module.grad(lambda a, b: library.solve(a, b).real.sum(), (0, 1))
    elif function == "backward":
        operands = [x.detach().requires_grad_() for x in operands]
        return lambda: module.autograd.grad(library.solve(*operands), operands, b)
    else:
        call = getattr(library, function)
    if function == "lu_solve":
        factors = library.lu_factor(a)
        operands = (*factors, b) if framework == "torch" and library is not getrf else (factors, b)
    return functools.partial(module.jit(call) if framework == "jax" else call, *operands)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=["torch", "cupy", "jax", "numpy"])
    parser.add_argument("cases", nargs="*", help="such as solve:d64x10000 (a stack) or lu_solve:z7000:2333 (columns)")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--sweep", type=int, default=0, metavar="N", help="adds N random cases")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--largest", type=int, default=4096, help="the sweep's largest order")
    arguments = parser.parse_intermixed_args()
    name = arguments.framework
    cases = arguments.cases + seeded_cases(name, arguments.seed, arguments.sweep, arguments.largest)
    print(f"{'case':28} {name + ', ms':>12} {'getrf, ms':>12} {'ratio':>7}")
    ratios = {}
    for case in cases or CASES["cpu" if name == "numpy" else "gpu"]:
        match = re.fullmatch(rf"({'|'.join(FUNCTIONS)}):([sdcz])(\d+)(?:x(\d+))?(?::(\d+))?", case)
        if match is None:
            parser.error(f"{case} is not a case such as solve:d2048 or inv:z64x10000")
        function, precision, n, count, columns = match.groups()
        if not has_peer(name, function, bool(count)):
            parser.error(f"{name} has nothing to compare {case} with")
        rows = (int(count), int(n)) if count else (int(n),)
        shapes = [(*rows, int(n)), (*rows, int(columns or 1)) if count or columns or function == "lu_solve" else rows]
        a, b = (random(name, shape, DTYPES[precision]) for shape in shapes)
        calls = [timed_call(name, library, function, a, b) for library in (peer_of(name, function), getrf)]
        before, after = (seconds(call, finisher(name), arguments.runs) for call in calls)
        ratios[case] = before / after
        print(f"{case:28} {1e3 * before:12.4g} {1e3 * after:12.4g} {before / after:7.2f}", flush=True)
    slower = sorted((case for case in ratios if ratios[case] < 1), key=ratios.__getitem__)
    print(f"{len(slower)} of {len(ratios)} are slower, worst first:", *slower)


if __name__ == "__main__":
    main()
