"""Checks that every interface sends a host matrix the same way, as the log's path= tells.

No threshold is written here. The first interface that has a routine is searched for the size at which its route
changes, and the others must agree with it on both sides of that.
"""

import argparse
import os
import re
import sys
from bisect import bisect_left
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen
from typing import NamedTuple

# A routine, its precisions, and the m, n and nrhs of calls that grow with k.
Family = tuple[str, str, Callable[[int], tuple[int, int, int]]]
FAMILIES: list[Family] = [
    ("getrf", "sdcz", lambda k: (k, k, 0)),
    ("getrf", "sz", lambda k: (3 * k, k, 0)),
    ("getrf", "dc", lambda k: (k, 3 * k, 0)),
    ("gesv", "sdcz", lambda k: (k, k, 1)),
    ("gesv", "d", lambda k: (k, k, 2 * k)),
    ("getrs", "sdcz", lambda k: (k, k, k)),
    ("getrs", "sz", lambda k: (400, 400, k)),
    ("getrs", "z", lambda k: (k, k, 8)),
    ("getri", "sdcz", lambda k: (k, k, 0)),
    ("gecon", "sdcz", lambda k: (k, k, 0)),
    ("gesvx", "sdcz", lambda k: (k, k, 1)),
    ("gerfs", "sz", lambda k: (k, k, 1)),
    ("geequ", "dc", lambda k: (k, k, 0)),
    ("gbtrf", "s", lambda k: (k, k, 0)),
    ("gbtrs", "c", lambda k: (k, k, 1)),
    ("gbsv", "dz", lambda k: (k, k, 1)),
    ("dsgesv", "d", lambda k: (k, k, 1)),
    ("zcgesv", "z", lambda k: (k, k, 1)),
]
SMALL = 1, 5, 40
LARGEST = 2048
WITHOUT_THRESHOLD = "geequ", "gbtrf", "gbtrs", "gbsv"  # they stay on the CPU at every order, bands for being diagonal

NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
# Each setting, and the outcomes that it must lead to. The default comes first, and the others use its sizes.
SETTINGS = [
    ({}, {"cpu", "offload"}),
    ({"GETRF_OFFLOAD_MIN": "100000"}, {"cpu"}),
    ({"GETRF_OFFLOAD_MIN": "20"}, {"cpu", "offload"}),
    ({"GETRF_OFFLOAD_MIN": "0"}, {"offload"}),
    ({"GETRF_REPRODUCIBLE": "1"}, {"offload"}),
    ({"GETRF_BACKEND": "cuda", **NO_GPU}, {"refused"}),
    ({"GETRF_NB": "wide", **NO_GPU}, {"refused"}),
]

LAPACK = " ".join(routine for routine, _, _ in FAMILIES)
ROUTINES = {
    "c_api": "getrf getrs gesv getri gecon dsgesv zcgesv gbtrf gbtrs gbsv",
    "factors_object": "gesv gesvx dsgesv zcgesv",
    "fortran": "getrf getrs gesv getri gecon",
    "magma": "getrf gesv",
    "python": "getrf getrs gesv getri gesvx dsgesv zcgesv",
    "lapack": LAPACK,
    "getrf_run": LAPACK,
    "scalapack": "getrf getrs gesv",
}
# These cannot report a failure, so they warn once and finish on the CPU.
DROP_INS = "lapack", "getrf_run", "scalapack"
SAME_ROUTE = {
    "device": "offload",  # the factors object stays there
    "original: the problem is small": "cpu",
    "original: this routine stays on the CPU": "cpu",
    "original: no GPU is in use": "offload",
}


class Case(NamedTuple):
    routine: str
    precision: str
    m: int
    n: int
    nrhs: int


