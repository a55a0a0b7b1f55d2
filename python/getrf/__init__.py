"""Dense LU factorization and solves on GPUs, for NumPy, PyTorch, CuPy and JAX.

Each function answers with the kind of array that it was given, on the same device.
"""

from numpy.linalg import LinAlgError

from . import _core
from ._core import release
from ._linalg import SlogdetResult, det, inv, lu_factor, lu_solve, slogdet, solve, solve_banded
from ._lu import LU, BoundedSolution, ScaledFactors
from ._progress import progress

__all__ = [
    "LU",
    "BoundedSolution",
    "LinAlgError",
    "ScaledFactors",
    "SlogdetResult",
    "det",
    "inv",
    "lu_factor",
    "lu_solve",
    "progress",
    "release",
    "slogdet",
    "solve",
    "solve_banded",
]
__version__: str = _core.version
