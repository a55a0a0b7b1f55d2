# An array is a NumPy array or a DLPack capsule, of one of the four precisions. "Packed" means column-major matrices,
# one right after the other. Pivots count from 1, and they and `info` are int32.

from collections.abc import Callable
from typing import Any, TypeAlias, overload

# For device arrays: a CUDA stream, allocate(bytes), and what that raises if there is too little memory.
Queue: TypeAlias = tuple[int, Callable[[int], Any], type[BaseException]] | None
Progress: TypeAlias = Callable[[float], object] | None

version: str

def load_cublas() -> None:
    """For calls that reach the library through XLA. The others do this themselves."""

def release() -> None: ...
def run(
    task: str,
    a: Any,
    *,
    is_factored: bool = False,
    trans: str = "N",
    ipiv: Any = None,
    lu: Any = None,
    info: Any = None,
    b: Any = None,
    x: Any = None,
    values: Any = None,
    scales: Any = None,
    kl: int | None = None,
    queue: Queue = None,
    progress: Progress = None,
) -> tuple[int, int] | None:
    """A StackCall of src/api/stack_calls.hpp. On the host it gives the first singular member and its info.

    The task is factor, solve, invert or copy, or for determinants det, slogdet or split_det.
    """

def solve_small(a: Any, b: Any | None) -> Any | None:
    """For small NumPy arrays; None for any others, and if a matrix is singular."""

def factor_small(a: Any, /) -> tuple[Any, Any] | None:
    """As solve_small, for lu_factor of one matrix. A result that is not finite gives None too."""

def substitute_small(lu: Any, piv: Any, b: Any, trans: str, /) -> Any | None:
    """Likewise for lu_solve."""

def determinants_small(a: Any, with_logarithms: bool, /) -> Any | None:
    """For a small NumPy array; None for any other."""

def xla_targets() -> tuple[tuple[str, Any, Any], ...]:
    """The name of each custom call, and its handlers on the CPU and on CUDA."""

class Factors:
    """getrf_factors_t. Matrices are row-major, vectors are NumPy's, and a stream of None means the host."""

    @overload
    def __init__(
        self, a: Any, by_columns: bool, ngpu: int, options: int, stream: int | None, progress: Progress
    ) -> None: ...
    @overload
    def __init__(
        self, lu: Any, ipiv: Any, scales: Any, a: Any | None, ngpu: int, options: int, stream: int | None
    ) -> None: ...
    def refill(self, a: Any, by_columns: bool, stream: int | None, progress: Progress) -> None: ...
    def get_scaled_matrix(self, a: Any, scales: Any, stream: int | None) -> None: ...
    def solve(self, trans: str, b: Any, errors: Any | None, stream: int | None) -> int: ...
    def invert(self, inverse: Any, stream: int | None) -> int: ...
    def schur(self, b: Any, c: Any, d: Any, stream: int | None) -> int: ...
    def get(self, lu: Any, ipiv: Any, scales: Any, stream: int | None) -> None: ...
    def slogdet(self, stream: int | None) -> tuple[complex, float]: ...
    def rcond(self, norm: str, stream: int | None) -> float: ...
    def pivot_growth(self, stream: int | None) -> float: ...
    def in_lower_precision(self) -> bool: ...
