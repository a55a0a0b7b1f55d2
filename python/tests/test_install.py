"""The package as pip installs it."""

import importlib.metadata
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import succeed

import getrf

PROGRAM = """
import getrf, numpy as np
a = np.random.default_rng(0).random((600, 600))
assert abs(a @ getrf.solve(a, a[0]) - a[0]).max() < 1e-10
assert abs(getrf.LU(a).solve(a[0]) - np.linalg.solve(a, a[0])).max() < 1e-8
"""


def test_the_version_is_the_librarys():
    assert importlib.metadata.version("getrf") == getrf.__version__


def test_another_version_of_the_library_is_refused(tmp_path):
    other, source = tmp_path / "other.so", 'const char* getrf_version(void) { return "9.9.9"; }'
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", other], input=source, text=True, check=True)
    environment = os.environ | {"LD_PRELOAD": str(other)}
    done = subprocess.run([sys.executable, "-c", "import getrf"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "ImportError" in done.stderr and "which is 9.9.9" in done.stderr


@pytest.mark.long
@pytest.mark.parametrize("options", [[], ["--config-settings=cmake.define.GETRF_CUDA=OFF"]], ids=["default", "no CUDA"])
def test_pip_install(tmp_path, options):
    """From the sources, into a new environment."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

    def run(*command):
        return succeed(*command, cwd=tmp_path, env=environment).stdout

    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", "venv")
    run(programs / "pip", "install", Path(__file__).parents[2], *options)
    assert re.findall(r"^[\w.-]+", run(programs / "pip", "freeze"), re.MULTILINE) == ["getrf", "numpy"]
    run(programs / "getrf-run", programs / "python", "-c", PROGRAM)
    needs = run("readelf", "--dynamic", *tmp_path.glob("venv/lib/*/site-packages/getrf/**/*.so*"))
    assert not [line for line in needs.splitlines() if "NEEDED" in line and ("blas" in line or "omp" in line)]
