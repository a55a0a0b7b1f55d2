"""Solves systems with the getrf that is installed for this Python, directly and through its getrf-run.

With GETRF_REQUIRE_GPU=1, a GPU must do the work.
"""

import os
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import {module}, numpy as np
a = np.random.default_rng(0).random((2000, 2000))
assert abs({module}.solve(a, a @ np.ones(2000)) - 1).max() < 1e-7
"""


def check(module: str, *launcher: Path) -> None:
    needs_gpu = os.environ.get("GETRF_REQUIRE_GPU") == "1"
    environment = os.environ | {"GETRF_LOG": "1", "GETRF_OFFLOAD_MIN": "0"}
    command: list[str | Path] = [*launcher, sys.executable, "-I", "-c", PROGRAM.format(module=module)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    print(done.stderr, end="")
    if done.returncode != 0 or "path=offload backend=" + ("cuda" if needs_gpu else "") not in done.stderr:
        sys.exit(f"failed: {module}.solve")


check("getrf")
check("numpy.linalg", Path(sys.executable).with_name("getrf-run"))
