"""Usage: programs.py NAME [ARGUMENT...]

Programs that the tests start under getrf-run. Each checks its own results. They also run on Debian's older NumPy."""

import ctypes
import multiprocessing
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

HANDLE = 1  # the mock takes any but null
PRECISIONS = dict(zip("SDCZ", "fdFD", strict=True))


def random(dtype, *shape):
    generator = np.random.default_rng(sum(shape))
    a = generator.uniform(-1, 1, shape) + (1j * generator.uniform(-1, 1, shape) if dtype in "FD" else 0)
    return a.astype(dtype)


def assert_solves(a, x, b):
    n = a.shape[-1]
    assert np.abs(a @ x - b).max() <= 4 * n * np.finfo(a.dtype).eps * np.abs(a).max() * np.abs(x).max()


def numpy_and_scipy(order):
    import scipy.linalg

    warnings.simplefilter("error")
    n = int(order)
    for dtype in "fdFD":
        # Rows 0 and 1 of I + u v^T are exchanged, so the determinant is -(1 + v^T u).
        u, v, b = random(dtype, n, 1), random(dtype, 1, n)[:, ::-1] / n, random(dtype, n, 3)
        a = (np.eye(n, dtype=dtype) + u @ v)[[1, 0, *range(2, n)]]
        for library in (np.linalg, scipy.linalg):
            assert_solves(a, library.solve(a, b), b)
            assert_solves(a, library.inv(a), np.eye(n))
            assert np.isclose(library.det(a), -(1 + v @ u), rtol=1e-3)
        sign, logarithm = np.linalg.slogdet(a)
        assert np.isclose(sign * np.exp(logarithm), -(1 + v @ u), rtol=1e-3)
        assert_solves(a.conj().T, scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), b, trans=2), b)
        assert_solves(a, scipy.linalg.get_lapack_funcs("gesv", [a])(a, b)[2], b)  # NumPy works in double
        a[:, 2] = 0
        assert np.linalg.det(a) == 0
        assert scipy.linalg.get_lapack_funcs("getrf", [a])(a)[2] == 3


def sylvester_estimate():
    """tgsyl calls gecon on tiny matrices, and reads its workspace."""
    import scipy.linalg

    a, b, c, d, e, f = (np.triu(random("d", 4, 6 + k)[:, :4]) + k * k * np.eye(4) for k in range(6))
    print(scipy.linalg.lapack.dtgsyl(a, b, c, d, e, f, ijob=2)[3])


def solve(order, times="1"):
    a, b = random("d", int(order), int(order)), random("d", int(order), 1)
    for _ in range(int(times)):
        assert_solves(a, np.linalg.solve(a, b), b)


def failing_after_writing():
    """NumPy and SciPy must raise, and not call the matrix singular."""
    import scipy.linalg

    calls = [np.linalg.det, np.linalg.slogdet, np.linalg.inv, lambda a: np.linalg.det([a] * 300)]
    calls += [scipy.linalg.det, scipy.linalg.inv, scipy.linalg.lu, scipy.linalg.lu_factor]
    calls += [lambda a: np.linalg.solve(a, a), lambda a: scipy.linalg.solve(a, a)]
    for dtype in "fdFD":
        a = np.array([[4, 2, 0], [1, 3, 1], [0, 1, 5]], dtype)
        assert np.isnan(scipy.linalg.get_lapack_funcs("getrf", [a])(a)[0].T.view(a.real.dtype)).all()
        for function in calls:
            try:
                sys.exit(f"{function} gave {function(a)}")
            except (RuntimeError, SystemError, ValueError) as error:
                assert "singular" not in str(error).lower(), function


def beside_the_package():
    solve("8")
    import getrf

    assert getrf.det(np.diag([2.0, 3.0])) == 6
    maps = Path("/proc/self/maps").read_text().splitlines()
    assert sum("libgetrf.so" in line and " r-xp " in line for line in maps) == 1


def threads_and_forks():
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(solve, ["60", "61", "62", "63"]))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(solve, ["64", "65"])


def words(*arguments):
    """Arrays become their addresses."""
    return [int(x.ctypes.data if isinstance(x, np.ndarray) else x) for x in arguments]


def call(module, name, *arguments):
    return int(getattr(module, "via_" + name)(*map(ctypes.c_long, words(*arguments))))


def assert_forwarded(module, status, name, *arguments):
    assert call(module, name, *arguments) == status
    module.latest_arguments.restype = ctypes.POINTER(ctypes.c_long)
    for given, got in zip(words(*arguments), module.latest_arguments()[: len(arguments)], strict=True):
        assert given == got or (abs(given) < 2**31 and given == ctypes.c_int(got).value), name


def statuses(routine, *modules):
    """Loads the modules, globally those that start with +, and prints which library answers each."""
    loaded = [ctypes.CDLL(m.lstrip("+"), ctypes.RTLD_GLOBAL if m[0] == "+" else ctypes.RTLD_LOCAL) for m in modules]
    two, info = np.array([2]), np.zeros(1, "int32")
    arguments = (two, two, 0, two, 0, info) if routine == "dgetrf_" else (HANDLE, 2, 2, 0, 2, 0, 0, info)
    print(*(call(module, routine, *arguments) for module in loaded))


def without_a_caller(*modules):
    """Through ctypes, whose code has no LAPACK among its libraries."""
    for module in modules:
        ctypes.CDLL(module)
    two, info = np.array([2]), np.zeros(1, "int32")
    print(ctypes.CDLL(None).dgetrf_(*map(ctypes.c_long, words(two, two, 0, two, 0, info))), info[0])


