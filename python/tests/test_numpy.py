"""NumPy's arrays as people have them."""

import array

import numpy as np
import pytest
from support import DTYPES, assert_close, random, regular

import getrf


def read_only(x):
    x = np.asfortranarray(x)
    x.flags.writeable = False
    return x


def misaligned(x):
    return np.frombuffer(bytearray(b"." + x.tobytes()), x.dtype, offset=1).reshape(x.shape)


def record_field(x):
    records = np.zeros(x.shape, [("value", x.dtype), ("weight", x.real.dtype)])
    records["value"] = x
    return records["value"]


FORMS = {
    "fortran": np.asfortranarray,
    "sliced": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "broadcast": lambda x: np.broadcast_to(x, (2, *x.shape)),
    "read-only": read_only,
    "other byte order": lambda x: x.astype(x.dtype.newbyteorder()),
    "misaligned": misaligned,
    "record field": record_field,
    "nested lists": lambda x: x.tolist(),
    "memoryview": memoryview,
}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [4, 70])
@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_numpys_result(form, n, dtype):
    a, b = FORMS[form](regular(n, n, dtype=dtype) / n**0.5), FORMS[form](random(n, 2, dtype=dtype))
    before = np.array(a), np.array(b)
    x = getrf.solve(a, b)
    assert x.flags.c_contiguous and x.flags.writeable
    assert_close(x, np.linalg.solve(*before))
    assert_close(getrf.inv(a), np.linalg.inv(before[0]))
    assert_close(getrf.det(a), np.linalg.det(before[0]))
    assert_close(getrf.lu_solve(getrf.lu_factor(a), b), x)
    assert np.array_equal(a, before[0]) and np.array_equal(b, before[1])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [3, 40])
def test_one_matrix_gives_scalars(n, dtype):
    a = np.eye(n, dtype=dtype)
    assert type(getrf.det(a)) is type(np.linalg.det(a))
    assert [type(part) for part in getrf.slogdet(a)] == [type(part) for part in np.linalg.slogdet(a)]


def test_determinants_beyond_the_range():
    assert getrf.det(np.diag([1e200, -1e200])) == -np.inf and getrf.det(np.diag([1e-200, 1e-200])) == 0
    assert getrf.slogdet(np.diag([5e-324, -np.inf])) == (-1, np.inf)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_other_containers():
    class OnlyDLPack:
        def __dlpack__(self, **options):
            return np.array([[1.0, 2], [4, 3]]).__dlpack__(**options)

    assert getrf.solve(OnlyDLPack(), array.array("i", [5, 10])).tolist() == [1, 2]
    assert type(getrf.inv(np.matrix([[2.0]]))) is np.matrix


def test_a_class_with_its_own_rules_gets_a_plain_array():
    class Metres(np.ndarray):
        def __array_function__(self, *call):
            return NotImplemented

    a = np.array([[2.0]]).view(Metres)
    for x in getrf.inv(a), getrf.solve(a, a), getrf.solve([[4]], a), getrf.lu_factor(a)[0], getrf.LU(a).solve(a):
        assert type(x) is np.ndarray
    assert getrf.inv(a) == 0.5


def test_overwriting_happens_only_where_asked_and_possible():
    a, b = np.asfortranarray(regular(5, 5)), random(5)
    expected = np.linalg.solve(a, b)
    protected = read_only(a.copy())
    assert not np.shares_memory(getrf.lu_factor(protected, overwrite_a=True)[0], protected)
    getrf.LU(protected, overwrite_a=True)
    assert np.array_equal(protected, a)
    factors = getrf.lu_factor(a, overwrite_a=True)
    assert np.shares_memory(factors[0], a)
    assert not np.shares_memory(getrf.lu_solve(factors, read_only(b.copy()), overwrite_b=True), b)
    getrf.lu_solve(factors, b, overwrite_b=True)
    assert_close(b, expected)


def test_a_long_inverse_on_the_cpu_goes_in_steps():
    a = regular(2100, 2100, dtype="float32")
    assert_close(getrf.inv(a) @ a[:, -3:], np.eye(2100, dtype="float32")[:, -3:])


def test_large_copies_and_solves_in_steps():
    a = regular(1100, 1100)
    x = getrf.solve(a[::-1], random(1100, 7300))
    assert_close(a[::-1] @ x[:, -3:], random(1100, 7300)[:, -3:])


def test_a_matrix_too_large_for_memory_says_how_much_it_needs():
    with pytest.raises(MemoryError, match=f"cannot allocate {2**31} MiB"):
        getrf.det(np.broadcast_to(1.0, (2**24, 2**24)))
