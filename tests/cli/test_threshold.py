"""Fixed and Otsu thresholds, against exact fractions, OpenCV and scikit-image."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image
from skimage.filters import threshold_otsu
from tones import assert_same, colour_and_alpha, divide, white_of, write_pgm


def above(gray, level):
    return np.where(gray > level, 255, 0).astype(np.uint8)


def gray_on_white(pixels):
    colour, alpha = colour_and_alpha(pixels)
    white = white_of(pixels.dtype)
    if alpha is not None:
        colour = divide(colour * alpha + white * (white - alpha), white)
    return colour[..., 0] if colour.shape[2] == 1 else divide(colour @ [19595, 38470, 7471], 65536)


def exact_otsu(gray):
    def variance_between(level):
        dark, light = gray[gray <= level], gray[gray > level]
        gap = Fraction(int(light.sum()), light.size) - Fraction(int(dark.sum()), dark.size)
        return dark.size * light.size * gap**2

    return max(np.unique(gray)[:-1], key=variance_between)


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_every_layout(cuimg, rng, dtype, channels):
    pixels = noise(rng, 41, 19, channels, dtype)
    gray, white = gray_on_white(pixels), white_of(dtype)
    for value, level in {
        gray[0, 0]: gray[0, 0],
        white: white,
        "0%": 0,
        "60%": white * 3 // 5,
        "otsu": exact_otsu(gray),
    }.items():
        assert_same(cuimg.apply(f"threshold={value}", pixels), above(gray, level))


def test_otsu_equals_its_peers(cuimg, rng):
    ink = rng.random((500, 400)) < 0.2
    page = rng.normal(np.where(ink, 70, 180), 25).clip(0, 255).astype(np.uint8)
    result = cuimg.apply("threshold=otsu", page, "--threads", "3")
    assert_same(result, cv2.threshold(page, 0, 255, cv2.THRESH_OTSU)[1])
    assert_same(result, above(page, threshold_otsu(page)))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_otsu_takes_the_lowest_tie(cuimg, rng, dtype):
    # Both splits of three evenly spaced values tie when the outer ones are as frequent.
    for _ in range(10):
        low, step = rng.integers(1, white_of(dtype) // 3, 2)
        outer, inner = rng.integers(1, 30_000, 2)
        gray = np.repeat(low + step * np.arange(3), [outer, inner, outer])[np.newaxis].astype(dtype)
        assert_same(cuimg.apply("threshold=otsu", gray), above(gray, low))


@pytest.mark.parametrize("value", [0, 1, 255])
def test_otsu_leaves_a_blank_page_blank(cuimg, value):
    page = np.full((5, 70), value, np.uint8)
    assert_same(cuimg.apply("threshold=otsu", page), above(page, 0))


@pytest.mark.parametrize("maxval", [100, 1000])
@pytest.mark.parametrize("output", ["out.pgm", "out.png"])
def test_level_is_in_the_files_counts_whatever_the_output(cuimg, tmp_path, maxval, output):
    counts = np.arange(maxval + 1)[np.newaxis]
    write_pgm(tmp_path / "in.pgm", counts, maxval)
    for steps, expected in {
        "threshold=50": above(counts, 50),
        "threshold=50%": above(counts, maxval // 2),
        "threshold=8.2%": above(counts, maxval * 82 // 1000),
        "depth=8,threshold=200": above(divide(counts * 255, maxval), 200),
        "threshold=50,threshold=200": above(counts, 50),
    }.items():
        cuimg(steps, "in.pgm", output, "-f")
        assert_same(np.asarray(Image.open(tmp_path / output).convert("L")), expected)
    message = cuimg.error(f"threshold={maxval + 1}", "in.pgm", output, "-f", status=3)
    assert f"white, {maxval}" in message


@pytest.mark.parametrize(("steps", "mode"), [("threshold=otsu", "1"), ("threshold=9,copy", "L")])
def test_png_has_one_bit_when_threshold_is_last(cuimg, rng, tmp_path, steps, mode):
    np.save(tmp_path / "in.npy", noise(rng, 13, 5, 3))
    cuimg(steps, "in.npy", "out.png")
    assert Image.open(tmp_path / "out.png").mode == mode


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("otzu", "did you mean 'otsu'"),
        ("1e39", "a number"),
        ("-1%", "100%"),
        ("101%", "100%"),
        ("5%%", "100%"),
        ("otsu:k=0.3", "belong to threshold=sauvola"),
        ("sauvola:window=24", "odd"),
    ],
)
def test_mistakes_are_named(cuimg, value, cause):
    assert cause in cuimg.error(f"threshold={value}", "in.npy", "out.npy", status=2)


@pytest.mark.parametrize("value", ["0.5", "-1", "65536", "1e30"])
def test_integers_take_only_their_own_counts(cuimg, rng, tmp_path, value):
    np.save(tmp_path / "in.npy", noise(rng, 3, 3, 1, np.uint16))
    assert "whole number" in cuimg.error(f"threshold={value}", "in.npy", "out.npy", status=3)
