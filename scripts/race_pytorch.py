#!/usr/bin/env python3
"""Reads a table of getrf_benchmark_batched, times PyTorch's lu_factor on each of its batches on CUDA device 0, and
prints the time of the faster of the two peers over libgetrf's."""

import argparse
import statistics
import sys
import time

import torch

DTYPES = {"s": torch.float32, "d": torch.float64, "c": torch.complex64, "z": torch.complex128}


def pytorch_ms(precision: str, n: int, count: int, runs: int) -> float:
    """The median wall clock of a warm call and the wait for it."""
    # PyTorch copies its input. That costs least by columns, and the _ex form does not check the infos on the host.
    a = torch.randn(count, n, n, dtype=DTYPES[precision], device="cuda").mT
    times = []
    for _ in range(runs + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        torch.linalg.lu_factor_ex(a)
        torch.cuda.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", type=argparse.FileType(), default=sys.stdin, help="default: standard input")
    parser.add_argument("--runs", type=int, default=5, help="repetitions of each call (default: 5)")
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    # To the end first, so that a benchmark in a pipe has left the card.
    lines = [line.split() for line in arguments.table]
    rows = [row for row in lines if len(row) >= 8 and row[0] in DTYPES]
    if not rows:
        parser.error("the input has no row of getrf_benchmark_batched")
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")

    print(f"% PyTorch {torch.__version__} on one {torch.cuda.get_device_name()}; getrf in ms")
    print("%     n    count  libgetrf    cuBLAS   PyTorch ratio")
    for row in rows:
        precision, n, count, own, cublas = row[0], int(row[1]), int(row[2]), float(row[3]), float(row[4])
        pytorch = pytorch_ms(precision, n, count, arguments.runs)
        ratio = min(cublas or pytorch, pytorch) / own
        print(f"{precision} {n:5} {count:8} {own:9.4f} {cublas:9.4f} {pytorch:9.4f} {ratio:5.2f}", flush=True)


if __name__ == "__main__":
    main()
