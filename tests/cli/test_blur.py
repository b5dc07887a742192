"""blur and sharpen against SciPy in float64."""

import math

import numpy as np
import pytest
from matrices import assert_agrees, white
from pictures import LAYOUTS, noise
from scipy import ndimage

SIZES = [(1, 1), (2, 9), (431, 37), (5, 300)]
# On both sides of each radius at which the method changes, and far wider than the image.
SIGMAS = [0.05, 0.3, 1.7, 8, 8.1, 16, 16.1, 150]


def average(planes, sigma):
    def weighted_sum(values):
        return ndimage.gaussian_filter(
            values, sigma, mode="constant", radius=math.ceil(4 * sigma), axes=(0, 1)
        )

    return weighted_sum(planes.astype(float)) / weighted_sum(np.ones((*planes.shape[:2], 1)))


def blurred(pixels, sigma):
    planes = np.atleast_3d(pixels).astype(float)
    if planes.shape[2] % 2:
        return average(planes, sigma).reshape(pixels.shape)
    alpha = average(planes[..., -1:], sigma)
    colour = average(planes[..., :-1] * planes[..., -1:], sigma)
    return np.dstack([np.divide(colour, alpha, out=np.zeros_like(colour), where=alpha > 0), alpha])


def sharpened(pixels, amount, sigma):
    planes, blur = np.atleast_3d(pixels).astype(float), np.atleast_3d(blurred(pixels, sigma))
    exact = planes + amount * (planes - blur)
    if planes.shape[2] % 2 == 0:
        exact = np.where(blur[..., -1:] > 0, exact, planes)
        exact[..., -1] = planes[..., -1]
    return exact.reshape(pixels.shape)


def assert_within_one(result, exact, pixels):
    assert (result.dtype, result.shape) == (pixels.dtype, pixels.shape)
    exact = np.clip(exact, 0, white(pixels))
    assert np.abs(result - np.floor(exact + 0.5)).max() <= 1
    # Truncating in place of rounding would also stay within 1.
    assert np.abs(result - exact).max() < 0.75


def patchy(rng, width, height, channels, dtype):
    """Noise, with one half of it transparent, or black."""
    pixels = noise(rng, width, height, channels, dtype)
    np.atleast_3d(pixels)[:, : width // 2, -1] = 0
    return pixels


@pytest.mark.parametrize("sigma", SIGMAS)
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_blur(cuimg, rng, sigma, dtype, channels):
    for width, height in SIZES:
        pixels = patchy(rng, width, height, channels, dtype)
        assert_within_one(cuimg.apply(f"blur={sigma}", pixels), blurred(pixels, sigma), pixels)


@pytest.mark.parametrize(("amount", "sigma"), [(0, 17), (0, 60), (2, 60), (100, 60)])
def test_specks_reach_as_far_as_the_radius_and_no_further(cuimg, rng, amount, sigma):
    """Their colour comes from the far tails, in both directions at once."""
    pixels = noise(rng, 12 * sigma, 10 * sigma, 2)
    pixels[..., 1] *= rng.random(pixels.shape[:2]) < 0.1 / sigma**2
    steps = f"sharpen={amount}:sigma={sigma}" if amount else f"blur={sigma}"
    exact = sharpened(pixels, amount, sigma) if amount else blurred(pixels, sigma)
    assert_within_one(cuimg.apply(steps, pixels), exact, pixels)


@pytest.mark.parametrize("size", [(4500, 5), (5, 4500)])
def test_a_wide_filter_leaves_no_seam_in_a_long_image(cuimg, rng, size):
    pixels = noise(rng, *size, 4)
    assert_within_one(cuimg.apply("sharpen:sigma=30", pixels), sharpened(pixels, 1, 30), pixels)


@pytest.mark.parametrize("sigma", [1, 20])
@pytest.mark.parametrize("channels", [1, 4])
def test_blur_keeps_floats_unclamped(cuimg, rng, sigma, channels):
    pixels = noise(rng, 90, 70, channels, np.float32) * 5
    assert_agrees(cuimg.apply(f"blur={sigma}", pixels), blurred(pixels, sigma))


@pytest.mark.parametrize("steps", ["blur=2", "blur=16", "blur=900", "sharpen=100:sigma=3"])
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 3), (np.uint16, 1), (np.uint16, 2)])
def test_flat_stays_flat(cuimg, steps, dtype, channels):
    top = np.iinfo(dtype).max
    for level in (1, top - 2, top):
        pixels = np.full((3, 8000, channels), level, dtype)
        assert (cuimg.apply(steps, pixels) == level).all()


@pytest.mark.parametrize(
    ("amount", "sigma"), [(1, 1), (0, 1), (0.4, 17), (100, 2), (100, 20), (3, 90)]
)
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_sharpen(cuimg, rng, amount, sigma, dtype, channels):
    # Faint detail, or a large amount would only clamp.
    pixels = noise(rng, 431, 37, channels, dtype) // max(int(amount), 1) // 2 + white(dtype(0)) // 2
    result = cuimg.apply(f"sharpen={amount}:sigma={sigma}", pixels)
    assert_within_one(result, sharpened(pixels, amount, sigma), pixels)


@pytest.mark.parametrize("sigma", [1, 17])
@pytest.mark.parametrize(("dtype", "channels"), [(np.uint8, 2), (np.uint8, 4), (np.uint16, 4)])
def test_sharpen_draws_no_hidden_colour_into_edges(cuimg, sigma, dtype, channels):
    pixels = np.full((9, 200, channels), 128, dtype)
    pixels[:, :100] = [255] * (channels - 1) + [0]
    result = cuimg.apply(f"sharpen:sigma={sigma}", pixels)
    assert (result[:, 100:] == 128).all()
    assert_within_one(result, sharpened(pixels, 1, sigma), pixels)


def test_sharpen_defaults_to_one_and_one(cuimg, rng):
    pixels = noise(rng, 20, 20, 3)
    assert (cuimg.apply("sharpen", pixels) == cuimg.apply("sharpen=1:sigma=1", pixels)).all()


def test_sharpen_clamps_at_a_pgm_files_own_white(cuimg, tmp_path):
    (tmp_path / "in.pgm").write_bytes(b"P5 4 1 100\n" + bytes([0, 0, 100, 100]))
    cuimg("sharpen=5", "in.pgm", "out.pgm")
    assert (tmp_path / "out.pgm").read_bytes().endswith(b"100\n" + bytes([0, 0, 100, 100]))


@pytest.mark.parametrize("steps", ["blur=2", "blur=9", "sharpen:sigma=17", "dct=8", "dct=7", "dct"])
def test_threads_do_not_change_the_bits(cuimg, rng, steps):
    pixels = noise(rng, 500, 611, 3)
    one, many = (cuimg.apply(steps, pixels, "--threads", count) for count in "15")
    assert one.tobytes() == many.tobytes()