class Interface:
    """A process of driver.py."""

    def __init__(self, name: str, options: argparse.Namespace, setting: dict[str, str]) -> None:
        self.name, self.log = name, ""
        driver, file, launcher = name, getattr(options, name), []
        environment = {key: value for key, value in os.environ.items() if not key.startswith("GETRF_")}
        environment |= {"GETRF_LOG": "1", **setting}
        if name == "python":
            environment["PYTHONPATH"] = file
        if name in ("lapack", "getrf_run"):
            launcher = [file] if name == "getrf_run" else ["env", f"LD_PRELOAD={file}"]
            driver, file = "lapack", options.blas
        command = [*launcher, sys.executable, Path(__file__).with_name("driver.py"), driver, file, options.bits]
        self.process = Popen(command, env=environment, stdin=PIPE, stderr=PIPE, text=True, bufsize=1)

    def call(self, case: Case) -> str:
        """Returns what the call printed."""
        assert self.process.stdin and self.process.stderr
        print(*case, file=self.process.stdin)
        log = ""
        for line in self.process.stderr:
            log += line
            if line.startswith("= "):
                self.log += log
                return log
        sys.exit(f"{self.name} has ended during {case}:\n{log}")

    def outcome(self, case: Case) -> str:
        log = self.call(case)
        # The interposer starts a GPU only once it has seen enough work.
        for _ in range(2000):
            if "pay for starting" in log:
                log = self.call(case)
        if not log.endswith("= solved\n"):
            return log.split()[-1]
        found = re.findall(r"path=(original.*|\S+)", log)
        # An original routine may call others, which are logged after it.
        paths = {SAME_ROUTE.get(path, path) for path in (found[:1] if "path=original" in log else found)}
        return "+".join(sorted(paths)) or "no log"


def case_of(family: Family, k: int) -> Case:
    routine, precision, shape = family
    return Case(routine, precision, *shape(k))


def first_offloaded(interface: Interface, family: Family) -> int:
    """The least k that does not stay on the CPU, or else one above LARGEST."""

    def offloads(k: int) -> bool:
        return interface.outcome(case_of(family, k)) != "cpu"

    above = 1
    while above <= LARGEST and not offloads(above):
        above *= 2
    return bisect_left(range(LARGEST + 1), True, above // 2 + 1, min(above, LARGEST + 1), key=offloads)


def compare(interfaces: list[Interface], cases: list[Case], outcomes: set[str]) -> list[str]:
    """Returns the disagreements, on calls of one routine."""
    first, *others = interfaces
    expected = {case: first.outcome(case) for case in cases}
    if first.name in DROP_INS and outcomes == {"refused"}:
        expected, others = dict.fromkeys(cases, "refused"), interfaces
    faults = []
    found = set(expected.values())
    if cases[0].routine in WITHOUT_THRESHOLD and len(outcomes) > 1:
        outcomes = {"cpu"}
    if found != outcomes:
        faults.append(f"{first.name} gives {found} for {cases}, not {outcomes}")
    for other in others:
        for case, route in expected.items():
            outcome = other.outcome(case)
            if route == "refused" and other.name in DROP_INS:
                agrees = outcome not in ("refused", "wrong") and "offload" not in outcome
            else:
                agrees = outcome == route
            if not agrees:
                faults.append(f"{other.name} gives '{outcome}' and {first.name} '{route}' for {case}")
    return faults


def check_setting(
    interfaces: list[Interface], families: list[Family], outcomes: set[str], default_edges: dict[Family, int]
) -> list[str]:
    faults = []
    for family in [(routine, letter, shape) for routine, letters, shape in families for letter in letters]:
        serving = [interface for interface in interfaces if family[0] in ROUTINES[interface.name].split()]
        if not serving:
            continue
        sizes = set(SMALL)
        if len(outcomes) > 1:
            edge = first_offloaded(serving[0], family)
            default_edges.setdefault(family, edge)
            sizes |= {edge - 1 or 1, edge}
        elif outcomes != {"offload"}:
            sizes.add(default_edges[family])
        faults += compare(serving, [case_of(family, k) for k in sorted(sizes)], outcomes)
    for interface in interfaces:
        warnings = interface.log.count("getrf: warning")
        if warnings != (interface.name in DROP_INS and outcomes == {"refused"}):
            faults.append(f"{interface.name} prints {warnings} warnings")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ROUTINES:
        parser.add_argument(f"--{name}", metavar="PATH", required=name == "c_api")
    parser.add_argument("--blas", metavar="PATH", help="the program's own LAPACK")
    parser.add_argument("--bits", default="32")
    options = parser.parse_args()
    options.factors_object = options.c_api

    faults = []
    edges: dict[Family, int] = {}
    for setting, outcomes in SETTINGS:
        with ExitStack() as stack:
            interfaces = [Interface(name, options, setting) for name in ROUTINES if getattr(options, name)]
            for interface in interfaces:
                stack.callback(interface.process.communicate)
            found = check_setting(interfaces, FAMILIES, outcomes, edges)
        found += [f"{i.name} exits with {i.process.returncode}" for i in interfaces if i.process.returncode != 0]
        faults += [f"With {setting}, {fault}" for fault in found]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