def cuda_forwarded(cusolver_file, cublas_file, order):
    cusolver, cublas, n = ctypes.CDLL(cusolver_file), ctypes.CDLL(cublas_file), int(order)
    a, b, work, pivots, info = (np.zeros(1, "int32") for _ in range(5))
    for x in PRECISIONS:
        assert_forwarded(cusolver, 112, f"cusolverDn{x}getrf", HANDLE, n + 1, n, a, n + 2, work, pivots, info)
        assert_forwarded(cusolver, 112, f"cusolverDn{x}getrs", HANDLE, 2, n, 3, a, n + 1, pivots, b, n + 2, info)
        assert_forwarded(cublas, 113, f"cublas{x}getrfBatched", HANDLE, n, a, n + 1, pivots, info, 500)
        assert_forwarded(cublas, 113, f"cublas{x}getrsBatched", HANDLE, 1, n, 3, a, n + 1, pivots, b, n, info, 500)
        assert_forwarded(cublas, 113, f"cublas{x}getriBatched", HANDLE, n, a, n + 1, pivots, b, n + 2, info, 500)


def operator(a, trans):
    return [a, a.swapaxes(-1, -2), a.swapaxes(-1, -2).conj()][trans]


def needing_no_exchanges(dtype, *shape):
    """Pivoting would make one all the same: the first column's largest entry is its last."""
    a, n = random(dtype, *shape), shape[-1]
    a[..., -1, 0] = 6 * n
    return a + 5 * n * np.eye(n, dtype=dtype)


def assert_factors_without_exchanges(a, factors):
    assert_solves(np.tril(factors, -1) + np.eye(a.shape[-1], dtype=a.dtype), np.triu(factors), a)


def cusolver_served(file):
    cusolver, n = ctypes.CDLL(file), 250
    for x, dtype in PRECISIONS.items():
        getrf, getrs = f"cusolverDn{x}getrf", f"cusolverDn{x}getrs"
        a, work = random(dtype, n, n), np.full(1000, 7, dtype)
        factors, pivots, info = np.asfortranarray(np.vstack([a, a[:1]])), np.zeros(n, "int32"), np.ones(1, "int32")
        assert call(cusolver, getrf, HANDLE, n, n, factors, n + 1, work, pivots, info) == 0
        assert info == 0 and (work == 7).all() and (factors[n] == a[0]).all()
        for trans in range(3):
            b, info[0] = random(dtype, n, 2), 1
            solved = np.asfortranarray(b)
            assert call(cusolver, getrs, HANDLE, trans, n, 2, factors, n + 1, pivots, solved, n, info) == 0
            assert info == 0
            assert_solves(operator(a, trans), solved, b)
        a[4] = 0  # a column, as cuSOLVER reads it
        assert call(cusolver, getrf, HANDLE, n, n, a, n, work, pivots, info) == 0 and info == 5
        factors = np.asfortranarray(a := needing_no_exchanges(dtype, n, n))
        assert call(cusolver, getrf, HANDLE, n, n, factors, n, work, 0, info) == 0 and info == 0
        assert_factors_without_exchanges(a, factors)
        # No handle, a solve without pivots, and bad arguments.
        assert_forwarded(cusolver, 112, getrf, 0, n, n, a, n, work, pivots, info)
        assert_forwarded(cusolver, 112, getrs, HANDLE, 0, n, 2, a, n, 0, solved, n, info)
        assert_forwarded(cusolver, 112, getrs, HANDLE, 3, n, 2, a, n, pivots, solved, n, info)
        assert_forwarded(cusolver, 112, getrs, HANDLE, 0, n, 2, a, n, pivots, solved, n - 1, info)


def cublas_served(file):
    cublas, n, count = ctypes.CDLL(file), 12, 5

    def stored(stack):
        """A copy by columns, and the pointers to its members."""
        copy = stack.swapaxes(1, 2).copy().swapaxes(1, 2)
        return copy, np.array(words(*copy))

    for x, dtype in PRECISIONS.items():
        getrf, getrs, getri = f"cublas{x}getrfBatched", f"cublas{x}getrsBatched", f"cublas{x}getriBatched"
        a, b = random(dtype, count, n, n), random(dtype, count, n, 2)
        a[-1, :, 4] = 0
        (factors, of_a), pivots, infos = stored(a), np.zeros((count, n), "int32"), np.ones(count, "int32")
        assert call(cublas, getrf, HANDLE, n, of_a, n, pivots, infos, count) == 0
        assert list(infos) == [0, 0, 0, 0, 5]
        for trans in range(3):
            (solved, of_b), info = stored(b), np.ones(2, "int32")
            assert call(cublas, getrs, HANDLE, trans, n, 2, of_a, n, pivots, of_b, n, info, count) == 0
            assert list(info) == [0, 1]
            assert_solves(operator(a[:-1], trans), solved[:-1], b[:-1])
        (inverse, of_x), infos[:] = stored(a), 1
        assert call(cublas, getri, HANDLE, n, of_a, n, pivots, of_x, n, infos, count) == 0
        assert list(infos) == [0, 0, 0, 0, 5] and not np.isfinite(inverse[-1]).all()
        assert_solves(a[:-1], inverse[:-1], np.eye(n))

        a = needing_no_exchanges(dtype, count, n, n)
        factors, of_a = stored(a)
        assert call(cublas, getrf, HANDLE, n, of_a, n, 0, infos, count) == 0 and not infos.any()
        assert_factors_without_exchanges(a, factors)
        assert_forwarded(cublas, 113, getrf, HANDLE, n, of_a, n, 0, 0, count)
        assert_forwarded(cublas, 113, getrf, HANDLE, n, of_a, n - 1, pivots, infos, count)
        assert_forwarded(cublas, 113, getrs, HANDLE, 0, n, 2, of_a, n, 0, of_b, n, info, count)
        assert_forwarded(cublas, 113, getri, HANDLE, n, of_a, n, 0, of_x, n, infos, count)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
