"""Usage: driver.py INTERFACE FILE BITS

Makes the calls that compare_routes.py asks for, one on each line of stdin, through one interface. A line on stderr ends
each call's log: "= solved", or "= refused" if the interface reported an error. A is the identity and B holds ones.
"""

import ctypes
import mmap
import sys
from collections.abc import Callable
from typing import Any

interface, file, bits = sys.argv[1:]
Int = ctypes.c_int64 if bits == "64" else ctypes.c_int32
SUFFIX = "_64" if bits == "64" else ""

# LAPACK's arguments. Those in brackets are not in the C API, and a letter in quotes is an option.
ARGUMENTS = {
    "getrf": "m n A m ipiv info",
    "getrs": "'N' n nrhs A n ipiv B n info",
    "gesv": "n nrhs A n ipiv B n info",
    "getri": "n A n ipiv [work] [n] info",
    "gecon": "'1' n A n anorm rcond [work] [iwork] info",
    "dsgesv": "n nrhs A n ipiv B n X n [work] [swork] iter info",
    "zcgesv": "n nrhs A n ipiv B n X n [work] [swork] [rwork] iter info",
    "gesvx": "'E' 'N' n nrhs A n AF n ipiv equed R C B n X n rcond ferr berr work iwork info",
    "gerfs": "'N' n nrhs A n AF n ipiv B n X n ferr berr work iwork info",
    "geequ": "m n A m R C rowcnd colcnd amax info",
    # With this leading dimension, A is also a band of one diagonal.
    "gbtrf": "m n zero zero A ldab ipiv info",
    "gbtrs": "'N' n zero zero nrhs A ldab ipiv B n info",
    "gbsv": "n zero zero nrhs A ldab ipiv B n info",
}


class Call(dict[str, Any]):
    """The arguments by name. Any other name gets zeros, enough for every array."""

    def __init__(self, routine: str, precision: str, m: int, n: int, nrhs: int) -> None:
        self.routine, self.precision, self.m, self.n, self.nrhs = routine, precision, m, n, nrhs
        self.name = routine if routine in ("dsgesv", "zcgesv") else precision + routine
        self.real = ctypes.c_float if precision in "sc" else ctypes.c_double
        self.update(m=Int(m), n=Int(n), nrhs=Int(nrhs), info=(Int * 1)(), anorm=self.real(1))
        self.update(zero=Int(0), ldab=Int(m + 1))
        self["ipiv"] = (Int * (m + n))(*range(1, m + n + 1))
        parts = 2 if precision in "cz" else 1
        for name in "A", "AF":
            self[name][: parts * min(m, n) * (m + 1) : parts * (m + 1)] = [1] * min(m, n)
        for name in "B", "X":
            self[name][: parts * n * nrhs : parts] = [1] * (n * nrhs)

    def __missing__(self, name: str) -> Any:
        if name.startswith("'"):
            return ctypes.c_char(name[1].encode())
        array = self.real * (2 * (self.m + 4) * (self.n + self.nrhs + 1))
        return self.setdefault(name, array.from_buffer(mmap.mmap(-1, ctypes.sizeof(array), mmap.MAP_PRIVATE)))

    def by_value(self) -> list[Any]:
        return [self[name] for name in ARGUMENTS[self.routine].split() if not name.startswith("[")]

    def by_reference(self, names: str) -> list[Any]:
        lengths = [ctypes.c_size_t(1)] * 3
        return [ctypes.byref(self[name.strip("[]")]) for name in names.split()] + lengths


def c_api(call: Call) -> None:
    library[f"getrf_{call.name}{SUFFIX}"](*call.by_value())


def magma(call: Call) -> None:
    library[f"magma_{call.name}{SUFFIX}"](*call.by_value())


def fortran(call: Call) -> None:
    library[f"call_in_{call.precision}"](call.routine.encode().ljust(5), *call.by_reference("m n nrhs A ipiv B info"))


def factors_object(call: Call) -> None:
    factors, by_columns = ctypes.c_void_p(), Int(102)
    options = {"gesv": 0, "gesvx": 1 | 2, "dsgesv": 4, "zcgesv": 4}[call.routine]  # a getrf_factors_option
    create = library[f"getrf_{call.precision}factors_create{SUFFIX}"]
    call["info"][0] = create(Int(1), by_columns, call["n"], call["A"], call["n"], Int(options), ctypes.byref(factors))
    library[f"getrf_factors_destroy{SUFFIX}"](factors)


def lapack(call: Call) -> None:
    ctypes.CDLL(None)[call.name + "_"](*call.by_reference(ARGUMENTS[call.routine]))


def scalapack(call: Call) -> None:
    call["one"] = Int(1)
    for name, columns in ("desca", call.n), ("descb", call.nrhs):
        call[name] = (Int * 9)(1, context.value, call.m, columns, 64, 64, 0, 0, call.m)
    names = ARGUMENTS[call.routine].replace("A m", "A n").replace("A n", "A one one desca")
    library[f"p{call.name}_"](*call.by_reference(names.replace("B n", "B one one descb")))


def python(call: Call) -> None:
    import numpy as np

    import getrf

    dtype = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}[call.precision]
    a, b = np.eye(call.m, call.n, dtype=dtype, order="F"), np.ones((call.n, call.nrhs), dtype)
    calls: dict[str, Callable[[], Any]] = {
        "getrf": lambda: getrf.lu_factor(a)[0],
        "getrs": lambda: getrf.lu_solve((a, np.arange(call.n, dtype=np.int32)), b, check_finite=False),
        "gesv": lambda: getrf.solve(a, b),
        "getri": lambda: getrf.inv(a),
        "gesvx": lambda: getrf.LU(a, equilibrate=True, refine=True),
    }
    try:
        calls.get(call.routine, lambda: getrf.LU(a, lower_precision=True))()
    except (RuntimeError, ValueError) as error:
        print(error, file=sys.stderr)
        call["info"][0] = -1


if interface != "python":
    library = ctypes.CDLL(file, ctypes.RTLD_GLOBAL)
if interface == "scalapack":
    context = Int()
    library.Cblacs_get(Int(-1), Int(0), ctypes.byref(context))
    library.Cblacs_gridinit(ctypes.byref(context), b"R", Int(1), Int(1))

drivers = {driver.__name__: driver for driver in (c_api, magma, fortran, factors_object, lapack, scalapack, python)}
for line in sys.stdin:
    routine, precision, *sizes = line.split()
    call = Call(routine, precision, *map(int, sizes))
    drivers[interface](call)
    solved = call["info"][0] == 0 and call["A"][0] == 1 and (call.nrhs == 0 or call["B"][0] == call["X"][0] == 1)
    print("=", "solved" if solved else "refused" if call["info"][0] < 0 else "wrong", file=sys.stderr, flush=True)

if interface == "scalapack":
    library.Cblacs_exit(Int(0))
