#!/usr/bin/env python3
"""Turns the CSV files of getrf_benchmark into Markdown tables on standard output, and into a plot."""

import argparse
import csv
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

PRECISIONS = {"d": "double", "z": "double complex", "s": "single", "c": "single complex"}
VARIANTS = {
    "default": "default",
    "cpu": "CPU panels",
    "lapack": "LAPACK panels",
    "gpu": "GPU panels",
    "portable": "portable leaf",
    "reproducible": "reproducible",
    "pageable": "pageable",
    "pinned": "pinned",
}


@dataclass(frozen=True)
class Case:
    precision: str
    m: int
    n: int
    lda: int
    variant: str
    devices: int
    nb: str

    @property
    def on_host(self) -> bool:
        return self.variant in ("pageable", "pinned")

    @property
    def is_plain(self) -> bool:
        """Default settings, on a square matrix of a round size."""
        return self.variant == "default" and not self.nb and self.m == self.n == self.lda and self.n % 32 == 0

    @property
    def size(self) -> str:
        shape = str(self.n) if self.m == self.n else f"{self.m} x {self.n}"
        return shape if self.lda == self.m else f"{shape}, lda {self.lda}"

    @property
    def setting(self) -> str:
        alone = self.variant in VARIANTS and self.devices == 1
        name = VARIANTS[self.variant] if alone else f"{self.variant}, {self.devices} on one card"
        return f"{name}, nb {self.nb}" if self.nb else name


@dataclass(frozen=True)
class Row:
    case: Case
    device: str
    ms: float
    tflops: float
    cusolver_ms: float | None
    gemm_tflops: float | None


def parse_row(cells: dict[str, str]) -> Row:
    if cells["status"] != "ok":
        raise ValueError("this case failed, so it has no time to publish")
    if cells["type"] not in PRECISIONS:
        raise ValueError(f"'{cells['type']}' is no precision")
    m, n, lda, devices = (int(cells[name]) for name in ("m", "n", "lda", "devices"))
    cusolver_ms, gemm_tflops = (float(cells[name]) if cells[name] else None for name in ("cusolver_ms", "gemm_tflops"))
    case = Case(cells["type"], m, n, lda, cells["variant"], devices, cells["nb"])
    return Row(case, cells["device"], float(cells["ms"]), float(cells["tflops"]), cusolver_ms, gemm_tflops)


def read_rows(paths: Iterable[Path]) -> list[Row]:
    """A later row replaces an earlier one of the same case."""
    rows: dict[Case, Row] = {}
    for path in paths:
        with path.open(newline="", encoding="utf-8-sig") as file:
            reader = csv.DictReader(file, restval="")
            factorizations = (cells for cells in reader if not cells.get("nrhs"))
            try:
                rows.update((row.case, row) for row in map(parse_row, factorizations))
            except KeyError as error:
                raise ValueError(f"{path}: there is no column {error}; is this from getrf_benchmark --csv?") from error
            except ValueError as error:
                raise ValueError(f"{path}: line {reader.line_num}: {error}") from error
    devices = sorted({row.device for row in rows.values()})
    if len(devices) != 1:
        raise ValueError(f"the rows come from several cards: {', '.join(devices)}" if rows else "there are no rows")
    order = list(PRECISIONS)
    return sorted(rows.values(), key=lambda row: (order.index(row.case.precision), row.case.n, row.case.m))


def figure(value: float | None) -> str:
    """Three significant digits, and no exponent."""
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


COLUMNS: dict[str, Callable[[Row], str]] = {
    "Type": lambda row: row.case.precision,
    "Size": lambda row: row.case.size,
    "Setting": lambda row: row.case.setting,
    "libgetrf, ms": lambda row: figure(row.ms),
    "cuSOLVER, ms": lambda row: figure(row.cusolver_ms),
    "Ratio": lambda row: f"{row.cusolver_ms / row.ms:.2f}" if row.cusolver_ms else "",
    "Tflop/s": lambda row: figure(row.tflops),
    "Of GEMM": lambda row: f"{row.tflops / row.gemm_tflops:.0%}" if row.gemm_tflops else "",
}


def title_of(case: Case) -> str:
    if case.is_plain:
        return "Square matrices on the GPU"
    if case.on_host:
        return "Host matrices, copies included"
    return "Other sizes and shapes" if case.setting == "default" else "Other settings"


def table(rows: list[Row]) -> str:
    """Leaves out the columns that say nothing."""
    names = [name for name, cell in COLUMNS.items() if any(cell(row) not in ("", "default") for row in rows)]
    rule = ["---" if name in ("Type", "Setting") else "--:" for name in names]
    lines = [names, rule, *([COLUMNS[name](row) for name in names] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def tables(rows: list[Row]) -> str:
    groups: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: (not row.case.is_plain, row.case.on_host, row.case.setting != "default")):
        groups.setdefault(title_of(row.case), []).append(row)
    return "\n".join(f"### {title}\n\n{table(group)}" for title, group in groups.items())


def plot(rows: list[Row], path: Path) -> None:
    import matplotlib  # the tables do without it
    from matplotlib.figure import Figure

    plain = [row for row in rows if row.case.is_plain]
    if not plain:
        raise ValueError("there is nothing to plot: no square matrix with default settings")
    picture = Figure(figsize=(10, 4), layout="constrained")
    picture.suptitle(f"LU factorization on one {plain[0].device}")
    rates, ratios = picture.subplots(1, 2, sharex=True)

    first = [row for row in plain if row.case.precision == plain[0].case.precision]
    rates.plot([row.case.n for row in first], [row.tflops for row in first], "o-", label="libgetrf")
    if peer := [(row.case.n, row.tflops * row.ms / row.cusolver_ms) for row in first if row.cusolver_ms]:
        rates.plot(*zip(*peer, strict=True), "s-", color="gray", label="cuSOLVER")
    if ceiling := max(row.gemm_tflops or 0 for row in first):
        rates.axhline(ceiling, color="black", linestyle="--", label="cuBLAS GEMM")
    rates.set_ylabel(f"Tflop/s, {PRECISIONS[first[0].case.precision]}")

    for (letter, name), marker in zip(PRECISIONS.items(), "os^v", strict=True):
        chosen = [row for row in plain if row.case.precision == letter]
        if points := [(row.case.n, row.cusolver_ms / row.ms) for row in chosen if row.cusolver_ms]:
            ratios.plot(*zip(*points, strict=True), marker=marker, label=name)
    ratios.axhline(1, color="gray", label="cuSOLVER")
    ratios.set_ylabel("cuSOLVER's time over libgetrf's")

    for axes in (rates, ratios):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.0f}")
        axes.set_xlabel("n")
        axes.set_ylim(bottom=0)
        axes.grid(alpha=0.3)
        axes.legend()
    # The same rows give the same bytes.
    with matplotlib.rc_context({"svg.hashsalt": "getrf", "svg.fonttype": "none"}):
        picture.savefig(path, metadata={"Date": None, "Creator": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", nargs="+", type=Path, help="a later row replaces an earlier one of the same case")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="also draw the square matrices; needs matplotlib")
    arguments = parser.parse_args()
    try:
        rows = read_rows(arguments.csv)
        if arguments.plot:
            plot(rows, arguments.plot)
    except (ImportError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    print(tables(rows), end="")


if __name__ == "__main__":
    main()
