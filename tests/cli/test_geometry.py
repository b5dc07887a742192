"""crop, rotate, flip and EXIF orientation, against NumPy and Pillow."""

import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import ExifTags, Image, ImageOps

ALL_LAYOUTS = LAYOUTS + [(np.float32, channels) for channels in (1, 2, 3, 4)]

MOVES = {
    "flip=h": np.fliplr,
    "flip=v": np.flipud,
    "rotate=90": lambda pixels: np.rot90(pixels, -1),
    "rotate=180": lambda pixels: np.rot90(pixels, 2),
    "rotate=270": np.rot90,
}


@pytest.mark.parametrize(("dtype", "channels"), ALL_LAYOUTS)
def test_flips_and_turns(cuimg, rng, dtype, channels):
    for size in [(1, 1), (203, 141)]:
        pixels = noise(rng, *size, channels, dtype)
        for step, move in MOVES.items():
            np.testing.assert_array_equal(cuimg.apply(step, pixels), move(pixels), strict=True)


@pytest.mark.parametrize("size", [(1100, 900), (2, 300_000), (300_000, 2)])
def test_moves_across_bands(cuimg, rng, size):
    pixels = noise(rng, *size, 3)
    for step, move in MOVES.items():
        assert np.array_equal(cuimg.apply(step, pixels, "--threads", "2"), move(pixels)), step


@pytest.mark.parametrize(("dtype", "channels"), ALL_LAYOUTS)
def test_crop(cuimg, rng, dtype, channels):
    pixels = noise(rng, 40, 31, channels, dtype)
    for size, expected in {
        "13x8": pixels[11:19, 13:26],
        "40x31": pixels,
        "5x7+35+24": pixels[24:, 35:],
        "1X1+0+0": pixels[:1, :1],
    }.items():
        np.testing.assert_array_equal(cuimg.apply(f"crop={size}", pixels), expected, strict=True)


def test_a_square_crop_is_torchvisions(cuimg, rng):
    pixels = noise(rng, 12, 10, 1)
    assert np.array_equal(cuimg.apply("crop=9", pixels), pixels[0:9, 2:11])
    assert np.array_equal(cuimg.apply("crop=11", pixels), np.pad(pixels[:, :11], [(0, 1), (0, 0)]))
    assert np.array_equal(cuimg.apply("crop=15", pixels), np.pad(pixels, [(2, 3), (1, 2)]))


@pytest.mark.parametrize(
    "steps",
    [
        "crop=random:area=0.5",
        "crop=random:area=1..2",
        "crop=random:aspect=2..1",
        "crop=5:area=0..1",
    ],
)
def test_a_random_crop_refuses_other_ranges(cuimg, steps):
    assert steps.split(":")[1].split("=")[0] in cuimg.error(steps, "in.npy", "out.npy", status=2)


def test_crop_passes_over_bands(cuimg, rng):
    pixels = noise(rng, 1000, 2000, 1)
    result = cuimg.apply("invert,crop=900x600+3+1300", pixels, "--threads", "1")
    assert np.array_equal(result, 255 - pixels[1300:1900, 3:903])


@pytest.mark.parametrize("size", ["41x1", "1x32", "5x5+36+0", "5x5+0+27"])
def test_crop_must_fit(cuimg, rng, tmp_path, size):
    np.save(tmp_path / "in.npy", noise(rng, 40, 31, 1))
    assert "does not fit in an image of 40x31" in cuimg.error(
        f"crop={size}", "in.npy", "out.npy", status=3
    )
    assert not (tmp_path / "out.npy").exists()


@pytest.mark.parametrize(
    "size", ["0", "5x", "0x5", "5x5+1", "5x5-1+1", "5.5x5", "5x5+1+1+1", "9" * 30 + "x1"]
)
def test_crop_refuses_other_sizes(cuimg, size):
    assert "WxH+X+Y" in cuimg.error(f"crop={size}", "in.npy", "out.npy", status=2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_comes_before_the_steps(cuimg, rng, tmp_path, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(noise(rng, 70, 9, 3)).save(tmp_path / "in.png", exif=exif)
    cuimg("crop=8x7+1+2", "in.png", "out.npy")
    upright = np.asarray(ImageOps.exif_transpose(Image.open(tmp_path / "in.png")))
    assert np.array_equal(np.load(tmp_path / "out.npy"), upright[2:9, 1:9])
