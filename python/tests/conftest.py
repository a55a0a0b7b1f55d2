import os

import pytest
from support import has_gpu, kinds

os.environ.setdefault("JAX_ENABLE_X64", "1")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a GPU")
    config.addinivalue_line("markers", "long: left to make test-long")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        (pytest.fail if os.environ.get("GETRF_REQUIRE_GPU") == "1" else pytest.skip)("there is no GPU")


@pytest.fixture(params=kinds())
def kind(request):
    return request.param
