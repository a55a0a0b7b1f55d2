"""Starts commands under getrf-run, and reads their logs."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import getrf

FOLDER = Path(__file__).parent
PACKAGE = Path(getrf.__file__).parent
# pip's --target has a bin of its own.
GETRF_RUN = shutil.which("getrf-run", path=f"{PACKAGE.parent / 'bin'}:{sysconfig.get_path('scripts')}") or "getrf-run"


def environment(**settings: str) -> dict[str, str]:
    """The present one, with these settings of libgetrf and no others."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GETRF_")} | settings


def run(*command: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
    """The command must succeed."""
    result = subprocess.run([GETRF_RUN, *command], env=environment(**settings), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-3000:]
    return result


def program(*arguments: str | Path, python: str = sys.executable, **settings: str) -> subprocess.CompletedProcess[str]:
    """Runs one of programs.py. -E keeps our packages from another Python."""
    isolation = [] if python == sys.executable else ["-E"]
    return run(python, *isolation, FOLDER / "programs.py", *arguments, **settings)


def routines_on(path: str, log: str) -> set[str]:
    """The routines that the log shows with this path, without the prefix and suffix of a LAPACK's symbols."""
    return set(re.findall(rf"^getrf: (?:scipy_)?([a-zA-Z]+)\w* .*path={path}\b", log, re.MULTILINE))


def in_four_precisions(*names: str, letters: str = "sdcz") -> set[str]:
    return {name.replace("?", letter) for name in names for letter in letters}


CUSOLVER = in_four_precisions("cusolverDn?getrf", "cusolverDn?getrs", letters="SDCZ")
CUBLAS = in_four_precisions("cublas?getrfBatched", "cublas?getrsBatched", "cublas?getriBatched", letters="SDCZ")
