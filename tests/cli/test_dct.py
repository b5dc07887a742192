"""dct and idct against SciPy in float64."""

import numpy as np
import pytest
from matrices import assert_agrees, white
from pictures import LAYOUTS, noise
from scipy import fft


def by_blocks(transform, pixels, block):
    result = pixels / float(white(pixels))
    for axis in (0, 1):
        parts = np.split(result, range(block, result.shape[axis], block), axis)
        result = np.concatenate([transform(part, axis=axis, norm="ortho") for part in parts], axis)
    return result


@pytest.mark.parametrize("block", [None, 1, 5, 8, 64])
@pytest.mark.parametrize(("dtype", "channels"), [*LAYOUTS[1:5], (np.float32, 3)])
@pytest.mark.parametrize(("name", "transform"), [("dct", fft.dct), ("idct", fft.idct)])
def test_agrees_with_scipy(cuimg, rng, name, transform, dtype, channels, block):
    for width, height in [(1, 1), (3, 16), (597, 21)]:
        pixels = noise(rng, width, height, channels, dtype)
        result = cuimg.apply(f"{name}={block}" if block else name, pixels)
        assert_agrees(result, by_blocks(transform, pixels, block or max(width, height)))


@pytest.mark.parametrize(("name", "transform"), [("dct", fft.dct), ("idct", fft.idct)])
def test_every_kind_of_length(cuimg, rng, name, transform):
    """Odd and even, with small primes, with one that is a radix of its own, and with a larger."""
    lengths = [*range(1, 21), 49, 61, 122, 243, 257, 514, 1028, 6561, 16381, 16382, 16384]
    for length, other in zip(lengths, [*lengths[19::-1], *[2] * len(lengths)], strict=False):
        pixels = rng.standard_normal((other, length), np.float32)
        assert_agrees(cuimg.apply(name, pixels), by_blocks(transform, pixels, max(length, other)))


@pytest.mark.parametrize("block", ["", "=8", "=13"])
def test_the_way_back_restores_16_bits(cuimg, rng, block):
    pixels = noise(rng, 150, 203, 3, np.uint16)
    assert (cuimg.apply(f"dct{block},idct{block},depth=16", pixels) == pixels).all()


def test_white_is_a_pgm_files_own(cuimg, tmp_path):
    (tmp_path / "in.pgm").write_bytes(b"P5 9 8 100\n" + bytes([100] * 72))
    for steps, first in [("dct=8", 8), ("dct=4", 4), ("dct", 72**0.5)]:
        cuimg(steps, "in.pgm", "out.npy", "-f")
        assert np.load(tmp_path / "out.npy")[0, 0] == pytest.approx(first)


def test_a_side_past_the_limit_needs_blocks(cuimg, rng, tmp_path):
    pixels = noise(rng, 16385, 1, 1)
    np.save(tmp_path / "long.npy", pixels)
    message = cuimg.error("dct", "long.npy", "out.npy", status=3)
    assert "16384" in message
    assert "dct=8" in message
    assert_agrees(cuimg.apply("dct=8", pixels), by_blocks(fft.dct, pixels, 8))
