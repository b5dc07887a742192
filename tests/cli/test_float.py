"""Steps on float samples far outside 0 to 1, against NumPy and SciPy."""

import numpy as np
import pytest
from pictures import noise
from scipy import ndimage
from test_blur import sharpened

MODES = {"skip": "constant", "mirror": "mirror", "replicate": "nearest"}


@pytest.fixture(params=[1, 2, 3, 4])
def pixels(request, rng):
    """HxWxC, with colour from -700 to 3,900, and alpha that is often 0."""
    pixels = np.atleast_3d(noise(rng, 83, 21, request.param, np.float32) * 4600 - 700)
    if request.param % 2 == 0:
        pixels[..., -1] = np.maximum(rng.uniform(-0.5, 1, pixels.shape[:2]), 0)
    return pixels


def colour(pixels):
    return pixels[..., : 1 if pixels.shape[2] < 3 else 3].astype(float)


def alpha(pixels):
    return pixels[..., -1:].astype(float) if pixels.shape[2] % 2 == 0 else None


def with_alpha(values, pixels):
    return values if alpha(pixels) is None else np.dstack([values, alpha(pixels)])


def check(cuimg, steps, pixels, expected, tolerance=2e-3):
    result = np.atleast_3d(cuimg.apply(steps, pixels))
    assert (result.dtype, result.shape) == (np.float32, expected.shape)
    assert np.abs(result - expected).max() <= tolerance


def correlate(planes, kernel, border):
    return ndimage.correlate(planes, np.array(kernel, float)[..., None], mode=MODES[border])


def test_invert(cuimg, pixels):
    check(cuimg, "invert", pixels, with_alpha(1 - colour(pixels), pixels))


def test_gray(cuimg, pixels):
    rgb = np.broadcast_to(colour(pixels), (*pixels.shape[:2], 3))
    gray = rgb @ np.array([[19595], [38470], [7471]]) / 65536
    check(cuimg, "gray", pixels, with_alpha(gray, pixels))


def test_flatten_and_rgb(cuimg, pixels):
    cover = 1 if alpha(pixels) is None else alpha(pixels)
    check(cuimg, "rgb", pixels, colour(pixels) * cover + np.ones(3) * (1 - cover))
    if alpha(pixels) is not None:
        expected = colour(pixels) * cover + np.array([1, 0.2, 0]) * (1 - cover)
        check(cuimg, "flatten=ff3300", pixels, expected)


@pytest.mark.parametrize("percent", [0, 1, 50])
def test_normalize(cuimg, pixels, percent):
    visible = np.ones(pixels.shape[:2], bool) if alpha(pixels) is None else pixels[..., -1] != 0
    ordered = np.sort(colour(pixels)[visible], axis=None)
    k = percent * (len(ordered) - 1) // 100
    low, high = ordered[k], ordered[-1 - k]
    expected = (colour(pixels) - low) / (high - low) if high > low else colour(pixels)
    check(cuimg, f"normalize={percent}", pixels, with_alpha(expected, pixels).astype(np.float32), 0)


def test_normalize_is_the_same_on_any_number_of_threads(cuimg, rng):
    pixels = rng.normal(size=(600, 500)).astype(np.float32)
    one, many = (cuimg.apply("normalize=2", pixels, "--threads", count) for count in "15")
    assert np.array_equal(one, many)


@pytest.mark.parametrize("border", MODES)
def test_smooth(cuimg, pixels, border):
    kernel = np.pad(np.pad([[3]], 1, constant_values=2), 1, constant_values=1)
    ones = np.ones((*pixels.shape[:2], 1))
    weights = ones if alpha(pixels) is None else alpha(pixels)
    total = correlate(weights, kernel, border)
    expected = correlate(colour(pixels) * weights, kernel, border) / total
    if alpha(pixels) is not None:
        expected = np.dstack([expected, total / correlate(ones, kernel, border)])
    check(cuimg, f"smooth:border={border}", pixels, expected)


