"""LAPACK's callers under getrf-run."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from run.launch import in_four_precisions, program, routines_on, run

CALLED = in_four_precisions("?getrf", "?getrs", "?gesv", "?getri", "?gecon")
# More of them, such as conda-forge's, can be named with colons between them.
PYTHONS = [sys.executable, "/usr/bin/python3", *filter(None, os.environ.get("GETRF_TEST_PYTHONS", "").split(":"))]


@pytest.fixture(params=dict.fromkeys(PYTHONS))
def python(request):
    path = request.param
    if path != sys.executable and (not Path(path).exists() or subprocess.call([path, "-E", "-c", "import scipy"])):
        pytest.skip(f"{path} has no SciPy")
    return path


def test_numpy_and_scipy_are_served(python):
    log = program("numpy_and_scipy", "70", python=python, GETRF_LOG="1", GETRF_OFFLOAD_MIN="0").stderr
    assert routines_on("offload", log) == CALLED


def test_small_calls_are_forwarded(python):
    log = program("numpy_and_scipy", "9", python=python, GETRF_LOG="1").stderr
    assert routines_on("original", log) == CALLED and "path=offload" not in log


def test_a_gpu_is_started_only_once_that_pays(module_over):
    driver = str(Path(module_over("DRIVER", "libcuda.so.1", 0)).parent)
    lines = program("solve", "1100", "16", GETRF_LOG="1", LD_LIBRARY_PATH=driver).stderr.splitlines()
    assert "does not pay for starting a GPU" in lines[0] and lines[-1].endswith("path=original: no GPU is in use")


def test_failure_before_any_work_is_forwarded():
    log = program("solve", "300", GETRF_LOG="1", GETRF_OFFLOAD_MIN="0", GETRF_MAX_DEVICE_MEMORY="1K").stderr
    assert routines_on("original", log) == {"dgesv"} and "bytes" in log


def test_failure_after_writing_raises(python):
    log = program("failing_after_writing", python=python, GETRF_OFFLOAD_MIN="0", GETRF_TRACE="/dev/full").stderr
    assert "failed: GETRF_TRACE: cannot write" in log


def test_gecon_keeps_the_workspace_that_lapack_reads():
    result = program("sylvester_estimate", GETRF_LOG="1", GETRF_OFFLOAD_MIN="0")
    assert "dgecon" in routines_on("offload", result.stderr)
    assert float(result.stdout) == pytest.approx(float(program("sylvester_estimate").stdout), rel=0.1)


def test_the_cpu_is_left_to_a_parallel_region():
    pytest.importorskip("torch")
    # After torch.set_num_threads, PyTorch's own MKL hangs in this call.
    source = "import torch; torch.linalg.det(torch.eye(300).repeat(8, 1, 1))"
    settings = {"GETRF_LOG": "1", "GETRF_OFFLOAD_MIN": "0", "GETRF_BACKEND": "host", "OMP_NUM_THREADS": "2"}
    result = run(sys.executable, "-c", source, **settings)
    assert "the caller's threads have the CPU" in result.stderr and "Warning" not in result.stderr


def test_threads_and_forks():
    assert program("threads_and_forks", GETRF_LOG="1", GETRF_OFFLOAD_MIN="0").stderr.count("path=offload") == 6


def test_shares_libgetrf_with_the_package():
    program("beside_the_package", GETRF_OFFLOAD_MIN="0")


def test_each_module_keeps_its_lapack(module_over):
    first, second = module_over("LAPACK", "libfirst.so", 1), module_over("LAPACK", "libsecond.so", 2)
    assert program("statuses", "dgetrf_", first, second).stdout == "1 2\n"
    # A global library answers the modules that are loaded after it.
    assert program("statuses", "dgetrf_", "+" + first, second).stdout == "1 1\n"
    assert program("statuses", "dgetrf_", first, "+" + second).stdout == "1 2\n"
    preloaded = str(Path(second).with_name("libsecond.so"))
    assert program("statuses", "dgetrf_", first, LD_PRELOAD=preloaded).stdout == "2\n"


def test_caller_without_a_lapack(module_over):
    assert program("without_a_caller", module_over("LAPACK", "libfirst.so", 1)).stdout == "1 0\n"
