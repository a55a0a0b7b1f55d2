"""Threads, signals, progress, and what the package loads."""

import os
import signal
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import assert_close, in_new_process, kinds, python_output, random, regular, succeed

import getrf


def test_threads_call_at_once(kind):
    systems = [(regular(n, n, seed=seed), random(n)) for seed in range(4) for n in (5, 300)]
    given = [(kind.array(a), kind.array(b)) for a, b in systems]
    with ThreadPoolExecutor(4) as pool:
        for x, (a, b) in zip(pool.map(lambda pair: getrf.solve(*pair), given), systems, strict=True):
            assert_close(kind.values(x), np.linalg.solve(a, b))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python")
def test_the_gil_stays_off():
    assert python_output("import getrf, sys; print(sys._is_gil_enabled())").stdout.strip() == "False"


@in_new_process
def test_other_threads_run_during_a_call():
    a, state, go = regular(1500, 1500), ["before"], threading.Event()
    seen = []
    watcher = threading.Thread(target=lambda: (go.wait(), seen.append(state[0])))
    getrf.lu_factor(a)
    sys.setswitchinterval(1000)  # so that the watcher runs only if the GIL is given up
    watcher.start()
    state[0] = "during"
    go.set()
    getrf.slogdet(a)
    state[0] = "after"
    watcher.join()
    assert seen == ["during"]


@pytest.mark.parametrize("kind", kinds("numpy", "torch", "cupy"))
@pytest.mark.parametrize("solve", [getrf.solve, lambda a, b: getrf.LU(a).solve(b)], ids=["solve", "LU"])
def test_progress_rises_to_one_and_can_end_the_call(kind, solve):
    a, fractions = kind.array(regular(1500, 1500)), []
    with getrf.progress(fractions.append):
        x = solve(a, a[:, 0])
    assert len(fractions) > 2 and fractions == sorted(fractions) and fractions[0] < 1 == fractions[-1]
    for call in getrf.det, lambda a: solve(a, a[:, 0]):
        with pytest.raises(ZeroDivisionError), getrf.progress(lambda fraction: 1 / 0):
            call(a)
    assert_close(kind.values(x), np.eye(1500)[0])
    assert_close(kind.values(solve(a, a[:, 1])), np.eye(1500)[1])


@pytest.mark.parametrize("kind", kinds("numpy", "torch"))
@pytest.mark.filterwarnings("ignore")
def test_a_singular_matrix_is_factored_once(kind):
    a, fractions = regular(600, 600), []
    a[:, -1] = 0
    getrf.lu_factor(kind.array(np.eye(2)))
    with getrf.progress(fractions.append):
        getrf.lu_factor(kind.array(a))
    assert fractions and fractions == sorted(fractions)


def test_the_bar(capsys):
    with getrf.progress():
        getrf.det([[1]])
        assert capsys.readouterr().err == ""
        getrf.lu_factor(regular(1500, 1500))
    bar = capsys.readouterr().err
    assert bar.count("\r") > 2 and bar.endswith("#] 100%\n")


