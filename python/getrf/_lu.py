"""The factors object."""

import functools
import importlib
import math
import operator
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from . import _core, _numpy
from ._common import Array, singular_error
from ._linalg import SlogdetResult, lu_solve, trans_letter
from ._operands import Framework, as_arrays, in_one_precision, on_device_of, prepare, solution_shape
from ._progress import listener

Method = TypeVar("Method", bound=Callable[..., Any])

_EQUILIBRATE, _REFINE, _LOWER_PRECISION = 1, 2, 4  # getrf_factors_option
_PICKLE_VERSION = 1
_TRACED_REFINEMENT_STEPS = 3  # a trace cannot decide when to stop


class BoundedSolution(NamedTuple):
    """A solution, and for each of its columns the error bounds of LAPACK's gesvx."""

    x: Array
    forward_error: Array
    """An estimated bound of max |x - exact x| / max |x|."""
    backward_error: Array
    """The least relative change of the entries of a and b that makes x exact."""


class ScaledFactors(NamedTuple):
    """The result of lu_factor for row_scales[:, None] * a * column_scales."""

    lu: Array
    piv: Array
    row_scales: Array
    column_scales: Array


def _in_its_place(method: Method) -> Method:
    """For the methods that take or give arrays."""

    @functools.wraps(method)
    def call(self: "LU", *operands: Any, **options: Any) -> Any:
        if self._one_device is None:
            return method(self, *operands, **options)
        return self._one_device.call(method, self, *operands, **options)

    return cast(Method, call)