def test_convolve(cuimg, pixels, tmp_path):
    kernel = [[1, 0, -2, 0, 0], [0, 4, 0, 1, 0], [0, 0, 0, 0, -1]]
    np.savetxt(tmp_path / "k.txt", kernel)
    expected = correlate(colour(pixels), kernel, "mirror") / 3 + 0.5
    check(cuimg, "convolve=k.txt:offset=0.5", pixels, with_alpha(expected, pixels))


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_edges(cuimg, pixels, scale):
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    pixels *= np.float32(scale)
    expected = np.hypot(*(correlate(colour(pixels), k, "mirror") for k in (sobel, sobel.T))) / 4
    check(cuimg, "edges", pixels, with_alpha(expected, pixels), 2e-3 * scale)


@pytest.mark.parametrize("side", [3, 5, 7])
def test_median(cuimg, pixels, side):
    expected = ndimage.median_filter(pixels, (side, side, 1), mode="nearest")
    check(cuimg, f"median={side}", pixels, expected, 0)


@pytest.mark.parametrize("sigma", [1, 17])
def test_sharpen(cuimg, pixels, sigma):
    check(cuimg, f"sharpen=2:sigma={sigma}", pixels, sharpened(pixels, 2, sigma), 1e-2)


@pytest.mark.parametrize(
    ("value", "level"), [("2000", 2000), ("50%", 0.5), ("0.5", 0.5), ("-2.5", -2.5), ("1e5", 1e5)]
)
def test_a_fixed_threshold(cuimg, value, level):
    pixels = np.array([[-3, 0.5, 0.51, 2000, 2000.01]], np.float32)
    assert np.array_equal(cuimg.apply(f"threshold={value}", pixels), (pixels > level) * 255)


@pytest.mark.parametrize("step", ["threshold=otsu", "threshold=sauvola"])
def test_a_step_on_counts_gives_advice_that_works(cuimg, rng, tmp_path, step):
    pixels = noise(rng, 40, 30, 1, np.float32) * 3200 + 700
    np.save(tmp_path / "in.npy", pixels)
    message = cuimg.error(step, "in.npy", "out.npy", status=3)
    assert "normalize" in message
    assert "depth" not in message
    result = cuimg.apply(f"normalize,{step}", pixels)
    assert np.array_equal(result, cuimg.apply(f"normalize,depth=16,{step}", pixels))
    assert 0.3 < (result == 255).mean() < 0.7


def terrain_with_a_gap(rng, mark):
    heights = noise(rng, 40, 30, 1, np.float32) * 4000
    heights[12:, 25:] = mark
    return heights


@pytest.mark.parametrize(
    "step",
    ["smooth", "blur=1", "sharpen", "resize=150%", "rotate=10", "edges", "dct", "dct=8", "idct=7"],
)
def test_no_overflow_hides_in_an_integer_result(cuimg, rng, tmp_path, step):
    heights = terrain_with_a_gap(rng, np.finfo(np.float32).min)
    np.save(tmp_path / "in.npy", heights)
    message = cuimg.error(f"{step},normalize,depth=8", "in.npy", "out.png", status=3)
    assert "could overflow float32; put levels=LOW..HIGH,depth=16 before it" in message
    assert not (tmp_path / "out.png").exists()
    advised = f"levels=0..4000,depth=16,{step},normalize,depth=8"
    assert np.array_equal(cuimg.apply(advised, heights), cuimg.apply(advised, heights.clip(0)))


@pytest.mark.parametrize("step", ["sharpen=100", "rotate=10:filter=bicubic", "edges", "dct"])
def test_the_largest_samples_that_are_summed_have_room(cuimg, rng, step):
    heights, steps = terrain_with_a_gap(rng, -1e30), f"{step},normalize,depth=8"
    scaled_down = cuimg.apply(steps, heights / np.float32(2**50))
    assert np.abs(cuimg.apply(steps, heights).astype(int) - scaled_down).max() <= 1
