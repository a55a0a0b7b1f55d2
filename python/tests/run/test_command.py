"""getrf-run as a command: what it passes on, and what it says."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import getrf
from getrf._run import LIBRARY, preloading
from run.launch import FOLDER, GETRF_RUN, environment, routines_on, run


def test_passes_on_arguments_and_status() -> None:
    result = run("sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", "--help", "--", "two words", "")
    assert (result.returncode, result.stdout, result.stderr) == (7, "--help|--|two words||", "")
    assert run("--", "echo", "-n", "--").stdout == "--"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGPIPE])
def test_signals_reach_the_command(number: signal.Signals) -> None:
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN and number == signal.SIGINT:
        pytest.skip("a background job ignores SIGINT")
    with subprocess.Popen([*GETRF_RUN, "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin and process.stdout
        process.stdin.write(b"started\n")
        assert process.stdout.readline() == b"started\n"
        process.send_signal(number)
        assert process.wait(60) == -number


def test_says_what_it_cannot_run(tmp_path: Path) -> None:
    script = tmp_path / "script.py"
    script.touch()
    for command, status, message in [
        ([], 2, "no command"),
        (["no-such-command"], 127, "'no-such-command': No such file"),
        ([str(script)], 126, f"try: getrf-run python {script}"),
    ]:
        result = run(*command)
        assert result.returncode == status and message in result.stderr


def test_keeps_other_preloads() -> None:
    before = {"LD_PRELOAD": "libmkl_rt.so /old/libgetrf_preload.so:/lib/libasan.so.8"}
    assert preloading(Path("/new/libgetrf_preload.so"), before) == {
        "LD_PRELOAD": "/lib/libasan.so.8:/new/libgetrf_preload.so:libmkl_rt.so"
    }
    assert "/libm.so" in run("cat", "/proc/self/maps", LD_PRELOAD="libm.so.6").stdout


def test_brings_only_itself_into_other_programs() -> None:
    def files(maps: str) -> set[str]:
        return {Path(line).name for line in maps.splitlines() if ".so" in line}

    plain = subprocess.check_output(["cat", "/proc/self/maps"], text=True)
    assert files(run("cat", "/proc/self/maps", GETRF_LOG="1").stdout) - files(plain) == {LIBRARY.name}


def copy_of_package(folder: Path) -> str:
    shutil.copytree(Path(getrf.__file__).parent, folder / "getrf")
    return str(folder)


def test_path_with_spaces(tmp_path: Path) -> None:
    command = [sys.executable, FOLDER / "programs.py", "solve", "8"]
    result = run(*command, PYTHONPATH=copy_of_package(tmp_path / "my files"), GETRF_LOG="1", GETRF_OFFLOAD_MIN="0")
    assert result.returncode == 0 and routines_on("offload", result.stderr) == {"dgesv"}


def test_path_with_a_colon(tmp_path: Path) -> None:
    folder = copy_of_package(tmp_path / "a:b")
    result = subprocess.run([*GETRF_RUN, "true"], cwd=folder, env=environment(), capture_output=True, text=True)
    assert result.returncode == 125 and "the loader cannot read the path" in result.stderr


def test_libgetrf_that_cannot_be_loaded(tmp_path: Path) -> None:
    (tmp_path / "libgetrf.so.0").write_text("not a library")
    command = ["env", f"LD_LIBRARY_PATH={tmp_path}", sys.executable, str(FOLDER / "programs.py"), "solve", "8", "3"]
    result = run(*command, GETRF_OFFLOAD_MIN="0")
    assert result.returncode == 0 and result.stderr.count("getrf: warning:") == 1