class LU:
    """The factors of one square matrix, kept for many solves: `LU(a).solve(b)`.

    Results have a's kind, device and precision. Every call waits for its work, so none can be part of a CUDA graph, and
    only solve can be traced. Several threads may use one object at once. Later changes to a do not reach it. It can be
    copied and pickled.

    Args:
        a: A matrix of shape (n, n). If it is singular, whatever needs its inverse raises LinAlgError.
        equilibrate: Scales rows and columns by powers of two before factoring, if they are badly scaled.
        refine: Keeps a copy of a, refines every solution against it, and allows solve_with_bounds.
        lower_precision: Factors a matrix of doubles in single precision, and refines. If that does not give full
            accuracy, it is factored again in double.
        overwrite_a: Allows the object to take a's memory, if that is writable and in Fortran order. It then holds
            unspecified values, and may be written only for the next refill.
        ngpu: Deals the factors out to so many GPUs, of which a's must be the first.
    """

    __module__ = "getrf"  # the name that a pickle holds

    def __init__(
        self,
        a: Any,
        *,
        equilibrate: bool = False,
        refine: bool = False,
        lower_precision: bool = False,
        overwrite_a: bool = False,
        ngpu: int = 1,
    ) -> None:
        framework, (matrix,) = prepare({"a": a})
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise np.linalg.LinAlgError(f"a must be one square matrix, but has shape {tuple(matrix.shape)}")
        if not 1 <= operator.index(ngpu) <= 16:
            raise ValueError(f"ngpu must be between 1 and 16, not {ngpu}")
        options = _EQUILIBRATE * bool(equilibrate) | _REFINE * bool(refine) | _LOWER_PRECISION * bool(lower_precision)
        self._describe(framework, matrix, options, operator.index(ngpu))
        self._create(matrix, overwrite_a)

    def _describe(self, framework: Framework, matrix: Array, options: int, ngpu: int) -> None:
        self._framework, self._options, self._ngpu = framework, options, ngpu
        self._order: int = matrix.shape[0]
        self._refines = bool(options & (_REFINE | _LOWER_PRECISION))
        self._numpy_type = np.dtype(framework.dtype_name(matrix))
        self._torch = cast(Any, framework if framework.xp.__name__ == "torch" else None)
        self._tracked = self._torch.tracked(matrix) if self._torch else None
        self._one_device = cast(Any, framework).OneDevice(matrix) if framework.xp.__name__ == "jax.numpy" else None
        self._refills = 0
        self._figures: dict[str, float] = {}  # from a pickle that has no matrix to find them from
        self._make_template(matrix)

    @_in_its_place
    def _make_template(self, matrix: Array) -> None:
        self._template = self._framework.row_major_copy(matrix[:0])  # of the results' kind, device and type

    @_in_its_place
    def _create(self, matrix: Array, overwrite: bool) -> None:
        framework, stream = self._framework, self._stream()
        # The factors lie by columns: in a's own memory, or in a copy of the framework's. A host matrix may go to a GPU,
        # which transposes it faster.
        by_columns, self._overwritten = True, None
        if overwrite and framework.is_row_major(matrix.T, writable=True):
            stored = self._overwritten = matrix.T
            self._note_overwriting()
        elif stream is None and framework.is_row_major(matrix, writable=False):
            stored, by_columns = matrix, False
        else:
            stored = framework.row_major_copy(matrix.T)
        exported = framework.export(stored)
        self._factors = _core.Factors(exported, by_columns, self._ngpu, self._options, stream, listener.get())

    def _note_overwriting(self) -> None:
        if (
            self._torch and self._overwritten is not None
        ):  # a backward pass that needs its values must notice their loss
            self._framework.xp.autograd.graph.increment_version(self._overwritten)

    @_in_its_place
    def refill(self, a: Any) -> None:
        """Factors another matrix of the same shape in the same memory, after rounding it to the object's precision.

        No other thread may use the object meanwhile. After an interruption, it must be refilled again.
        """
        framework, matrix = self._framework, self._operand(a, "a")
        if tuple(matrix.shape) != self.shape:
            raise ValueError(f"a has shape {tuple(matrix.shape)}, but the factors have {self.shape}")
        tracked = self._torch.tracked(matrix) if self._torch else None
        by_columns = framework.is_row_major(matrix.T, writable=False)
        stored = matrix.T if by_columns else matrix
        # Another view of the object's own memory would be overwritten while it is read.
        if not by_columns and (self._overwritten is not None or not framework.is_row_major(matrix, writable=False)):
            stored = framework.row_major_copy(matrix)
        exported = framework.export(stored)
        self._refills += 1
        self._note_overwriting()
        self._factors.refill(exported, by_columns, self._stream(), listener.get())
        self._tracked, self._figures = tracked, {}

    def __getstate__(self) -> dict[str, Any]:
        """docs/python.md describes the format."""
        self._refuse_derivatives("a copy or a pickle of an LU")
        state: dict[str, Any] = {
            "version": _PICKLE_VERSION,
            "framework": self._framework.xp.__name__.partition(".")[0],
            "device": self._framework.device_of(self._template),
            "options": self._options,
            "ngpu": self._ngpu,
        }
        if self._refines:
            scaled, rows, columns = self._scaled_matrix()
            state["a"] = scaled / columns / rows[:, None]
        else:
            state["figures"] = {"1": self.rcond(1), "I": self.rcond("I"), "growth": self.reciprocal_pivot_growth()}
        if not self.in_lower_precision:  # which asking for the factors would end
            state["lu"] = np.empty(self.shape, self._numpy_type)
            state["ipiv"], state["scales"] = self._copy_factors(state["lu"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise pickle.UnpicklingError(f"this LU has format {state['version']}, which needs a later getrf")
        framework = cast(Framework, importlib.import_module(f"._{state['framework']}", __package__))
        a, lu = (framework.on_device(state[key], *state["device"]) if key in state else None for key in ("a", "lu"))
        self._describe(framework, a if lu is None else lu, state["options"], state["ngpu"])
        if lu is None:
            return self._create(a, False)
        self._figures, self._overwritten = state.get("figures", {}), None
        ipiv, scales = (_numpy.as_plain_array(state[key], key) for key in ("ipiv", "scales"))
        exported = None if a is None else framework.export(a)
        self._factors = _core.Factors(
            framework.export(lu), ipiv, scales, exported, self._ngpu, self._options, self._stream()
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self._order, self._order

    @property
    def dtype(self) -> Any:
        return self._template.dtype

    @property
    def in_lower_precision(self) -> bool:
        """Whether lower_precision has taken effect, and has been enough so far."""
        return self._factors.in_lower_precision()

    @_in_its_place
    def solve(self, b: Any, trans: int | str = 0) -> Array:
        """Solves a @ x = b.

        b and trans are as for lu_solve, but b is first rounded to a's precision. With PyTorch, x is differentiable in
        a and b, in both modes.
        """
        letter, sides = trans_letter(trans), self._array(b, "b")
        if self._needs_two_parts(sides):
            with on_device_of(self._framework, sides):
                return self.solve(sides.real, trans) + 1j * self.solve(sides.imag, trans)
        sides = self._framework.astype(sides, self._numpy_type.name)
        columns = self._as_one_matrix(sides)
        if self._framework.is_traced(columns):
            x = self._solve_with_constants(columns, letter)
        elif self._torch and (self._is_differentiated() or not self._torch.is_plain(columns)):
            x = self._torch.solve_with(functools.partial(self._solve_at, self._refills), self._tracked, columns, letter)
        else:
            x = self._solve(columns, letter)
        return self._shaped_like(x, sides)

    @_in_its_place
    def solve_with_bounds(self, b: Any, trans: int | str = 0) -> BoundedSolution:
        """As solve, with error bounds in the shape of x less its axis of n.

        Needs refine or lower_precision, and a b of no higher precision than a's.
        """
        if not self._refines:
            raise ValueError("error bounds need LU(a, refine=True)")
        given = self._array(b, "b")
        letter, sides = trans_letter(trans), self._operand(given, "b")
        if not np.can_cast(self._framework.dtype_name(given), self._numpy_type):
            raise TypeError(
                "b counts as double, but a is single, and the bounds would not cover b's rounding; convert one"
            )
        self._refuse_derivatives("LU.solve_with_bounds", sides)
        columns = self._as_one_matrix(sides)
        errors = np.zeros((2, columns.shape[1]))
        x = self._shaped_like(self._solve(columns, letter, errors), sides)
        shape = (*sides.shape[:-2], sides.shape[-1]) if sides.ndim > 1 else ()
        return BoundedSolution(x, *(self._from_host(part.reshape(shape)) for part in errors))

    @_in_its_place
    def inv(self) -> Array:
        """The inverse, which is refined only where it has a derivative."""
        if self._is_differentiated():
            return self.solve(self._framework.xp.eye(self.shape[0], dtype=self.dtype, device=self._template.device))
        return self._inverse()

    @_in_its_place
    def slogdet(self) -> SlogdetResult:
        """The sign of the determinant, and the logarithm of its magnitude."""
        sign, logarithm = self._sign_and_logarithm("slogdet")
        parts = self._numpy_type.type(sign), np.finfo(self._numpy_type).dtype.type(logarithm)
        result = SlogdetResult(*(self._from_host(part) for part in parts))
        if self._is_differentiated():
            return SlogdetResult(*self._torch.slogdet_with_tangent(*result, self._tracked, self._inverse()))
        return result

    @_in_its_place
    def det(self) -> Array:
        """The determinant. As in NumPy it comes from the logarithm, and so loses some digits."""
        sign, logarithm = self._sign_and_logarithm("det")
        # In two steps, since a complex sign times infinity is NaN.
        first, rest = min(logarithm, 700), np.clip(logarithm - 700, 0, 700)
        value = self._from_host(self._numpy_type.type(sign * np.exp(first) * np.exp(rest)))
        return self._torch.det_with_tangent(value, self._tracked) if self._is_differentiated() else value

    @_in_its_place
    def schur(self, b: Any, c: Any, d: Any) -> Array:
        """The Schur complement d - c @ inv(a) @ b, for b of shape (n, k), c of shape (m, n) and d of shape (m, k)."""
        blocks = {name: self._operand(x, name) for name, x in {"b": b, "c": c, "d": d}.items()}
        self._refuse_derivatives("LU.schur", *blocks.values())
        shapes = [tuple(x.shape) for x in blocks.values()]
        if len(shapes[2]) != 2 or shapes[:2] != [(self.shape[0], shapes[2][1]), (shapes[2][0], self.shape[0])]:
            raise ValueError(f"b, c and d have shapes {shapes}, which are not (n, k), (m, n) and (m, k)")
        copies = [self._framework.row_major_copy(x) for x in blocks.values()]
        right, below, corner = (self._framework.export(x) for x in copies)
        self._check(self._factors.schur(right, below, corner, self._stream()))
        return copies[2]

    def rcond(self, norm: float | str = 1) -> float:
        """Estimates the reciprocal condition number, of the equilibrated matrix, in the norm 1 or inf."""
        letter = {1: "1", "1": "1", math.inf: "I", "inf": "I", "I": "I"}.get(norm)
        if letter is None:
            raise ValueError(f"norm must be 1 or inf, not {norm!r}")
        return self._figures[letter] if self._figures else self._factors.rcond(letter, self._stream())

    def reciprocal_pivot_growth(self) -> float:
        """max |a| / max |U|. Far below 1, it warns that rcond and the solutions may be poor."""
        return self._figures["growth"] if self._figures else self._factors.pivot_growth(self._stream())

    @_in_its_place
    def factors(self) -> ScaledFactors:
        """A copy of the factors. The scales are all 1 unless a was equilibrated."""
        self._refuse_derivatives("LU.factors")
        lu = self._new_matrix()
        ipiv, scales = self._copy_factors(self._framework.export(lu))
        return ScaledFactors(lu, *(self._from_host(part) for part in (ipiv - 1, *scales)))

    def _new_scales(self) -> Array:
        return np.empty((2, self.shape[0]), np.finfo(self._numpy_type).dtype)

    def _copy_factors(self, lu: Any) -> tuple[Array, Array]:
        """Fills lu, and gives ipiv and the scales on the host."""
        ipiv, scales = np.empty(self.shape[0], np.int32), self._new_scales()
        self._factors.get(lu, ipiv, scales, self._stream())
        return ipiv, scales

    def _scaled_matrix(self) -> tuple[Array, Array, Array]:
        """With the scales of its rows and columns, on the host. Only an object that refines has it."""
        scaled, scales = np.empty(self.shape, self._numpy_type), self._new_scales()
        self._factors.get_scaled_matrix(scaled, scales, self._stream())
        return scaled, scales[0], scales[1]

    def _sign_and_logarithm(self, method: str) -> tuple[complex, float]:
        if self._tracked is not None and self._tracked.requires_grad and self._framework.xp.is_grad_enabled():
            raise NotImplementedError(f"LU.{method} has no gradient; call getrf.{method}, or use torch.no_grad()")
        sign, logarithm = self._factors.slogdet(self._stream())
        return sign if self._numpy_type.kind == "c" else sign.real, logarithm

    def _inverse(self) -> Array:
        x = self._new_matrix()
        self._check(self._factors.invert(self._framework.export(x), self._stream()))
        return x

    def _stream(self) -> int | None:
        return self._framework.stream(self._template)

    def _from_host(self, x: Any) -> Array:
        return self._framework.asarray(x, "a result", self._template)[()]

    def _new_matrix(self) -> Array:
        zero = self._from_host(np.zeros((1, 1), self._numpy_type))
        return self._framework.row_major_copy(self._framework.xp.broadcast_to(zero, self.shape))

    def _array(self, x: Any, name: str) -> Array:
        """Of the object's kind and device."""
        framework, arrays = as_arrays({"the LU": self._template, name: x})
        if framework is not self._framework:
            raise TypeError(f"{name} belongs to {framework.xp.__name__}, but the LU to {self._framework.xp.__name__}")
        return in_one_precision(framework, {name: arrays[name]})[0]

    def _needs_two_parts(self, x: Array) -> bool:
        return self._framework.dtype_name(x).startswith("complex") and self._numpy_type.kind != "c"

    def _operand(self, x: Any, name: str) -> Array:
        """Of the object's type too."""
        operand = self._array(x, name)
        if self._needs_two_parts(operand):
            raise TypeError(f"{name} is complex, but a is real; pass its two parts separately, or make a complex")
        return self._framework.astype(operand, self._numpy_type.name)

    def _as_one_matrix(self, b: Array) -> Array:
        *stack, rows, columns = solution_shape(self.shape, "a", b.shape)
        with on_device_of(self._framework, b):
            return (self._framework.xp.moveaxis(b, (-2,), (0,)) if stack else b).reshape(
                rows, math.prod(stack) * columns
            )

    def _shaped_like(self, x: Array, b: Array) -> Array:
        """torch.vmap has a rule for moveaxis only with tuples."""
        if b.ndim == 1:
            return x[:, 0]
        return self._framework.xp.moveaxis(x.reshape(self.shape[0], *b.shape[:-2], b.shape[-1]), (0,), (-2,))

    def _solve(self, b: Array, trans: str, errors: Any = None) -> Array:
        x = self._framework.row_major_copy(b)
        self._check(self._factors.solve(trans, self._framework.export(x), errors, self._stream()))
        return x

    def _solve_at(self, refills: int, b: Array, trans: str) -> Array:
        if refills != self._refills:
            raise RuntimeError("this derivative needs factors that LU.refill has replaced")
        return self._solve(b, trans)

    def _solve_with_constants(self, b: Array, trans: str) -> Array:
        """For a trace, which gets a copy of the factors."""
        lu = np.empty(self.shape, self._numpy_type)
        ipiv, scales = self._copy_factors(lu)
        for zero in np.flatnonzero(lu.diagonal() == 0):
            self._check(zero + 1)
        constant = functools.partial(self._framework.asarray, name="a constant", like=b)
        before, after = map(constant, scales if trans == "N" else scales[::-1])
        factors, b = (constant(lu), constant(ipiv - 1)), before[:, None] * b
        x = lu_solve(factors, b, trans)
        if self._refines:
            a = self._scaled_matrix()[0]
            a = constant({"N": a, "T": a.T, "C": a.T.conj()}[trans])
            for _ in range(_TRACED_REFINEMENT_STEPS):
                x = x + lu_solve(factors, b - self._framework.product(a, x), trans)
        x = after[:, None] * x
        return x if self._tracked is None else self._torch.computed_from(x, self._tracked)

    def _is_differentiated(self, *operands: Array) -> bool:
        """Whether PyTorch follows a or an operand, in either mode."""
        followed = (x for x in (self._tracked, *operands) if x is not None)
        return self._torch is not None and any(map(self._torch.is_differentiated, followed))

    def _refuse_derivatives(self, what: str, *operands: Array) -> None:
        if self._is_differentiated(*operands):
            raise NotImplementedError(f"{what} has no derivative; detach its tensors, or use torch.no_grad()")

    @staticmethod
    def _check(info: int) -> None:
        if info > 0:
            raise singular_error((), 0, info)
