"""What the default PNG encoder writes is valid, and about as small as Pillow's default."""

import io
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw


def size_ratio(cuimg, steps, sources):
    """Our bytes over Pillow's, for the same pixels."""
    ours = pillows = 0
    for source in sources:
        cuimg(steps, source, "out.png", "-f", "--strip")
        path = cuimg.folder / "out.png"
        subprocess.run(["pngcheck", "-q", path], check=True)
        with Image.open(path) as picture:
            picture.save(reference := io.BytesIO(), "png")
        ours += path.stat().st_size
        pillows += reference.tell()
    return ours / pillows


@pytest.mark.parametrize("steps", ["rgb,smooth", "gray,flatten,smooth"])
@pytest.mark.parametrize(
    ("kind", "crop", "limit"), [("photo", "crop=512x512", 1.05), ("screen", "copy", 1.12)]
)
def test_size_of_real_pictures(cuimg, test_data, steps, kind, crop, limit):
    sources = sorted((test_data / "images" / kind).glob("*.png"))
    assert size_ratio(cuimg, f"{crop},{steps}", sources) <= limit


def waves(height, width):
    y, x = np.mgrid[:height, :width]
    return 0.5 + 0.3 * np.sin(x / 41) * np.cos(y / 29) + 0.15 * np.sin((x + y) / 13)


def ramp(direction, height=400, width=700):
    """Values from 0 to 1."""
    y, x = np.mgrid[:height, :width]
    values = {
        "across": x,
        "down": y,
        "slanted": x + 0.6 * y,
        "radial": np.hypot(x - width / 2, y - height / 2),
    }[direction]
    return values / values.max()


def gray(values, dtype=np.uint8):
    return np.rint(values * np.iinfo(dtype).max).astype(dtype)


def tinted(values):
    return np.array([0.1, 0.9, 0.3]) + values[..., None] * [0.8, -0.5, 0.6]


def ordered_dither(values, levels):
    matrix = np.zeros((1, 1))
    while len(matrix) < 8:
        matrix = np.block([[4 * matrix, 4 * matrix + 2], [4 * matrix + 3, 4 * matrix + 1]])
    y, x = np.indices(values.shape)[:2]
    return gray(np.floor(values * levels + matrix[y % 8, x % 8] / 64) / levels)


def diffused_dither(values):
    return np.array(Image.fromarray(gray(values)).convert("1").convert("L"))


def checkerboard(side):
    return gray(tinted((np.indices((400, 700)) // side).sum(0) % 2))


def chart(rng):
    picture = Image.new("RGB", (900, 500), "white")
    draw = ImageDraw.Draw(picture)
    for at in range(0, 900, 50):
        draw.line([(at, 0), (at, 500)], "silver")
        draw.line([(0, at), (900, at)], "silver")
    for colour in ["red", "teal", "navy"]:
        heights = 250 + rng.normal(0, 9, 100).cumsum()
        draw.line([(9 * i, height) for i, height in enumerate(heights)], colour, 2)
    return np.array(picture)


MADE_PICTURES = {
    "flat": (lambda rng: np.full((600, 800, 3), (10, 200, 77), np.uint8), 1.5),
    "black": (lambda rng: np.zeros((600, 800), np.uint8), 1.5),
    "noise": (lambda rng: rng.integers(0, 256, (300, 400, 3), np.uint8), 1.01),
    "chart": (chart, 1.5),
    "ramp across": (lambda rng: gray(ramp("across")), 1.5),
    "ramp down": (lambda rng: gray(tinted(ramp("down"))), 1.5),
    "slanted ramp": (lambda rng: gray(tinted(ramp("slanted"))), 1.5),
    "radial ramp": (lambda rng: gray(ramp("radial")), 1.5),
    "deep ramp": (lambda rng: gray(ramp("slanted"), np.uint16), 1.5),
    "tiles": (lambda rng: np.tile(rng.integers(0, 256, (50, 67, 3), np.uint8), (8, 12, 1)), 1.3),
    "stripes": (lambda rng: np.tile(rng.integers(0, 256, (7, 1000), np.uint8), (60, 1)), 1.3),
    "tall stripes": (lambda rng: np.tile(rng.integers(0, 256, (29, 1000), np.uint8), (15, 1)), 1.3),
    "fine checks": (lambda rng: checkerboard(1), 1.5),
    "coarse checks": (lambda rng: checkerboard(40), 1.5),
    "ordered dither": (lambda rng: ordered_dither(ramp("across"), 1), 1.5),
    "ordered colours": (lambda rng: ordered_dither(tinted(ramp("radial")), 5), 1.5),
    "diffused dither": (lambda rng: diffused_dither(waves(400, 600)), 1.5),
    "random dither": (lambda rng: gray(waves(400, 600) > rng.random((400, 600))), 1.3),
    "deep": (lambda rng: rng.normal(waves(400, 600) * 60000, 20).astype(np.uint16), 1.05),
}


@pytest.mark.parametrize("name", MADE_PICTURES)
def test_size_of_made_pictures(cuimg, rng, name):
    make, limit = MADE_PICTURES[name]
    np.save(cuimg.folder / "in.npy", make(rng))
    assert size_ratio(cuimg, "copy", ["in.npy"]) <= limit
