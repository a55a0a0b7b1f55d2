# An array is a NumPy array or a DLPack capsule, of one of the four precisions. "Packed" means column-major matrices,
# one right after the other. Pivots count from 1, and they and `info` are int32.

from collections.abc import Callable
from typing import Any, TypeAlias, overload

Progress: TypeAlias = Callable[[float], object] | None

version: str
small: Any
"""The ShortWay for NumPy. It gives None for large arrays, and for what the general way must raise or warn of."""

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
    progress: Progress = None,
) -> tuple[int, int] | None:
    """A StackCall of src/api/stack_calls.hpp, on the host. It gives the first singular member and its info.

    The task is factor, solve, invert or copy, or for determinants det, slogdet or split_det.
    """

def xla_targets() -> tuple[tuple[str, Any, Any], ...]:
    """The name of each custom call, and its handlers on the CPU and on CUDA."""

class Stacks:
    """Calls on a framework's own arrays, with any strides. Results are new, and their matrices packed.

    Each gives None for operands that differ in type or device, or whose shapes do not fit. B fits if it is one vector,
    has a member for each matrix, or shares one matrix; no B means the identity. Pivots must be contiguous. If they
    count `from_zero`, the call is SciPy's, so on the host large operands give None too, and so does a result that is
    singular or not finite. With `overwrite`, a packed operand becomes the result; a band, which has kl, needs that.

    Args:
        export: Gives an array's DLPack capsule.
        empty: (like, shape, strides, type) makes an array on the device of `like`, and by default of its type. The
            strides count elements.
        address: Of a new array's memory.
        stream: The current one of the device with that number.
        out_of_memory: What `empty` raises if there is too little.
        listener: Gives the function that hears of progress, or None.
        singular_error: (stack's shape, member, info) gives what to raise.
    """

    def __init__(
        self,
        export: Callable[[Any], Any],
        empty: Callable[[Any, tuple[int, ...], tuple[int, ...], str | None], Any],
        address: Callable[[Any], int],
        stream: Callable[[int], int],
        out_of_memory: type[BaseException],
        listener: Callable[[], Progress],
        singular_error: Callable[[tuple[int, ...], int, int], Exception],
    ) -> None: ...
    def solve(self, a: Any, b: Any | None, check: bool, keeps_factors: bool = False) -> Any:
        """X, or (x, lu, ipiv). An empty X gives None too."""

    def factor(self, a: Any, from_zero: bool = False, overwrite: bool = False, kl: int | None = None) -> Any:
        """The factors, the pivots and the infos."""

    def substitute(
        self,
        lu: Any,
        pivots: Any,
        b: Any | None,
        trans: str,
        from_zero: bool = False,
        overwrite: bool = False,
        kl: int | None = None,
    ) -> Any: ...
    def gradients(self, lu: Any, ipiv: Any, x: Any, of_x: Any, wants_a: bool, /) -> Any:
        """Those of A and B, where A X = B. A's is None unless it is wanted and small."""

    def determinants(self, a: Any, ipiv: Any | None, task: str) -> Any:
        """A list of the values, and the scales if the task has any. With ipiv, a holds factors."""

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
