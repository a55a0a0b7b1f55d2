# An array is a NumPy array or a DLPack capsule, of one of the four precisions. "Packed" means column-major matrices,
# one right after the other. Pivots count from 1, and they and `info` are int32.

from collections.abc import Callable
from typing import Any, TypeAlias

# A CUDA stream and allocate(bytes, optional) for device arrays; None for host arrays.
Queue: TypeAlias = tuple[int, Callable[[int, bool], Any]] | None
Progress: TypeAlias = Callable[[float], object] | None

version: str

def load_cublas(folders: list[str], /) -> str | None:
    """Gives the name of cuBLAS's file if a GPU needs it and it is missing."""

def is_reproducible() -> bool: ...
def release() -> None: ...
def factor(a: Any, ipiv: Any, info: Any, b: Any | None, queue: Queue, progress: Progress) -> None:
    """Factors a packed stack in place. With `b` it also substitutes, but perhaps not for a singular member."""

def substitute(trans: str, lu: Any, ipiv: Any, b: Any, queue: Queue) -> None:
    """Solves in place. `lu` and `b` are packed, and `lu` has one member or as many as `b`."""

def pack(source: Any, target: Any, /) -> None:
    """Copies a host stack with any strides to a packed one."""

def solve(a: Any, b: Any | None, x: Any, progress: Progress) -> tuple[int, int] | None:
    """For host stacks with any strides. No `b` means the identity. Gives the first singular member and its info."""

def determinants(a: Any, values: Any, logarithms: Any | None, progress: Progress) -> None:
    """For a host stack with any strides. With `logarithms`, the values are signs."""

def solve_small(a: Any, b: Any | None) -> Any | None:
    """For small NumPy arrays; None for any others, and if a matrix is singular."""

def determinants_small(a: Any, with_logarithms: bool, /) -> Any | None:
    """For a small NumPy array; None for any other."""

def xla_targets() -> list[tuple[str, str, Any]]:
    """The name, platform and handler of each custom call."""

EQUILIBRATE: int
REFINE: int
LOWER_PRECISION: int
OVERWRITE: int

class Factors:
    """getrf_factors_t. Matrices are row-major, vectors are NumPy's, and a stream of None means the host."""

    def __init__(
        self, a: Any, by_columns: bool, ngpu: int, options: int, stream: int | None, progress: Progress
    ) -> None: ...
    def solve(self, trans: str, b: Any, errors: Any | None, stream: int | None) -> int: ...
    def invert(self, inverse: Any, stream: int | None) -> int: ...
    def schur(self, b: Any, c: Any, d: Any, stream: int | None) -> int: ...
    def get(self, lu: Any, ipiv: Any, scales: Any, stream: int | None) -> None: ...
    def slogdet(self, stream: int | None) -> tuple[complex, float]: ...
    def rcond(self, norm: str, stream: int | None) -> float: ...
    def pivot_growth(self, stream: int | None) -> float: ...
    def in_lower_precision(self) -> bool: ...
