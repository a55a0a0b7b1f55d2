import pytest
from support import succeed

from run.launch import FOLDER


@pytest.fixture
def module_over(tmp_path):
    """Builds a module that calls a mock library, whose routines return the status, as mock.c describes."""

    def build(kind, soname, status):
        module = tmp_path / f"over_{soname.replace('.', '_')}.so"
        cc = "cc", "-shared", "-fPIC", f"-D{kind}", FOLDER / "mock.c"
        # As in NVIDIA's libraries, each symbol's version is the soname.
        versions = [] if kind == "LAPACK" else ["-Wl,--default-symver"]
        succeed(*cc, "-o", tmp_path / soname, f"-DSTATUS={status}", f"-Wl,-soname,{soname}", *versions)
        succeed(*cc, "-o", module, f"-L{tmp_path}", f"-l:{soname}", f"-Wl,-rpath,{tmp_path},-z,now")
        return str(module)

    return build