@pytest.mark.parametrize("shape", [(3000, 3000), (2000, 100, 100)], ids=str)
@in_new_process
def test_ctrl_c_ends_a_call(shape):
    """The signal comes in mid-call, and the handler finds the factors unfinished."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    a = np.empty(shape).swapaxes(-1, -2)
    a[...] = regular(*shape[-2:])
    corner = a[(-1,) * a.ndim]
    finished = getrf.lu_factor(a[(-1,) * (a.ndim - 2)])[0][-1, -1]
    reports = []

    def on_report(fraction):
        reports.append(fraction)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), getrf.progress(on_report):
        getrf.lu_factor(a, overwrite_a=True)
    assert len(reports) == 1 and a[(-1,) * a.ndim] != finished != corner


@in_new_process
def test_ctrl_c_needs_no_progress_report():
    endless = np.broadcast_to(np.eye(200), (10**7, 200, 200))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        getrf.det(endless)
    assert getrf.det([[2]]) == 2


@pytest.mark.parametrize(
    "call",
    [
        "getrf.solve(large, large)",
        "getrf.det(endless)",
        "getrf.inv(small)",
        "lu.inv()",
        "with getrf.progress(lambda fraction: time.sleep(0.001)): getrf.det(large)",
        pytest.param("getrf.LU(on_device).solve(on_device)", marks=pytest.mark.gpu),
        pytest.param("getrf.solve(on_device, on_device)", marks=pytest.mark.gpu),
    ],
)
def test_python_ends_while_daemon_threads_call(call):
    if "on_device" in call:
        pytest.importorskip("cupy")
    source = f"""
        import getrf, numpy as np, os, threading, time
        small, large, endless = np.eye(60), np.eye(1200), np.broadcast_to(np.eye(200), (10**7, 200, 200))
        lu, started = getrf.LU(large), threading.Event()
        if {"on_device" in call}:
            import cupy
            on_device = cupy.asarray(large)
            getrf.solve(on_device, on_device)

        def work():
            while True:
                started.set()
                {call}

        class Last:
            def __del__(self, sleep=time.sleep, write=os.write):
                sleep(0.2)  # so that the other threads ask for the GIL while Python ends
                write(1, b"ended")

        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
        time.sleep(0.02)
        os.last = Last()
    """
    done = python_output(source)
    assert (done.stdout, done.stderr) == ("ended", "")


@in_new_process
def test_a_child_does_not_wait_at_its_end_for_its_parents_threads():
    endless = np.broadcast_to(np.eye(4), (10**8, 4, 4))
    threading.Thread(target=lambda: getrf.det(endless), daemon=True).start()
    time.sleep(0.05)
    if os.fork() == 0:
        signal.alarm(60)
        sys.exit()
    assert os.wait()[1] == 0


def test_a_framework_may_be_blocked(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert getrf.solve([[2.0]], [1.0]) == 0.5


@in_new_process
def test_a_forked_child_computes():
    matrices = np.tile(np.eye(8), (5000, 1, 1)), np.eye(600)
    assert all((getrf.det(a) == 1).all() for a in matrices)
    if os.fork() == 0:
        os._exit(not all((getrf.det(a) == 1).all() for a in matrices))
    assert os.wait()[1] == 0


@pytest.mark.parametrize("kind", kinds("numpy", "torch", "cupy"))
@in_new_process(GETRF_REPRODUCIBLE="1")
def test_reproducible_mode_gives_a_small_matrix_the_bits_of_the_single_calls(kind):
    for n in 4, 64, 200:
        a, b = random(n, n), random(n, 2)
        lu = getrf.LU(a)
        assert (kind.values(getrf.lu_factor(kind.array(a))[0]) == lu.factors().lu).all(), n
        assert (kind.values(getrf.solve(kind.array(a), kind.array(b))) == lu.solve(b)).all(), n


@in_new_process(GETRF_BACKEND="host", GETRF_OFFLOAD_MIN="0")
def test_release_frees_the_cached_memory():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    a = np.eye(1500)
    lu = getrf.LU(a)
    assert (lu.inv() == a).all()
    before = resident()
    getrf.release()
    assert before - resident() > a.nbytes / 2
    assert (lu.inv() == a).all()


def test_numpy_is_all_that_a_small_call_loads():
    source = """
        import sys, numpy
        files = lambda: {line.split("/")[-1].strip() for line in open("/proc/self/maps") if ".so" in line}
        before = files()
        import getrf
        assert getrf.det(numpy.eye(100)) == 1
        assert not {"scipy", "torch", "jax", "cupy"} & set(sys.modules)
        print(*files() - before)
    """
    loaded = python_output(source).stdout
    assert "libgetrf.so" in loaded and not any(name in loaded for name in ("blas", "gomp", "libcuda"))


@pytest.mark.gpu
def test_numpy_reaches_the_gpu_through_pips_cublas():
    pytest.importorskip("nvidia")
    source = """
        import getrf, numpy as np
        a = np.random.default_rng(0).random((2000, 2000))
        assert abs(a @ getrf.solve(a, a[:, 0]) - a[:, 0]).max() < 1e-10
        print(*{line.split()[-1] for line in open("/proc/self/maps") if "libcublas.so" in line})
        import torch
        assert (torch.ones(9, 9).cuda() @ torch.ones(9).cuda()).sum() == 81
    """
    done = python_output(source, GETRF_LOG="1")
    assert "backend=cuda" in done.stderr and "site-packages/nvidia/" in done.stdout


@pytest.fixture
def no_cublas(tmp_path):
    mock = tmp_path / "mock.so"
    succeed("cc", "-shared", "-fPIC", Path(__file__).with_name("no_cublas.c"), "-o", mock)
    return str(mock)


@pytest.mark.gpu
@pytest.mark.parametrize("setting", [{"GETRF_REPRODUCIBLE": "1"}, {"GETRF_BACKEND": " CUDA"}])
def test_no_cublas_is_an_error_where_the_cpu_must_not_stand_in(no_cublas, setting):
    source = """
        import getrf, numpy as np, pytest
        for call in getrf.inv, getrf.LU:
            with pytest.raises(RuntimeError, match="libcublas"):
                call(np.eye(900))
    """
    python_output(source, LD_PRELOAD=no_cublas, **setting)


@pytest.mark.gpu
def test_with_no_cublas_numpy_stays_on_the_cpu(no_cublas):
    source = """
        import getrf, numpy as np
        a = np.random.default_rng(0).random((900, 900))
        for x in getrf.solve(a, a[0]), getrf.LU(a).solve(a[0]):
            assert abs(a @ x - a[0]).max() < 1e-10
    """
    log = python_output(source, LD_PRELOAD=no_cublas, GETRF_LOG="1").stderr
    assert log.count("getrf cannot use the GPU") == 1 and "backend=host" in log and "backend=cuda" not in log
