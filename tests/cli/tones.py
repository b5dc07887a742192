"""Exact arithmetic on pixels, and PGM files of any maxval, for the tests of the tone steps."""

import numpy as np


def white_of(dtype):
    return int(np.iinfo(dtype).max)


def divide(numerator, denominator):
    """To the nearest integer, halves up."""
    return (2 * numerator + denominator) // (2 * denominator)


def colour_and_alpha(pixels):
    """Both as HxWxC int64; alpha is None where the image has none."""
    wide = np.atleast_3d(pixels).astype(np.int64)
    return (wide, None) if wide.shape[2] % 2 else (wide[..., :-1], wide[..., -1:])


def joined(colour, alpha, dtype):
    pixels = (colour if alpha is None else np.dstack([colour, alpha])).astype(dtype)
    return pixels[..., 0] if pixels.shape[2] == 1 else pixels


def assert_same(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


def pgm_sample(maxval):
    return "u1" if maxval < 256 else ">u2"


def write_pgm(path, counts, maxval):
    header = f"P5\n{counts.shape[1]} {counts.shape[0]}\n{maxval}\n"
    path.write_bytes(header.encode() + counts.astype(pgm_sample(maxval)).tobytes())


def read_pgm(path):
    """The counts and the maxval."""
    _, size, maxval, samples = path.read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    return np.frombuffer(samples, pgm_sample(int(maxval))).reshape(height, width), int(maxval)
