import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

from run.launch import FOLDER


@pytest.fixture(scope="session")
def module_over(tmp_path_factory: pytest.TempPathFactory) -> Callable[[str, str, int | None], str]:
    """Builds a module that calls a library, as mock.c describes. With a status, the library is a mock."""
    folder = tmp_path_factory.mktemp("mocks")

    def compile_mock(kind: str, output: Path, *flags: str | Path) -> None:
        subprocess.run(["cc", "-shared", "-fPIC", f"-D{kind}", FOLDER / "mock.c", "-o", output, *flags], check=True)

    def build(kind: str, soname: str, status: int | None) -> str:
        module = folder / f"over_{soname.replace('.', '_')}.so"
        if status is not None and not module.exists():
            # As in NVIDIA's libraries, each symbol's version is the soname.
            versions = [] if kind == "LAPACK" else ["-Wl,--default-symver"]
            compile_mock(kind, folder / soname, f"-DSTATUS={status}", f"-Wl,-soname,{soname}", *versions)
        if not module.exists():
            compile_mock(kind, module, f"-L{folder}", f"-l:{soname}", f"-Wl,-rpath,{folder},-z,now")
        return str(module)

    return build
