"""The steps that map each pixel on its own, against exact arithmetic and against Pillow."""

from fractions import Fraction

import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image
from tones import assert_same, colour_and_alpha, divide, joined, read_pgm, white_of, write_pgm

DEPTHS = {"8": np.uint8, "16": np.uint16}


def every_value(dtype):
    return np.arange(white_of(dtype) + 1, dtype=dtype).reshape(16, -1)


@pytest.mark.parametrize("dtype", DEPTHS.values())
def test_depth_of_every_integer(cuimg, dtype):
    pixels = every_value(dtype)
    for name, new in DEPTHS.items():
        expected = divide(pixels.astype(np.int64) * white_of(new), white_of(dtype))
        assert_same(cuimg.apply(f"depth={name}", pixels), expected.astype(new))
    assert_same(cuimg.apply("depth=float", pixels), (pixels / white_of(dtype)).astype(np.float32))


@pytest.mark.parametrize(("name", "dtype"), DEPTHS.items())
def test_depth_rounds_floats_on_both_sides_of_every_half(cuimg, name, dtype):
    white = white_of(dtype)
    halves = ((np.arange(-2, white + 2) + 0.5) / white).astype(np.float32)
    pixels = np.stack([np.nextafter(halves, -1), halves, np.nextafter(halves, 2), halves * 3e38])
    expected = np.floor(pixels.astype(np.float64) * white + 0.5).clip(0, white)
    assert_same(cuimg.apply(f"depth={name}", pixels), expected.astype(dtype))


def test_depth_rescales_alpha(cuimg, rng):
    pixels = noise(rng, 33, 5, 4)
    assert_same(cuimg.apply("depth=16", pixels), pixels.astype(np.uint16) * 257)
    assert_same(cuimg.apply("depth=float,depth=8", pixels), pixels)


