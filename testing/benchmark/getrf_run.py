#!/usr/bin/env python3
"""Times calls of NumPy, SciPy, PyTorch and CuPy without getrf-run and under it, each way in a process of its own."""

import argparse
import importlib
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

USUAL = ["torch.solve:d8192", "torch.solve:d2048", "cupy.solve:d8192", "cupy.solve:d64x10000", "numpy.solve:d4096"]


def prepare(case: str) -> Callable[[], object]:
    """Returns a function that makes the call on a random matrix in C order, and waits for it."""
    call, problem = case.split(":")
    library, routine = call.split(".")
    n, *count = map(int, problem[1:].split("x"))
    random = np.random.default_rng(1)
    a: Any = random.random((*count, n, 2 * n if problem[0] in "cz" else n), np.float32 if problem[0] in "sc" else float)
    a -= 0.5
    a = a.view({"s": "f", "d": "d", "c": "F", "z": "D"}[problem[0]])
    arguments = [a, a[..., :1].copy()] if routine == "solve" else [a]
    function = getattr(importlib.import_module(library + ".linalg"), routine)
    if library in ("numpy", "scipy"):
        return lambda: function(*arguments)
    module = sys.modules[library]
    arguments = [module.asarray(x, device="cuda") if library == "torch" else module.asarray(x) for x in arguments]
    wait = module.cuda.synchronize if library == "torch" else module.cuda.Device().synchronize
    return lambda: (function(*arguments), wait())


def measure(case: str, seconds: float) -> str:
    """The times of the first call and, if there is time for more, the median of up to 9 others."""
    call = prepare(case)
    times: list[float] = []
    while len(times) < 10 and sum(times) < seconds:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return f"{times[0]} {statistics.median(times[1:] or times)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=USUAL, help="such as scipy.inv:z4096, or torch.solve:s32x1000")
    parser.add_argument("--seconds", type=float, default=5, help="after which a case starts no further call")
    parser.add_argument("--measure", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(*(measure(case, options.seconds) for case in options.cases), sep="\n")
        return
    command = [sys.executable, __file__, "--measure", f"--seconds={options.seconds}", *options.cases]
    launchers: tuple[list[str], ...] = ([], ["getrf-run"])
    plain, ours = (np.loadtxt(subprocess.check_output(x + command).splitlines(), ndmin=2) * 1000 for x in launchers)
    print(f"{'ms':28}{'without':>10}{'getrf-run':>11}{'ratio':>7}{'first without':>15}{'first getrf-run':>17}")
    for case, (first, later), (our_first, our_later) in zip(options.cases, plain, ours, strict=True):
        print(f"{case:28}{later:10.2f}{our_later:11.2f}{later / our_later:7.2f}{first:15.1f}{our_first:17.1f}")


if __name__ == "__main__":
    main()
