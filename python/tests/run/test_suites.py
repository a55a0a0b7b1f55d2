"""NumPy's and SciPy's own tests end under getrf-run as they do without it."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from run.launch import GETRF_RUN, environment, routines_on

MODULES = [
    "numpy.linalg.tests.test_linalg",
    *(f"scipy.linalg.tests.test_{name}" for name in ("basic", "decomp_lu", "lapack", "matfuncs", "solvers")),
]


def outcomes(module, folder, launcher, **settings):
    """What each test gave if it did not pass, and libgetrf's log."""
    command = [sys.executable, "-m", "pytest", "-qs", "-m", "not slow", "--junitxml=results.xml", "--pyargs", module]
    result = subprocess.run(
        [*launcher, *command], cwd=folder, env=environment(**settings), capture_output=True, text=True
    )
    assert result.returncode in (0, 1), result.stdout[-3000:]
    cases = ElementTree.parse(folder / "results.xml").iter("testcase")
    return {f"{case.get('classname')}.{case.get('name')}": [part.tag for part in case] for case in cases}, result.stderr


@pytest.mark.long
@pytest.mark.parametrize("module", MODULES)
def test_same_outcomes(module, tmp_path):
    expected, _ = outcomes(module, tmp_path, [])
    assert [] in expected.values()
    assert outcomes(module, tmp_path, [GETRF_RUN])[0] == expected
    got, log = outcomes(module, tmp_path, [GETRF_RUN], GETRF_OFFLOAD_MIN="0", GETRF_LOG="1")
    assert got == expected and routines_on("offload", log)
