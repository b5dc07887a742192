"""clahe, against OpenCV."""

import cv2
import numpy as np
import pytest
from pictures import noise


def dim(rng, width, height, dtype=np.uint8):
    """A narrow range that drifts across the picture, so that bins are clipped."""
    drift = np.add.outer(np.linspace(0, 60, height), np.linspace(20, 90, width))
    return (drift * (1 if dtype == np.uint8 else 30) + rng.normal(0, 4, drift.shape)).astype(dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("steps", "limit", "tiles", "size"),
    [
        ("clahe", 2, (8, 8), (320, 240)),
        ("clahe", 2, (8, 8), (320, 237)),
        ("clahe", 2, (8, 8), (5, 3)),
        ("clahe=40:tiles=3x5", 40, (3, 5), (1001, 203)),
        ("clahe=0:tiles=1x1", 0, (1, 1), (90, 70)),
        ("clahe=0.3:tiles=2x1", 0.3, (2, 1), (600, 500)),
    ],
)
def test_equals_opencv(cuimg, rng, dtype, steps, limit, tiles, size):
    pixels = dim(rng, *size, dtype)
    expected = cv2.createCLAHE(limit, tiles).apply(pixels)
    assert np.abs(cuimg.apply(steps, pixels).astype(int) - expected).max() <= 1


def test_colour_keeps_its_chroma_and_alpha(cuimg, rng):
    pixels = np.dstack([dim(rng, 120, 90) + tint for tint in (40, 10, 0, 1)])
    luma = cuimg.apply("gray", pixels[..., :3])
    moved = cv2.createCLAHE(2, (8, 8)).apply(luma).astype(int) - luma
    result = cuimg.apply("clahe", pixels)
    assert np.abs(result[..., :3] - (pixels[..., :3] + moved[..., None]).clip(0, 255)).max() <= 1
    assert np.array_equal(result[..., 3], pixels[..., 3])


def test_hidden_pixels_are_not_counted(cuimg, rng):
    pixels = np.dstack([dim(rng, 120, 90), np.full((90, 120), 255, np.uint8)])
    pixels[:, 50:, 1] = 0
    first = cuimg.apply("clahe", pixels)
    pixels[:, 50:, 0] = noise(rng, 70, 90, 1)
    assert np.array_equal(cuimg.apply("clahe", pixels)[:, :50], first[:, :50])


def test_float_needs_a_range(cuimg, tmp_path, rng):
    pixels = dim(rng, 64, 64, np.uint16)
    result = cuimg.apply("levels=0..65535,clahe", pixels.astype(np.float32))
    assert np.array_equal(result, cuimg.apply("clahe", pixels))
    np.save(tmp_path / "in.npy", pixels.astype(np.float32))
    assert "levels" in cuimg.error("clahe", "in.npy", "out.npy", status=3)


@pytest.mark.parametrize("tiles", ["8", "0x8", "65x1"])
def test_bad_tiles_are_refused(cuimg, tiles):
    assert "such as 8x8" in cuimg.error(f"clahe:tiles={tiles}", "in.png", "out.png", status=2)
