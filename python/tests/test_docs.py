"""The examples of the documentation."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def examples():
    for page in "README.md", "docs/python.md":
        sources = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
        assert sources
        for number, source in enumerate(sources, 1):
            needs_gpu = "cupy" in source or "torch.cuda.graph" in source
            yield pytest.param(source, id=f"{page}-{number}", marks=[pytest.mark.gpu] * needs_gpu)


@pytest.mark.parametrize("source", list(examples()))
def test_example(source):
    for module in re.findall(r"^import (torch|cupy|jax)", source, re.MULTILINE):
        pytest.importorskip(module)
    exec(source, {"__name__": "example"})
