"""Times getrf beside a framework's own numpy.linalg, on uniform random matrices in row-major order."""

import argparse
import functools
import importlib
import re
import statistics
import time
from collections.abc import Callable
from typing import Any

import getrf

DTYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}
CASES = {
    "gpu": "solve:d2048 solve:d8192 solve:z16384 inv:d7000 inv:z7000 solve:d64x10000 solve:d8".split(),
    "cpu": "solve:d4 inv:d4 det:d4 slogdet:d4 solve:d4x100000 solve:d64x1000 inv:d64x1000 solve:d4000".split(),
}


def random(framework: str, shape: tuple[int, ...], dtype: str) -> Any:
    module = importlib.import_module(framework)
    if framework == "torch":
        return module.rand(shape, dtype=getattr(module, dtype), device="cuda")
    if framework == "jax":
        module.config.update("jax_enable_x64", True)
        parts = module.random.uniform(module.random.key(0), (1 + dtype.startswith("complex"), *shape))
    else:
        parts = module.random.default_rng(0).random((1 + dtype.startswith("complex"), *shape))
    return (parts[0] if len(parts) == 1 else parts[0] + 1j * parts[1]).astype(dtype, copy=False)


def finisher(framework: str) -> Callable[[Any], object]:
    """What waits for a result."""
    module = importlib.import_module(framework)
    if framework == "torch":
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=["torch", "cupy", "jax", "numpy"])
    parser.add_argument("cases", nargs="*", help="such as solve:d64x10000 (a stack) or lu_solve:z7000:2333 (torch)")
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_intermixed_args()
    name = arguments.framework
    theirs = importlib.import_module("jax.numpy" if name == "jax" else name).linalg
    print(f"{'case':24} {name + ', ms':>12} {'getrf, ms':>12} {'ratio':>7}")
    for case in arguments.cases or CASES["cpu" if name == "numpy" else "gpu"]:
        match = re.fullmatch(r"(solve|lu_solve|inv|det|slogdet):([sdcz])(\d+)(?:x(\d+))?(?::(\d+))?", case)
        if match is None or (match[1] == "lu_solve" and name != "torch"):
            parser.error(f"{case} is not a case such as solve:d2048 or inv:z64x10000")
        function, precision, n, count, columns = match.groups()
        rows = (int(count), int(n)) if count else (int(n),)
        shapes = [(*rows, int(n)), (*rows, int(columns or 1)) if count or columns or function == "lu_solve" else rows]
        a, b = (random(name, shape, DTYPES[precision]) for shape in shapes)
        if function == "lu_solve":
            calls = [
                functools.partial(theirs.lu_solve, *theirs.lu_factor(a), b),
                functools.partial(getrf.lu_solve, getrf.lu_factor(a), b),
            ]
        else:
            operands = (a, b) if function == "solve" else (a,)
            calls = [functools.partial(getattr(library, function), *operands) for library in (theirs, getrf)]
        before, after = (seconds(call, finisher(name), arguments.runs) for call in calls)
        print(f"{case:24} {1e3 * before:12.4g} {1e3 * after:12.4g} {before / after:7.2f}", flush=True)


if __name__ == "__main__":
    main()
