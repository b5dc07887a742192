"""resize against Pillow."""

import numpy as np
import PIL
import pytest
from pictures import LAYOUTS, noise
from PIL import Image

FILTERS = ["lanczos", "bicubic", "bilinear", "box", "nearest"]


def pillow(pixels, size, name="lanczos"):
    """Pillow 13's result from any Pillow: the order of the two passes is spelt out."""
    image = Image.fromarray(pixels)
    mode, resampling = image.mode, Image.Resampling[name.upper()]
    if name == "nearest" or image.size == tuple(size):
        return np.asarray(image.resize(size, resampling))
    rows_lost, columns_lost = image.height - size[1], image.width - size[0]
    vertical_first = rows_lost > max(0, 2 * columns_lost)
    between = (image.width, size[1]) if vertical_first else (size[0], image.height)
    image = image.convert({"LA": "La", "RGBA": "RGBa"}.get(mode, mode))
    return np.asarray(image.resize(between, resampling).resize(size, resampling).convert(mode))


@pytest.mark.skipif(int(PIL.__version__.split(".")[0]) < 13, reason="the order is Pillow 13's")
def test_the_order_of_passes_is_pillows(rng):
    for width, height, *size in rng.integers(1, 60, (200, 4)).tolist():
        pixels = noise(rng, width, height, 4)
        whole = Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS)
        assert np.array_equal(pillow(pixels, size), whole)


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
        (30, 50, 20, 30),
        (30, 50, 20, 29),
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
        ("resize=30:fit=short", (67, 30)),
        ("resize=23:fit=short", (51, 23)),
        ("resize=30:fit=inside", (30, 13)),
        ("resize=300x300:fit=inside:enlarge=no", (101, 45)),
        ("resize=30x30:fit=inside:enlarge=no", (30, 13)),
        ("resize=300x30:enlarge=no", (101, 30)),
        ("resize=300x30:fit=cover:enlarge=no", (101, 30)),
        ("resize=200%:enlarge=no", (101, 45)),
    ],
)
def test_derived_sides_round_to_nearest(cuimg, rng, steps, size):
    assert cuimg.apply(steps, noise(rng, 101, 45, 1)).shape[::-1] == size


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_the_evaluation_chain_is_torchvisions(cuimg, rng, channels):
    for width, height in [(32, 32), (32, 37), (43, 32), *rng.integers(20, 120, (6, 2)).tolist()]:
        pixels = noise(rng, width, height, channels)
        long = int(32 * max(width, height) / min(width, height))
        size = (32, long) if width <= height else (long, 32)
        left, top = (round((side - 28) / 2) for side in size)
        expected = pillow(pixels, size, "bilinear")[top : top + 28, left : left + 28]
        result = cuimg.apply("resize=32:fit=short:filter=bilinear,crop=28", pixels)
        assert np.array_equal(result, expected), (width, height)


@pytest.mark.parametrize("size", ["70x50", "90x20", "31x60", "20x21:filter=nearest"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_crops_after_a_resize_keep_its_pixels(cuimg, rng, size, dtype):
    pixels = noise(rng, 90, 60, 2, dtype)
    result = cuimg.apply(f"resize={size},crop=15x14+3+5,crop=9x9+2+1", pixels)
    assert np.array_equal(result, cuimg.apply(f"resize={size}", pixels)[6:15, 5:14])


@pytest.mark.parametrize(
    ("dtype", "shape", "size"),
    [
        (np.uint8, (1, 1_200_000), (500_001, 1)),
        (np.uint8, (1_200_000, 1), (1, 500_001)),
        (np.uint16, (350_000, 2), (1, 130_001)),
    ],
)
def test_a_thin_image_gets_the_same_taps(cuimg, rng, dtype, shape, size):
    pixels = noise(rng, shape[1], shape[0], 1, dtype)
    result = cuimg.apply(f"resize={size[0]}x{size[1]}", pixels)
    if dtype == np.uint8:
        assert np.array_equal(result, pillow(pixels, size))
    else:
        exact = pillow(pixels.astype(np.float32), size)
        assert np.abs(result - exact.clip(0, 65535).round()).max() <= 1


def test_cover_fills_and_crops_the_middle(cuimg, rng):
    pixels = noise(rng, 101, 45, 3)
    expected = pillow(pixels, (67, 30))[:, 18:48]
    assert np.array_equal(cuimg.apply("resize=30x30:fit=cover", pixels), expected)


@pytest.mark.parametrize(
    "size", ["0x10", "x", "10", "-5%", "0%", "1.5x2", "10x10x10", "9" * 30 + "x"]
)
def test_a_wrong_size_is_refused_before_any_file_is_read(cuimg, size):
    assert size in cuimg.error(f"resize={size}", "missing.png", "out.png", status=2)
