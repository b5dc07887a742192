"""Sauvola's threshold, against scikit-image."""

import numpy as np
import pytest
from pictures import noise
from skimage.filters import threshold_sauvola


def assert_matches(cuimg, pixels, window, k, *options):
    result = cuimg.apply(f"threshold=sauvola:window={window}:k={k}", pixels, *options)
    white = np.iinfo(pixels.dtype).max
    threshold = threshold_sauvola(pixels.astype(float), window, k, white / 2)
    decided = np.abs(pixels - threshold) > 1e-6
    assert result.dtype == np.uint8
    assert decided.mean() > 0.99
    assert np.array_equal(result[decided], np.where(pixels > threshold, 255, 0)[decided])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("window", [3, 25, 301])
def test_equals_scikit_image_even_when_the_window_is_the_larger(cuimg, rng, dtype, window):
    for width, height in ((1, 1), (1, 40), (40, 2), (7, 13), (300, 90)):
        assert_matches(cuimg, noise(rng, width, height, 1, dtype), window, 0.2)


@pytest.mark.parametrize("k", [0, 0.05, 0.5, 1])
def test_follows_uneven_light_across_threads(cuimg, rng, k):
    light = np.outer(np.linspace(0.2, 1, 400), np.linspace(1, 0.4, 500))
    pixels = (light * noise(rng, 500, 400, 1, np.uint16)).astype(np.uint16)
    assert_matches(cuimg, pixels, 31, k, "--threads", "3")


def test_the_widest_window_does_not_overflow(cuimg):
    pixels = np.full((9, 9), 65535, np.uint16)
    pixels[4, 4] = 0
    assert np.array_equal(cuimg.apply("threshold=sauvola:window=32767", pixels) > 0, pixels > 0)


@pytest.mark.parametrize(("value", "result"), [(0, 0), (1, 255), (255, 255)])
def test_only_black_stays_black_in_a_flat_image(cuimg, value, result):
    assert np.all(cuimg.apply("threshold=sauvola", np.full((30, 30), value, np.uint8)) == result)
