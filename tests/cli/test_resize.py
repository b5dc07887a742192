"""resize against Pillow."""

import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image

FILTERS = ["lanczos", "bicubic", "bilinear", "box", "nearest"]


def pillow(pixels, size, name="lanczos"):
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling[name.upper()]))


@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_8_bit_equals_pillow(cuimg, rng, channels, name):
    cases = [tuple(map(int, rng.integers(1, 90, 4))) for _ in range(6)]
    cases += [(1, 1, 5, 4), (40, 30, 40, 11), (40, 30, 13, 30), (9, 9, 9, 9)]
    cases += [
        (3, 400, 5, 70),
        (4, 400, 5, 70),
        (2500, 3, 700, 2),
        (700, 3, 2500, 2),
        (3000, 2, 2, 1),
    ]
    for width, height, *size in cases:
        pixels = noise(rng, width, height, channels)
        result = cuimg.apply(f"resize={size[0]}x{size[1]}:filter={name}", pixels)
        assert np.array_equal(result, pillow(pixels, size, name)), (width, height, size)


def test_every_colour_and_alpha_pair_equals_pillow(cuimg):
    pixels = np.dstack(np.mgrid[:256, :256]).astype(np.uint8)
    assert np.array_equal(cuimg.apply("resize=700x300", pixels), pillow(pixels, (700, 300)))


@pytest.mark.parametrize("threads", [1, 3])
def test_bands_leave_no_seam(cuimg, rng, threads):
    pixels = noise(rng, 1200, 900, 3)
    result = cuimg.apply("resize=27.5%", pixels, "--threads", str(threads))
    assert np.array_equal(result, pillow(pixels, (330, 248)))


@pytest.mark.parametrize("name", FILTERS)
def test_16_bit_and_float_use_the_same_taps(cuimg, rng, name):
    pixels = noise(rng, 83, 61, 1, np.uint16)
    for size in [(20, 33), (140, 70)]:
        steps = f"resize={size[0]}x{size[1]}:filter={name}"
        exact = pillow(pixels.astype(np.float32), size, name)
        assert np.abs(cuimg.apply(steps, pixels) - exact.clip(0, 65535).round()).max() <= 1
        assert np.allclose(cuimg.apply(steps, pixels / np.float32(65535)), exact / 65535, atol=1e-5)


@pytest.mark.parametrize("size", [(2, 3), (15, 3), (900, 3)])
def test_a_far_shrink_makes_nothing_larger_than_its_input(cuimg, rng, tmp_path, size):
    pixels = noise(rng, 16, 500, 1, np.uint16) / np.float32(65535)
    np.save(tmp_path / "in.npy", pixels)
    cuimg(f"resize={size[0]}x{size[1]}", "in.npy", "out.npy", f"--max-pixels={pixels.size}")
    assert np.allclose(np.load(tmp_path / "out.npy"), pillow(pixels, size), atol=1e-5)


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_flat_stays_flat_in_an_extreme_shrink(cuimg, dtype, channels):
    pixels = np.full((2, 300_000, channels), 200, dtype)
    assert (cuimg.apply("resize=1x1", pixels) == 200).all()


@pytest.mark.parametrize(
    ("steps", "size"),
    [
        ("resize=50%", (51, 23)),
        ("resize=0.1%", (1, 1)),
        ("resize=20x", (20, 9)),
        ("resize=x10", (22, 10)),
        ("resize=30x30:fit=inside", (30, 13)),
        ("resize=300x30:fit=inside", (67, 30)),
        ("resize=300x30:fit=cover", (300, 30)),
    ],
)
def test_derived_sides_round_to_nearest(cuimg, rng, steps, size):
    assert cuimg.apply(steps, noise(rng, 101, 45, 1)).shape[::-1] == size


def test_cover_fills_and_crops_the_middle(cuimg, rng):
    pixels = noise(rng, 101, 45, 3)
    expected = pillow(pixels, (67, 30))[:, 18:48]
    assert np.array_equal(cuimg.apply("resize=30x30:fit=cover", pixels), expected)


@pytest.mark.parametrize(
    "size", ["0x10", "x", "10", "-5%", "0%", "1.5x2", "10x10x10", "9" * 30 + "x"]
)
def test_a_wrong_size_is_refused_before_any_file_is_read(cuimg, size):
    assert size in cuimg.error(f"resize={size}", "missing.png", "out.png", status=2)
