"""NumPy's array files, judged by NumPy."""

import io
import itertools

import numpy as np
import pytest
from files import assert_same, convert, convert_all, convert_with_warnings, refusal
from pictures import noise


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def test_every_type_order_and_version(cuimg, rng):
    files, expected = [], []
    for kind, endian, order, channels in itertools.product(
        ["u1", "u2", "f4", "f8"], "<>", "CF", [1, 2, 3, 4]
    ):
        pixels = noise(rng, 131, 5, channels, np.dtype(kind))
        version = (1 + len(files) % 3, 0)
        files.append(npy(np.asarray(pixels, endian + kind, order), version))
        expected.append(pixels.astype(np.float32) if kind == "f8" else pixels)
    for file, actual, pixels in zip(files, convert_all(cuimg, files), expected, strict=True):
        assert_same(actual, pixels, file[:80])


def test_header_in_another_style_and_unaligned_samples(cuimg):
    text = b'{"shape":(1L,2L,1L),"fortran_order":False,"descr":"<u2"}\n'
    file = b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text + b"\1\2\3\4"
    assert len(file) % 2 == 1
    assert np.load(convert(cuimg, file, "npy")).tolist() == [[0x0201, 0x0403]]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_writes_what_numpy_writes(cuimg, rng, dtype):
    file = npy(noise(rng, 7, 3, 3, dtype))
    assert convert(cuimg, file, "npy").read_bytes() == file


def test_every_cut_is_an_error(cuimg):
    file = npy(np.zeros((2, 2), np.uint16))
    assert all(isinstance(r, str) for r in convert_all(cuimg, [file[:n] for n in range(len(file))]))


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([[1e300]]), "not a finite float32"),
        (np.array([[0, 0], [0, -1e300]], order="F"), "not a finite float32"),
        (np.zeros((2, 2), np.int64), "not int64"),
        (np.zeros((2, 2), np.float16), "not float16"),
        (np.zeros((2, 2), bool), "not bool"),
        (np.zeros((2, 2), "U3"), "plain numbers"),
        (np.zeros((2, 2), [("a", "u1")]), "plain numbers"),
        (np.zeros(4, np.uint8), "1-dimensional"),
        (np.zeros((1, 2, 2, 3), np.uint8), "4-dimensional"),
        (np.zeros((3, 8, 8), np.uint8), "not 3x8x8"),
        (np.zeros((0, 2), np.uint8), "no pixels"),
    ],
)
def test_refusals_name_their_cause(cuimg, array, cause):
    assert cause in refusal(cuimg, npy(array))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("odd", [np.nan, -np.inf])
def test_missing_data_may_be_moved_but_not_computed_with(cuimg, dtype, odd):
    array = np.array([[1, 2], [3, odd]], dtype)
    assert_same(cuimg.apply("flip=h", array), array[:, ::-1].astype(np.float32))
    cuimg("info", "--check", "apply-in.npy")
    assert "row 1 has a sample that is not a finite" in refusal(cuimg, npy(array), steps="smooth")


def test_rounding_float64_is_never_silent(cuimg):
    files = [npy(np.full((1, 1), 2**24 + 1, dtype)) for dtype in (np.float64, np.float32)]
    warnings = [text for _, text in convert_with_warnings(cuimg, files)]
    assert warnings == ["float64 is rounded to float32", ""]


def test_promise_beyond_the_file(cuimg):
    file = npy(np.zeros((1, 1), np.uint8)).replace(b"(1, 1), }        ", b"(60000, 60000), }")
    assert "the header promises 60000x60000" in refusal(cuimg, file)
