"""gray and smooth against Pillow, SciPy and OpenCV."""

import cv2
import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image
from scipy import ndimage

KERNEL = np.array([[3 - max(abs(x), abs(y)) for x in range(-2, 3)] for y in range(-2, 3)])
MODES = {"skip": "constant", "mirror": "mirror", "replicate": "nearest"}
# The last two end just past a strip of the CPU's loop, in every layout.
SIZES = [(1, 1), (2, 7), (5, 2), (37, 23), (1537, 6), (1538, 3)]


def weighted_mean(values, weights, border):
    def total(plane):
        return ndimage.correlate(plane.astype(np.float64), KERNEL, mode=MODES[border])

    numerator = total(values.astype(np.int64) * weights).astype(np.int64)
    denominator = total(weights).astype(np.int64)
    return (2 * numerator + denominator) // np.maximum(2 * denominator, 1)


def smooth(pixels, border):
    planes = list(np.moveaxis(np.atleast_3d(pixels), 2, 0))
    ones = np.ones(pixels.shape[:2], np.int64)
    weights = [ones] * len(planes)
    if len(planes) % 2 == 0:
        weights = [planes[-1]] * (len(planes) - 1) + [ones]
    means = [weighted_mean(p, w, border) for p, w in zip(planes, weights, strict=True)]
    return np.dstack(means).reshape(pixels.shape)


def test_gray_equals_pillow_on_every_colour(cuimg):
    colours = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3]
    assert np.array_equal(cuimg.apply("gray", colours), Image.fromarray(colours).convert("L"))


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_gray_keeps_depth_and_alpha(cuimg, rng, dtype, channels):
    pixels = expected = noise(rng, 67, 5, channels, dtype)
    if channels >= 3:
        luma = (pixels[..., :3].astype(np.int64) @ [19595, 38470, 7471] + 32768) >> 16
        expected = np.dstack([luma, pixels[..., 3]]) if channels == 4 else luma
    result = cuimg.apply("gray", pixels)
    assert result.dtype == dtype
    assert np.array_equal(result, expected)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_smooth_is_exact(cuimg, rng, dtype, channels, border):
    for width, height in SIZES:
        pixels = noise(rng, width, height, channels, dtype)
        pixels[:, 8:16] = np.iinfo(dtype).max
        pixels[:, 20:28] = 0
        result = cuimg.apply(f"smooth:border={border}", pixels)
        assert np.array_equal(result, smooth(pixels, border)), (width, height)


def test_mirror_is_opencvs_default_border(cuimg, rng):
    pixels = noise(rng, 31, 17, 3)
    expected = np.floor(cv2.filter2D(pixels.astype(np.float64), -1, KERNEL / 35) + 0.5)
    assert np.array_equal(cuimg.apply("smooth:border=mirror", pixels), expected)


def test_hidden_colour_does_not_bleed(cuimg):
    pixels = np.zeros((9, 20, 4), np.uint8)
    pixels[:, :10] = (200, 100, 50, 255)
    pixels[:, 10:] = (0, 255, 0, 0)
    result = cuimg.apply("smooth", pixels)
    assert (result[:, :12, :3] == (200, 100, 50)).all()
    assert (result[:, 12:] == 0).all()


@pytest.mark.parametrize("threads", [1, 3])
def test_a_long_chain_is_the_same_across_bands(cuimg, rng, threads):
    pixels = expected = noise(rng, 900, 1000, 1)
    for _ in range(3):
        expected = smooth(expected, "skip")
    result = cuimg.apply("smooth,smooth,smooth", pixels, "--threads", str(threads))
    assert np.array_equal(result, expected)
