"""The command getrf-run."""

import argparse
import os
import re
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

LIBRARY = Path(__file__).resolve().parent / "lib" / "libgetrf_preload.so"


def preloading(library: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment with the library added to LD_PRELOAD."""
    result = dict(environment)
    entry = str(library)
    if ":" in entry or (" " in entry and ";" in entry):
        raise ValueError(f"the loader cannot read the path '{entry}'; install getrf where the path has no ':' or ';'")
    if " " in entry:
        # A space ends an entry of LD_PRELOAD, but not one of the search path.
        entry = library.name
        result["LD_LIBRARY_PATH"] = ":".join(filter(None, [result.get("LD_LIBRARY_PATH"), str(library.parent)]))
    others = [other for other in re.findall("[^ :]+", result.get("LD_PRELOAD", "")) if Path(other).name != library.name]
    # Ours must come before a preloaded LAPACK, and AddressSanitizer before everything.
    result["LD_PRELOAD"] = ":".join(sorted([entry, *others], key=lambda other: "asan" not in Path(other).name))
    return result


def main() -> NoReturn:
    """Replaces this process by the command, which so keeps its exit status and gets its signals."""
    parser = argparse.ArgumentParser(
        prog="getrf-run",
        usage="getrf-run COMMAND [ARGUMENT...]",
        description="Runs a command with libgetrf in place of the LU routines of LAPACK, cuSOLVER and cuBLAS.",
        epilog="Example: GETRF_LOG=1 getrf-run python script.py prints a line for each call, and who did its work.",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a program and its arguments")
    command = parser.parse_args().command
    if command[:1] == ["--"]:
        del command[0]
    if not command or not command[0]:
        parser.error("there is no command to run, such as: python script.py")
    try:
        environment = preloading(LIBRARY, os.environ)
    except ValueError as error:
        parser.exit(125, f"getrf-run: {error}\n")
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except OSError as error:
        hint = f"; try: getrf-run python {command[0]}" if command[0].endswith(".py") else ""
        print(f"getrf-run: cannot run '{command[0]}': {error.strerror}{hint}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


if __name__ == "__main__":
    main()
