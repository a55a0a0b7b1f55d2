"""LAPACK's callers under getrf-run."""

import ctypes.util
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest

from run.launch import FOLDER, in_four_precisions, program, routines_on, run

Build = Callable[[str, str, int | None], str]
CALLED = in_four_precisions("?getrf", "?getrs", "?gesv", "?getri", "?gecon")
# More of them, such as conda-forge's, can be named with colons between them.
PYTHONS = [sys.executable, "/usr/bin/python3", *filter(None, os.environ.get("GETRF_TEST_PYTHONS", "").split(":"))]


@pytest.fixture(params=dict.fromkeys(PYTHONS))
def python(request: pytest.FixtureRequest) -> str:
    path: str = request.param
    if path != sys.executable and (not Path(path).exists() or subprocess.call([path, "-E", "-c", "import scipy"])):
        pytest.skip(f"{path} has no SciPy")
    return path


def test_numpy_and_scipy_are_served(python: str) -> None:
    log = program("numpy_and_scipy", "70", python=python, GETRF_LOG="1", GETRF_OFFLOAD_MIN="0").stderr
    assert routines_on("offload", log) == CALLED


def test_small_calls_are_forwarded(python: str) -> None:
    log = program("numpy_and_scipy", "9", python=python, GETRF_LOG="1").stderr
    assert routines_on("original", log) == CALLED and "path=offload" not in log


def test_small_calls_load_nothing() -> None:
    result = program("small_solve")
    assert (result.stdout, result.stderr) == ("libgetrf_preload.so\n", "")


def test_without_a_gpu_large_calls_are_forwarded() -> None:
    lines = program("solve", "1100", "16", GETRF_LOG="1", CUDA_VISIBLE_DEVICES="-1").stderr.splitlines()
    assert "does not pay for starting a GPU" in lines[0] and lines[-1].endswith("path=original: no GPU is in use")


def test_offload_min_is_the_least_order() -> None:
    assert "n=50 nrhs=1 path=offload" in program("solve", "50", GETRF_LOG="on", GETRF_OFFLOAD_MIN="50").stderr
    assert "n=49 nrhs=1 path=original" in program("solve", "49", GETRF_LOG="on", GETRF_OFFLOAD_MIN="50").stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"GETRF_NB": "wide"}, "GETRF_NB"), ({"GETRF_BACKEND": "cuda", "CUDA_VISIBLE_DEVICES": "-1"}, "CUDA")],
)
def test_wrong_setup_warns_once(settings: dict[str, str], cause: str) -> None:
    (line,) = program("solve", "20", "3", GETRF_OFFLOAD_MIN="0", **settings).stderr.splitlines()
    assert line.startswith("getrf: warning:") and cause in line


def test_failure_before_any_work_is_forwarded() -> None:
    log = program("solve", "300", GETRF_LOG="1", GETRF_OFFLOAD_MIN="0", GETRF_MAX_DEVICE_MEMORY="1K").stderr
    assert routines_on("original", log) == {"dgesv"} and "bytes" in log


def test_failure_after_writing_raises(python: str, tmp_path: Path) -> None:
    failing = tmp_path / "libfailing.so"
    subprocess.run(["cc", "-shared", "-fPIC", FOLDER / "failing_lapack.c", "-o", failing], check=True)
    settings = {"GETRF_OFFLOAD_MIN": "0", "GETRF_BACKEND": "host", "GETRF_PANEL": "lapack", "LD_PRELOAD": str(failing)}
    result = run(python, "-E", FOLDER.parents[2] / "testing" / "doors" / "numpy_failure.py", **settings)
    assert result.stdout == "passed\n" and "getrf2 refused" in result.stderr, result.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program names x86's traps")
def test_a_trapping_program_with_misaligned_arrays_is_served(module_over: Build) -> None:
    soname = ctypes.util.find_library("openblas")
    if not soname:
        pytest.skip("the system lacks OpenBLAS")
    module = module_over("LAPACK", soname, None)
    log = program("trapping_and_misaligned", module, GETRF_LOG="1", GETRF_OFFLOAD_MIN="0").stderr
    assert log.count("path=offload") == 2


def test_gecon_keeps_the_workspace_that_lapack_reads() -> None:
    result = program("sylvester_estimate", GETRF_LOG="1", GETRF_OFFLOAD_MIN="0")
    assert "dgecon" in result.stderr and result.stdout == program("sylvester_estimate").stdout


def test_the_cpu_is_left_to_a_parallel_region() -> None:
    pytest.importorskip("torch")
    # After torch.set_num_threads, PyTorch's own MKL hangs in this call.
    source = "import torch; torch.linalg.det(torch.eye(300).repeat(8, 1, 1))"
    settings = {"GETRF_LOG": "1", "GETRF_OFFLOAD_MIN": "0", "GETRF_BACKEND": "host", "OMP_NUM_THREADS": "2"}
    log = run(sys.executable, "-c", source, **settings).stderr
    assert "the caller's threads have the CPU" in log and "Warning" not in log


def test_threads_and_forks() -> None:
    assert program("threads_and_forks", GETRF_LOG="1", GETRF_OFFLOAD_MIN="0").stderr.count("path=offload") == 6


def test_shares_libgetrf_with_the_package() -> None:
    program("beside_the_package", GETRF_OFFLOAD_MIN="0")


@pytest.mark.parametrize(("least", "path"), [("0", "offload"), ("1000", "original")])
def test_both_widths_under_one_name(module_over: Build, least: str, path: str) -> None:
    sonames = [ctypes.util.find_library(name) for name in ("openblas", "openblas64")]
    if not all(sonames):
        pytest.skip("the system lacks an OpenBLAS of one width")
    modules = [module_over("LAPACK", str(soname), None) for soname in sonames]
    assert program("both_widths", *modules, GETRF_LOG="1", GETRF_OFFLOAD_MIN=least).stderr.count(f"path={path}") == 4


def test_each_module_keeps_its_lapack(module_over: Build) -> None:
    first, second = module_over("LAPACK", "libfirst.so", 1), module_over("LAPACK", "libsecond.so", 2)
    assert program("statuses", "dgetrf_", first, second).stdout == "1 2\n"
    # A global library answers the modules that are loaded after it.
    assert program("statuses", "dgetrf_", "+" + first, second).stdout == "1 1\n"
    assert program("statuses", "dgetrf_", first, "+" + second).stdout == "1 2\n"
    preloaded = str(Path(second).with_name("libsecond.so"))
    assert program("statuses", "dgetrf_", first, LD_PRELOAD=preloaded).stdout == "2\n"


def test_caller_without_a_lapack(module_over: Build) -> None:
    assert program("without_a_caller", module_over("LAPACK", "libfirst.so", 1)).stdout == "1 0\n"
    result = program("without_a_caller")
    assert result.stdout == "-1 -1\n" and "dgetrf_ failed: the program has loaded no library with it" in result.stderr
