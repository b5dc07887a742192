"""Arrays on the host, on their way in and out."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import cuimg

VIEWS = {
    "whole": lambda a: a,
    "part": lambda a: a[3:30, 5:41],
    "every other": lambda a: a[::2, ::3],
    "backwards": lambda a: a[::-1, ::-1, ::-1],
    "upside down": lambda a: a[::-1],
    "transposed": lambda a: a.transpose(1, 0, 2),
    "planar": lambda a: np.ascontiguousarray(a.transpose(2, 0, 1)).transpose(1, 2, 0),
    "one channel": lambda a: a[..., 1],
    "one row": lambda a: a[4, None],
    "read-only and repeated": lambda a: np.broadcast_to(a[:1], a.shape),
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": lambda a: np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
}


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_any_view_is_an_image(picture, dtype):
    for name, view in VIEWS.items():
        pixels = view(picture().astype(dtype))
        assert_array_equal(cuimg.apply("rotate=90", pixels), np.rot90(pixels, -1), name)
        cuimg.save(pixels, "a.npy", overwrite=True)
        assert_array_equal(np.load("a.npy"), pixels, name)


def test_apply_resizes_as_pillow_does(picture):
    pixels = picture()
    expected = Image.fromarray(pixels).resize((21, 17), Image.Resampling.BILINEAR)
    assert_array_equal(cuimg.apply("resize=21x17:filter=bilinear", pixels), expected)


class OldProducer:
    """Knows only the DLPack from before 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_inputs_are_let_go_and_results_are_their_own(picture):
    pixels = picture()
    expected, watch = pixels.copy(), weakref.ref(pixels)
    results = [cuimg.apply("copy", pixels), cuimg.apply("copy", OldProducer(pixels))]
    assert cuimg.compare(OldProducer(pixels), pixels).ok
    with pytest.raises(cuimg.Error):
        cuimg.apply("crop=999x999+0+0", pixels)
    pixels[:] = 0
    del pixels
    gc.collect()
    assert watch() is None
    assert_array_equal(results, [expected, expected])


@pytest.mark.parametrize(
    "array, words",
    [
        (np.zeros((4, 4)), "float64"),
        (np.zeros((4, 4), int), "int64"),
        (np.zeros((4, 4), np.float16), "float16"),
        (np.zeros((4, 4), bool), "not bool$"),
        (np.zeros((4, 4), object), "not object"),
        (np.zeros((3, 8, 9), np.uint8), "channels last"),
        (np.zeros((1, 4, 4, 3), np.uint8), "has 4"),
        (np.zeros((), np.uint8), "axes"),
        (np.zeros((0, 4), np.uint8), "no pixels"),
    ],
)
def test_what_is_no_image_is_named(array, words):
    for call in (lambda: cuimg.apply("copy", array), lambda: cuimg.encode(array, "npy")):
        with pytest.raises(cuimg.UsageError, match=words):
            call()


def test_a_pillow_image_is_refused_since_it_may_hold_indices():
    with pytest.raises(TypeError, match="DLPack"):
        cuimg.apply("gray", Image.new("P", (4, 4)))
