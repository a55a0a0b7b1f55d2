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

ROOT = Path(__file__).parents[2]
ADVICE = "cannot use the GPU, since it was built without CUDA; install the CUDA Toolkit"


def test_the_version_is_the_librarys():
    assert importlib.metadata.version("getrf") == getrf.__version__


def test_another_version_of_the_library_is_refused(tmp_path):
    other, source = tmp_path / "other.so", 'const char* getrf_version(void) { return "9.9.9"; }'
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", other], input=source, text=True, check=True)
    environment = os.environ | {"LD_PRELOAD": str(other)}
    done = subprocess.run([sys.executable, "-c", "import getrf"], env=environment, capture_output=True, text=True)
    assert done.returncode == 1 and "ImportError" in done.stderr and "which is 9.9.9" in done.stderr


class Installation:
    """A new environment in a folder."""

    def __init__(self, folder):
        self.folder, self.programs = folder, folder / "venv/bin"
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.run(sys.executable, "-m", "venv", "venv")

    def run(self, *command, **variables):
        return succeed(*command, cwd=self.folder, env=self.environment | variables)

    def check(self):
        installed = self.run(self.programs / "pip", "freeze").stdout
        assert re.findall(r"^[\w.-]+", installed, re.MULTILINE) == ["getrf", "numpy"]
        self.run(self.programs / "python", ROOT / "testing/consumers/installed_package.py", GETRF_REQUIRE_GPU="0")
        needs = self.run("readelf", "--dynamic", *self.folder.glob("venv/lib/*/site-packages/getrf/**/*.so*")).stdout
        assert not [line for line in needs.splitlines() if "NEEDED" in line and ("blas" in line or "omp" in line)]


@pytest.mark.long
def test_pip_install_from_a_checkout(tmp_path):
    new = Installation(tmp_path)
    new.run(new.programs / "pip", "install", ROOT)
    new.check()


@pytest.fixture(scope="module")
def without_toolkit(tmp_path_factory):
    """From a git URL, on a machine that seems to have a GPU and no nvcc. It keeps what pip has printed."""
    new = Installation(tmp_path_factory.mktemp("without_toolkit"))
    new.run(ROOT / "testing/consumers/make-repository", "repository")
    tools = new.folder / "tools"
    tools.mkdir()
    (tools / "nvidia-smi").write_text("#!/bin/sh\necho 9.0\n")
    (tools / "nvidia-smi").chmod(0o755)
    new.run("cc", "-shared", "-xc", "/dev/null", "-o", tools / "libcuda.so.1")
    new.driver = {"LD_LIBRARY_PATH": str(tools)}

    for name in "CUDACXX", "CUDA_PATH", "CUDAToolkit_ROOT":
        new.environment.pop(name, None)
    folders = [folder for folder in [*os.get_exec_path(), "/usr/local/cuda/bin"] if Path(folder, "nvcc").exists()]
    new.printed = new.run(
        *(new.programs / "pip", "install", "--verbose", f"git+file://{new.folder}/repository"),
        "--config-settings=cmake.define.CMAKE_IGNORE_PATH=" + ";".join(folders),
        PATH=f"{tools}:{os.environ['PATH']}",
    ).stderr
    return new


@pytest.mark.long
def test_pip_install_from_a_git_url(without_toolkit):
    without_toolkit.check()


@pytest.mark.long
def test_the_build_says_that_it_found_no_toolkit(without_toolkit):
    assert "has a GPU, but no CUDA Toolkit was found" in without_toolkit.printed


@pytest.mark.long
@pytest.mark.parametrize("module", ["getrf", "np.linalg"])
def test_the_first_large_call_says_that_the_toolkit_was_missing(without_toolkit, module):
    new = without_toolkit
    launcher = [] if module == "getrf" else [new.programs / "getrf-run"]

    def warnings(n, **variables):
        source = f"import getrf, numpy as np; assert all({module}.det(np.eye({n})) == 1 for _ in range(3))"
        done = new.run(*launcher, new.programs / "python", "-Walways", "-c", source, **variables)
        return done.stderr.count(ADVICE)

    assert warnings(3000, **new.driver) == 1
    assert warnings(8, **new.driver) == 0
    assert warnings(3000, **new.driver, GETRF_BACKEND="host") == 0
    if "libcuda.so.1 " not in new.run("/sbin/ldconfig", "-p").stdout:
        assert warnings(3000, LD_LIBRARY_PATH="") == 0


@pytest.mark.long
def test_the_log_and_the_error_say_that_the_toolkit_was_missing(without_toolkit):
    new = without_toolkit
    program = new.programs / "python", "-Wignore", "-c"
    call = "import getrf, numpy as np\ntry: getrf.det(np.eye(3000))\nexcept RuntimeError as error: print(error)"
    assert ADVICE in new.run(*program, call, **new.driver, GETRF_LOG="1").stderr
    assert ADVICE in new.run(*program, call, **new.driver, GETRF_BACKEND="cuda").stdout
