"""The median, against SciPy and OpenCV."""

import cv2
import numpy as np
import pytest
from pictures import LAYOUTS, noise
from scipy import ndimage

SIDES = (3, 5, 7)


def expected(pixels, side):
    return ndimage.median_filter(pixels, side, mode="nearest", axes=(0, 1))


@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_equals_scipy(cuimg, rng, side, dtype, channels):
    for width, height in ((1, 1), (2, 9), (64, 2), (67, 21)):
        pixels = noise(rng, width, height, channels, dtype)
        assert np.array_equal(cuimg.apply(f"median={side}", pixels), expected(pixels, side))


@pytest.mark.parametrize("side", SIDES)
def test_equals_opencv_across_strips_and_threads(cuimg, rng, side):
    pixels = noise(rng, 5003, 61, 3)
    result = cuimg.apply(f"median={side}", pixels, "--threads", "3")
    assert np.array_equal(result, cv2.medianBlur(pixels, side))


@pytest.mark.parametrize("side", SIDES)
def test_network_is_right_for_all_values(cuimg, rng, side):
    """A network that is right on zeros and ones is right on anything. Once rows are sorted only
    their counts of ones matter, so this tries every set of counts next to the turning point."""
    counts = np.indices((side + 1,) * side, np.uint8).reshape(side, -1).T
    counts = counts[np.isin(counts.sum(axis=1), (side**2 // 2, side**2 // 2 + 1))]
    rows = rng.permuted(np.arange(side) < counts[:, :, None], axis=2).astype(np.uint8)
    windows = rows.transpose(1, 0, 2).reshape(side, -1)
    for padding in (0, 1):  # as the upper and as the lower of two rows that are made together
        pixels = np.pad(windows, ((padding, 0), (0, 0)))
        result = cuimg.apply(f"median={side}", pixels, "--threads", "1")
        medians = result[padding + side // 2, side // 2 :: side]
        assert np.array_equal(medians, counts.sum(axis=1) > side**2 // 2)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [("median", "3|5|7"), ("median=4", "3|5|7"), ("median=3:border=mirror", "replicate")],
)
def test_wrong_values_are_refused(cuimg, steps, cause):
    assert cause in cuimg.error(steps, "in.npy", "out.npy", status=2)
