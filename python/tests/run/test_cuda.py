"""cuSOLVER's and cuBLAS's callers under getrf-run. The mocks keep their matrices in host memory."""

import ctypes.util
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from run.launch import CUBLAS, CUSOLVER, FOLDER, PACKAGE, environment, program, routines_on, run

ON_HOST = {"GETRF_LOG": "1", "GETRF_BACKEND": "host"}


@pytest.fixture
def cusolver(module_over):
    return module_over("CUSOLVER", "libcusolver.so.12", 112)


@pytest.fixture
def cublas(module_over):
    return module_over("CUBLAS", "libcublas.so.13", 113)


@pytest.mark.parametrize("order", ["4", "5000"])
def test_without_a_gpu_calls_are_forwarded(cusolver, cublas, order):
    assert program("cuda_forwarded", cusolver, cublas, order, CUDA_VISIBLE_DEVICES="-1").stderr == ""
    log = program("cuda_forwarded", cusolver, cublas, order, **ON_HOST).stderr
    assert routines_on("original", log) == CUSOLVER | CUBLAS


def test_each_module_keeps_its_version(module_over, cusolver):
    older = module_over("CUSOLVER", "libcusolver.so.11", 111)
    assert program("statuses", "cusolverDnDgetrf", "+" + cusolver, older).stdout == "112 111\n"


def test_with_a_threshold_calls_are_served(cusolver, cublas):
    for name, module, routines in ("cusolver_served", cusolver, CUSOLVER), ("cublas_served", cublas, CUBLAS):
        assert routines_on("device", program(name, module, GETRF_OFFLOAD_MIN="0", **ON_HOST).stderr) == routines


@pytest.mark.parametrize(("flag", "output"), [("-l:libcublas.so.13", "113 2\n"), ("-DSTATIC_CUBLAS", "0 0.5\n")])
def test_program_that_links_the_shim_first(cublas, tmp_path, flag, output):
    blas = ctypes.util.find_library("lapack")
    if not blas:
        pytest.skip("the system has no LAPACK for libgetrf to borrow")
    folders = [f"-Wl,-L,{folder},-rpath,{folder}" for folder in (PACKAGE / "lib", Path(cublas).parent)]
    libraries = ["-Wl,--as-needed", "-l:libgetrf_lapack.so.0", flag, "-Wl,--no-as-needed", f"-l:{blas}"]
    subprocess.run(["cc", FOLDER / "linked.c", "-o", tmp_path / "linked", *folders, *libraries], check=True)
    assert subprocess.check_output([tmp_path / "linked"], env=environment(GETRF_BACKEND="host"), text=True) == output


@pytest.mark.gpu
@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_framework_agrees(framework, tmp_path):
    pytest.importorskip(framework)
    command = [sys.executable, str(FOLDER / "frameworks.py"), framework]
    settings = {"usual.npz": {}, "all.npz": {"GETRF_OFFLOAD_MIN": "0"}}
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda file: run(*command, tmp_path / file, GETRF_LOG="1", **settings[file]), settings)
        subprocess.run([*command, tmp_path / "plain.npz"], env=environment(), check=True)
    expected = np.load(tmp_path / "plain.npz")
    for file, result in zip(settings, runs, strict=True):
        got = np.load(tmp_path / file)
        assert got.files == expected.files
        for name, x in expected.items():
            tolerance = 200 * np.finfo(x.dtype).eps * np.abs(x).max() if x.dtype.kind in "fc" else 0
            np.testing.assert_allclose(got[name], x, rtol=0, atol=tolerance, err_msg=name)
        served = routines_on("device", result.stderr)
        assert {"cusolverDnDgetrf", "cublasDgetrfBatched", "cublasDgetrsBatched"} <= served
    assert served == {name for name in CUSOLVER | CUBLAS if framework == "cupy" or "getri" not in name}
