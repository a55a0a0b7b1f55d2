"""The kinds of array that the tests run on, and their inputs."""

import functools
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import numpy as np
import pytest

import getrf

DTYPES = ["float32", "float64", "complex64", "complex128"]


def succeed(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


def python_output(source, **environment):
    """Runs a program in a new process, which must succeed."""
    return succeed(sys.executable, "-c", textwrap.dedent(source), env=os.environ | environment, timeout=300)


def in_new_process(test=None, **environment):
    """A decorator, with or without variables. The test's arguments travel as their repr."""
    if test is None:
        return functools.partial(in_new_process, **environment)

    @functools.wraps(test)
    def start(**arguments):
        imports = f"import sys; sys.path[:] = {sys.path}; from support import Kind; import {test.__module__} as tests"
        python_output(f"{imports}; tests.{test.__name__}.__wrapped__(**{arguments})", **environment)

    return start


@functools.cache
def has_gpu():
    try:
        return "GPU" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True).stdout
    except FileNotFoundError:
        return False


@dataclass(frozen=True)
class Kind:
    framework: str
    device: str

    @property
    def module(self):
        return pytest.importorskip(self.framework)

    def array(self, x):
        x = np.array(x)
        if self.framework == "torch":
            return self.module.from_numpy(x).to(self.device)
        if self.framework == "jax":
            if self.device == "cuda" and self.module.default_backend() == "cpu":
                pytest.skip("JAX has no CUDA plugin")
            return self.module.device_put(x, self.module.devices(self.device)[0])
        return self.module.asarray(x)

    def values(self, x):
        """Also checks that x is of this kind."""
        if self.framework == "torch":
            assert x.device.type == self.device
            return x.detach().cpu().resolve_conj().resolve_neg().numpy()
        if self.framework == "jax":
            assert x.devices() == {self.module.devices(self.device)[0]}
            return np.asarray(x)
        assert isinstance(x, self.module.ndarray | np.generic if self.framework == "numpy" else self.module.ndarray)
        return x.get() if self.framework == "cupy" else x


def kinds(*frameworks):
    devices = {"numpy": ["cpu"], "torch": ["cpu", "cuda"], "cupy": ["cuda"], "jax": ["cpu", "cuda"]}
    return [
        pytest.param(Kind(name, device), id=f"{name}-{device}", marks=[pytest.mark.gpu] * (device == "cuda"))
        for name in frameworks or devices
        for device in devices[name]
    ]


def random(*shape, dtype="float64", seed=0):
    generator = np.random.default_rng([seed, *shape])
    real, imaginary = generator.uniform(-1, 1, (2, *shape))
    return np.array(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def regular(*shape, dtype="float64", seed=0):
    """Well conditioned, but in need of row exchanges."""
    a = random(*shape, dtype=dtype, seed=seed)
    return a + (2 * np.sqrt(shape[-1]) * np.roll(np.eye(*shape[-2:]), 1, 0)).astype(dtype)


def assert_close(actual, expected, tolerance=500):
    """In shape and type, and in value to so many units of roundoff of the largest entry."""
    expected = np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    scale = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.finfo(expected.dtype).eps * scale)


def assert_each_close(actual, expected, tolerance=20):
    """Each part of each entry on its own."""
    for part in np.real, np.imag:
        np.testing.assert_allclose(part(actual), part(expected), rtol=tolerance * np.finfo(actual.dtype).eps)


def through_factors(trans):
    return lambda a, b: getrf.lu_solve(getrf.lu_factor(a), b, trans)


# The differentiable functions, with the shapes of their operands.
CASES = {
    "solve": (getrf.solve, (3, 3), (3,)),
    "solve, shared a": (getrf.solve, (3, 3), (2, 3, 2)),
    "solve, broadcast": (getrf.solve, (2, 1, 3, 3), (2, 3, 2)),
    "solve_banded": (lambda ab, b: getrf.solve_banded((2, 1), ab, b), (2, 1, 4, 3), (2, 3, 2)),
    "inv": (getrf.inv, (2, 3, 3)),
    "inv, one matrix": (getrf.inv, (3, 3)),
    "det": (getrf.det, (2, 4, 4)),
    "det, closed form": (getrf.det, (2, 3, 3)),
    "slogdet": (lambda a: tuple(getrf.slogdet(a)), (2, 3, 3)),
    "lu_factor, tall": (lambda a: getrf.lu_factor(a)[0], (4, 2)),
    "lu_factor, wide": (lambda a: getrf.lu_factor(a)[0], (2, 2, 3)),
    **{f"lu_solve, {trans}": (through_factors(trans), (3, 3), (2, 3, 1)) for trans in "NTC"},
}


def case(kind, name, dtype="float64"):
    function, a_shape, *b_shape = CASES[name]
    arrays = [regular(*a_shape, dtype=dtype) / 2, *(random(*shape, dtype=dtype) for shape in b_shape)]
    inputs = [kind.array(x) for x in arrays]
    return function, [x.requires_grad_() for x in inputs] if kind.framework == "torch" else inputs
