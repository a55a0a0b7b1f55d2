"""Each setting holds at every size, for one matrix and for a stack."""

import json
import re

import pytest
from support import python_output

SHAPES = [(1, 1), (4, 4), (100, 100), (3, 4, 4), (2, 100, 100)]
PROGRAM = """
    import getrf, json, numpy as np, os, sys
    trace = os.environ.get("GETRF_TRACE", "")
    for shape in {shapes}:
        identity = np.broadcast_to(np.eye(shape[-1]), shape).copy()
        a, pivots = 2 * identity, np.broadcast_to(np.arange(shape[-1]), shape[:-1])
        for name, call, expected in [
            ("solve", lambda: getrf.solve(a, a), identity),
            ("inv", lambda: getrf.inv(a), identity / 2),
            ("det", lambda: getrf.det(a), 2.0 ** shape[-1]),
            ("slogdet", lambda: getrf.slogdet(a).sign, 1),
            ("lu_factor", lambda: getrf.lu_factor(a)[0], a),
            ("lu_solve", lambda: getrf.lu_solve((a, pivots), a), identity),
        ]:
            try:
                assert (call() == expected).all(), (name, shape)
            except RuntimeError as error:
                print("raised", error, file=sys.stderr)
            if os.path.exists(trace):
                print("traced", *json.load(open(trace)), file=sys.stderr)
                os.remove(trace)
            print("=", json.dumps([name, shape]), file=sys.stderr)
"""


def outputs(shapes=SHAPES, **settings):
    """What each function printed for each shape."""
    text = python_output(PROGRAM.format(shapes=shapes), GETRF_LOG="1", **settings).stderr
    found = [(*json.loads(call), output) for output, call in re.findall(r"(.*?)^= (.*?)\n", text, re.M | re.S)]
    assert len(found) == 6 * len(shapes)
    return found


def paths(output):
    return set(re.findall(r"path=(\S+)", output))


@pytest.mark.parametrize(
    ("settings", "offloads"),
    [
        ({}, lambda shape: False),
        ({"GETRF_OFFLOAD_MIN": "0"}, lambda shape: True),
        ({"GETRF_OFFLOAD_MIN": "20"}, lambda shape: shape[-1] >= 20),
        ({"GETRF_REPRODUCIBLE": "1"}, lambda shape: shape != [3, 4, 4]),
    ],
    ids=["default", "offload all", "offload from 20", "reproducible"],
)
def test_the_log_shows_the_route_that_was_set(settings, offloads):
    for name, shape, output in outputs(**settings):
        assert paths(output) == {"offload" if offloads(shape) else "cpu"}, (name, shape, output)
        assert ("getrf_dgetri" in output) == (name == "inv")


def test_large_matrices_can_be_kept_on_the_cpu():
    for name, shape, output in outputs([(400, 400), (2, 400, 400)], GETRF_OFFLOAD_MIN="401"):
        assert paths(output) == {"cpu"}, (name, shape, output)


def test_the_host_back_end_writes_a_trace(tmp_path):
    settings = {"GETRF_BACKEND": "host", "GETRF_OFFLOAD_MIN": "0", "GETRF_TRACE": str(tmp_path / "lu.json")}
    for name, shape, output in outputs(**settings):
        assert "backend=host" in output and "traced traceEvents" in output, (name, shape, output)


def test_a_cap_on_memory_sends_the_inverse_out_of_core():
    for name, _, output in outputs([(1000, 1000)], GETRF_MAX_DEVICE_MEMORY="6000000"):
        assert name != "inv" or paths(output) == {"out-of-core"}, output


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"GETRF_BACKEND": "cuda", "CUDA_VISIBLE_DEVICES": "-1"}, "needs a GPU"), ({"GETRF_NB": "wide"}, "GETRF_NB")],
    ids=["no GPU", "bad value"],
)
def test_a_setting_that_cannot_be_met_is_an_error(settings, message):
    for name, shape, output in outputs(**settings):
        assert re.search(f"raised .*{message}", output), (name, shape, output)


@pytest.mark.parametrize(
    ("settings", "shown"), [({"GETRF_PANEL": "lapack"}, "panel=lapack"), ({"GETRF_MATH": "integer"}, "integer=")]
)
def test_the_factorization_follows_its_settings(settings, shown):
    for name, _, output in outputs([(300, 300)], **settings):
        assert name == "lu_solve" or shown in output, output