@pytest.mark.parametrize("maxval", [1, 2, 100, 254, 256, 1023, 46341, 65533, 65534])
def test_maxval(cuimg, tmp_path, maxval):
    counts = np.arange(maxval + 1)[np.newaxis]
    write_pgm(tmp_path / "in.pgm", counts, maxval)
    for step, white, expected in [
        ("invert", maxval, maxval - counts),
        ("depth=8", 255, divide(counts * 255, maxval)),
        ("depth=float,depth=16", 65535, (counts / maxval).astype(np.float32) * np.float64(65535)),
    ]:
        cuimg(step, "in.pgm", "out.pgm", "-f")
        result, result_white = read_pgm(tmp_path / "out.pgm")
        assert result_white == white
        assert np.array_equal(result, np.floor(expected + 0.5))
    cuimg("copy", "in.pgm", "out.npy")
    widened = divide(counts * (255 if maxval < 256 else 65535), maxval)
    assert np.array_equal(np.load(tmp_path / "out.npy"), widened)


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_invert(cuimg, rng, dtype, channels):
    pixels = noise(rng, 131, 37, channels, dtype)
    colour, alpha = colour_and_alpha(pixels)
    assert_same(cuimg.apply("invert", pixels), joined(white_of(dtype) - colour, alpha, dtype))


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_flatten_and_rgb(cuimg, rng, dtype, channels):
    pixels = noise(rng, 131, 37, channels, dtype)
    colour, alpha = colour_and_alpha(pixels)
    white = white_of(dtype)

    def over(background):
        if alpha is None:
            return colour
        return divide(colour * alpha + np.array(background) * white // 255 * (white - alpha), white)

    for step, expected in {
        "flatten": over([255]),
        "flatten=404040": over([64]),
        "flatten=#1080F0": over([16, 128, 240]),
        "rgb": np.broadcast_to(over([255]), (37, 131, 3)),
    }.items():
        assert_same(cuimg.apply(step, pixels), joined(expected, None, dtype))


def test_flatten_equals_pillow_for_every_colour_and_alpha(cuimg):
    colour, alpha = np.indices((256, 256), np.uint8)
    pixels = np.dstack([colour, colour, colour, alpha])
    page = Image.new("RGB", (256, 256), "#0081ff")
    page.paste(Image.fromarray(pixels), mask=Image.fromarray(alpha))
    assert_same(cuimg.apply("flatten=0081ff", pixels), np.asarray(page))


@pytest.mark.parametrize("colour", ["fff", "white", "12345g", "1234567", "0x1234"])
def test_flatten_refuses_other_colours(cuimg, colour):
    assert "six hexadecimal" in cuimg.error(f"flatten={colour}", "in.npy", "out.npy", status=2)


def normalized(pixels, percent):
    colour, alpha = colour_and_alpha(pixels)
    samples = np.sort(colour if alpha is None else colour[alpha[..., 0] > 0], axis=None)
    clipped = int(Fraction(percent) * (samples.size - 1) / 100)
    low, high = samples[clipped], samples[-1 - clipped]
    stretched = divide((colour.clip(low, high) - low) * white_of(pixels.dtype), high - low)
    return joined(stretched, alpha, pixels.dtype)


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_normalize_ignores_hidden_pixels(cuimg, rng, dtype, channels):
    pixels = noise(rng, 301, 250, channels, dtype) // 3 + 50
    pixels[100:110] = pixels[100, 0]
    if channels % 2 == 0:
        pixels[::7] = noise(rng, 301, 36, channels, dtype)
        pixels[::7, :, -1] = 0
    for percent in ["0", "1", "33.3"]:
        result = cuimg.apply(f"normalize={percent}", pixels, "--threads", "3")
        assert_same(result, normalized(pixels, percent))


def test_normalize_takes_its_percentage_as_typed(cuimg):
    # In floating point 8.2 * 1000 / 100 falls just short of 82.
    pixels = np.arange(1001, dtype=np.uint16)[np.newaxis]
    assert_same(cuimg.apply("normalize=8.2", pixels), normalized(pixels, "8.2"))


@pytest.mark.parametrize("step", ["normalize", "normalize=1"])
def test_normalize_leaves_what_has_no_range(cuimg, rng, step):
    hidden = noise(rng, 9, 9, 2)
    hidden[..., 1] = 0
    for pixels in [np.full((9, 40), 77, np.uint8), np.zeros((1, 1), np.uint16), hidden]:
        assert_same(cuimg.apply(step, pixels), pixels)


def test_normalize_keeps_the_maxval(cuimg, tmp_path):
    write_pgm(tmp_path / "in.pgm", np.array([[100, 150, 300]]), 1000)
    cuimg("normalize", "in.pgm", "out.pgm")
    result, white = read_pgm(tmp_path / "out.pgm")
    assert (result.tolist(), white) == ([[0, 250, 1000]], 1000)


def assert_is_spectrum(result, samples):
    logarithms = np.log1p(255 * np.abs(samples.astype(np.float64)))
    assert result.dtype == np.uint8
    assert np.abs(result - 255 * logarithms / logarithms.max()).max() < 0.501


@pytest.mark.parametrize("largest", [1e-30, 1e-4, 1, 2000, 3.4e38])
def test_spectrum(cuimg, rng, largest):
    pixels = (largest * rng.uniform(-1, 1, (200, 150, 3)) ** 9).astype(np.float32)
    assert_is_spectrum(cuimg.apply("spectrum", pixels, "--threads", "3"), pixels)


@pytest.mark.parametrize("channels", [2, 4])
def test_spectrum_of_integers_keeps_alpha(cuimg, rng, channels):
    pixels = noise(rng, 50, 9, channels)
    pixels[..., :-1] //= 2
    result = cuimg.apply("spectrum", pixels)
    assert_is_spectrum(result[..., :-1], pixels[..., :-1] / 255)
    assert_same(result[..., -1], pixels[..., -1])


def test_spectrum_of_zeros_is_black(cuimg):
    assert_same(cuimg.apply("spectrum", np.zeros((3, 3), np.float32)), np.zeros((3, 3), np.uint8))
