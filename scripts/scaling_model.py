#!/usr/bin/env python3
"""Predicts how far a factorization in double precision scales over one row of H100s. Times are in seconds.

A step with r rows left and a panel of b columns takes the longer of two times. The update divides among the GPUs. The
chain does not: the panel's own update, its factorization, and its broadcast over the slowest link. The model leaves out
row exchanges, triangular solves, the copies to and from the cards, and redistribution.

On a grid of several rows, which libgetrf does not have, the chain would divide among the rows. But the GPUs of a column
would have to agree on every pivot, and the links would also carry the exchanged rows and the rows of U.
"""

import math
from collections.abc import Callable
from typing import NamedTuple


class Panels(NamedTuple):
    width: int
    rate: float  # of the update, in flop/s


NARROW = Panels(512, 54e12)  # the sustained rate of DGEMM
WIDE = Panels(
    4096, 73e12
)  # the rate of a factorization of n = 80000, with integer products, for which ranks share panels
P, Q = 0.43e-3, 33e-9  # a panel of 512 columns and r rows takes P + Q r; fitted at 8192 and 32768 rows
PIVOT_LATENCY = 10e-6  # assumed
CARD_BYTES = 79e9
# MPI copies within a node at up to 6 GB/s. For NCCL these are the links' nominal rates in one direction.
LINKS = {"10 Gb/s": 1.25e9, "MPI in a node": 6e9, "100 Gb/s": 12.5e9, "400 Gb/s": 50e9, "NVLink": 450e9}
SIZES = (20000, 50000, 100000, 200000, 400000)
MOST_GPUS = 256


def seconds(n: int, rows: int, columns: int, link: float, panels: Panels) -> float:
    """On a grid of rows x columns GPUs."""
    b, rate = panels
    total = 0.0
    for r in range(n, 0, -b):
        update = 2 * r * r * b / (rate * rows * columns)
        broadcast = 8 * r * b / (link * rows) if columns > 1 else 0
        chain = b / 512 * (P + Q * r / rows) + 2 * r * b * b / (rate * rows) + broadcast
        if rows == 1:
            total += max(update, chain)
        else:
            total += max(update, chain + b * PIVOT_LATENCY, broadcast + 16 * r * b / (link * columns))
    return total


def cards_needed(n: int) -> int:
    return math.ceil(8 * n * n / CARD_BYTES)


def limits_of_a_row(n: int, link: float) -> str:
    """The numbers of GPUs at which all the updates take as long as the whole chain."""

    def limit(panels: Panels) -> int:
        b, rate = panels
        chain = P * n / 512 + (Q / 1024 + b / rate + 4 / link) * n * n
        return max(1, round(2 * n**3 / (3 * rate) / chain))

    return f"{limit(NARROW)}, {limit(WIDE)}"


def first_win_of_a_grid(n: int, link: float) -> str:
    best_row = math.inf
    for gpus in range(cards_needed(n), MOST_GPUS + 1):
        best_row = min(best_row, *(seconds(n, 1, gpus, link, panels) for panels in (NARROW, WIDE)))
        for rows in (rows for rows in range(2, gpus // 2 + 1) if gpus % rows == 0):
            if any(1.1 * seconds(n, rows, gpus // rows, link, panels) < best_row for panels in (NARROW, WIDE)):
                return str(gpus)
    return f"over {MOST_GPUS}"


def print_table(cell: Callable[[int, float], str]) -> None:
    print("| n | 80 GB cards needed |", " | ".join(LINKS), "|")
    print("|---" * (2 + len(LINKS)) + "|")
    for n in SIZES:
        print(f"| {n} | {cards_needed(n)} |", " | ".join(cell(n, link) for link in LINKS.values()), "|")
    print()


if __name__ == "__main__":
    print("The number of GPUs at which one row stops scaling, with narrow panels and with wide ones:\n")
    print_table(limits_of_a_row)
    print("The fewest GPUs on which some grid would be 10% faster than one row of that many or fewer:\n")
    print_table(first_win_of_a_grid)
