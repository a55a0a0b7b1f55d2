"""Every factorization fails after it has written its matrix. NumPy and SciPy must raise, and not call it singular."""

import importlib.util
import sys
from collections.abc import Callable
from typing import Any

import numpy as np


def check(dtype: str) -> None:
    a = np.array([[4, 2, 0], [1, 3, 1], [0, 1, 5]], dtype)
    calls: list[Callable[[Any], object]] = [np.linalg.det, np.linalg.slogdet, np.linalg.inv]
    calls += [lambda a: np.linalg.solve(a, a), lambda a: np.linalg.det([a] * 300)]
    if importlib.util.find_spec("scipy"):
        scipy = importlib.import_module("scipy.linalg")
        calls += [scipy.det, scipy.inv, scipy.lu, scipy.lu_factor, lambda a: scipy.solve(a, a)]
        assert np.isnan(scipy.get_lapack_funcs("getrf", [a])(a)[0].T.view(a.real.dtype)).all()
    for call in calls:
        try:
            sys.exit(f"{call} gave {call(a)}")
        except (RuntimeError, SystemError, ValueError) as error:
            assert "singular" not in str(error).lower(), call


for letter in "fdFD":
    check(letter)
print("passed")
