"""Comparisons that the tests of the matrix steps share."""

import numpy as np


def white(pixels):
    return np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1


def assert_agrees(result, expected):
    """A float result is as near to float64 as a sum of floats can be expected to get."""
    assert result.dtype == np.float32
    assert result.shape == expected.shape
    assert np.abs(result - expected).max() <= 3e-6 * np.abs(expected).max()
