"""Starts commands under getrf-run, and reads their logs."""

import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from support import succeed

import getrf

FOLDER = Path(__file__).parent
PACKAGE = Path(getrf.__file__).parent
# pip's --target has a bin of its own.
GETRF_RUN = shutil.which("getrf-run", path=f"{PACKAGE.parent / 'bin'}:{sysconfig.get_path('scripts')}") or "getrf-run"


def environment(**settings):
    """The present one, with these settings of libgetrf and no others."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GETRF_")} | settings


def run(*command, **settings):
    return succeed(GETRF_RUN, *command, env=environment(**settings))


def program(*arguments, python=sys.executable, **settings):
    """Runs one of programs.py. -E keeps our packages from another Python."""
    isolation = [] if python == sys.executable else ["-E"]
    return run(python, *isolation, FOLDER / "programs.py", *arguments, **settings)


def routines_on(path, log):
    """The routines that the log shows with this path, without the prefix and suffix of a LAPACK's symbols."""
    return set(re.findall(rf"^getrf: (?:scipy_)?([a-zA-Z]+)\w* .*path={path}\b", log, re.MULTILINE))


def in_four_precisions(*names, letters="sdcz"):
    return {name.replace("?", letter) for name in names for letter in letters}


CUSOLVER = in_four_precisions("cusolverDn?getrf", "cusolverDn?getrs", letters="SDCZ")
CUBLAS = in_four_precisions("cublas?getrfBatched", "cublas?getrsBatched", "cublas?getriBatched", letters="SDCZ")
