"""erode, dilate, open and close, against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image
from scipy import ndimage

OPERATIONS = {
    "erode": cv2.MORPH_ERODE,
    "dilate": cv2.MORPH_DILATE,
    "open": cv2.MORPH_OPEN,
    "close": cv2.MORPH_CLOSE,
}


@pytest.mark.parametrize(("dtype", "channels"), [*LAYOUTS, (np.float32, 1), (np.float32, 3)])
def test_equals_opencv(cuimg, rng, dtype, channels):
    pixels = noise(rng, 83, 47, channels, dtype)
    if dtype == np.float32:
        pixels = (pixels - 0.5) * 1000
    for name, operation in OPERATIONS.items():
        width, height = rng.choice([1, 3, 5, 7, 17, 19, 67], 2)
        expected = cv2.morphologyEx(pixels, operation, np.ones((height, width), np.uint8))
        assert np.array_equal(cuimg.apply(f"{name}={width}x{height}", pixels), expected)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (7000, 90), (150, 5000)])
@pytest.mark.parametrize("side", [3, 41, 1001])
def test_long_windows_and_many_bands(cuimg, rng, width, height, side):
    pixels = noise(rng, width, height, 1, np.uint16)
    for axis, window in enumerate([f"1x{side}", f"{side}x1"]):
        expected = ndimage.maximum_filter1d(pixels, side, axis, mode="nearest")
        assert np.array_equal(
            cuimg.apply(f"dilate={window}", pixels, f"--threads={side % 4}"), expected
        )


@pytest.mark.parametrize(
    ("steps", "mode"),
    [("open=3", "1"), ("pad=50x50:value=255", "1"), ("pad=50x50:value=9", "L"), ("rotate=5", "L")],
)
def test_black_and_white_stays_one_bit(cuimg, tmp_path, rng, steps, mode):
    np.save(tmp_path / "in.npy", noise(rng, 30, 30, 1))
    cuimg(f"threshold=50,{steps}", "in.npy", "out.png")
    cuimg("threshold=50", "in.npy", "one-bit.png")
    cuimg(steps, "one-bit.png", "later.png")
    assert {Image.open(tmp_path / name).mode for name in ("out.png", "later.png")} == {mode}


@pytest.mark.parametrize("window", ["4", "3x2", "0", "1003", "3x3+1+1", "3.0"])
def test_bad_windows_are_refused(cuimg, window):
    assert "odd sides" in cuimg.error(f"open={window}", "in.png", "out.png", status=2)
