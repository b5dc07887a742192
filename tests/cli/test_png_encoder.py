"""What the default PNG encoder writes is valid, and about as small as Pillow's default."""

import io
import subprocess

import numpy as np
import pytest
from PIL import Image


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
    ("kind", "crop", "limit"), [("photo", "crop=512x512", 1.05), ("screen", "copy", 1.15)]
)
def test_size_of_real_pictures(cuimg, test_data, steps, kind, crop, limit):
    sources = sorted((test_data / "images" / kind).glob("*.png"))
    assert size_ratio(cuimg, f"{crop},{steps}", sources) <= limit


def waves(height, width):
    y, x = np.mgrid[:height, :width]
    return 0.5 + 0.3 * np.sin(x / 41) * np.cos(y / 29) + 0.15 * np.sin((x + y) / 13)


MADE_PICTURES = {
    "flat": (lambda rng: np.full((600, 800, 3), (10, 200, 77), np.uint8), 2),
    "noise": (lambda rng: rng.integers(0, 256, (300, 400, 3), np.uint8), 1.01),
    "tiles": (lambda rng: np.tile(rng.integers(0, 256, (50, 67, 3), np.uint8), (8, 12, 1)), 1.3),
    "stripes": (lambda rng: np.tile(rng.integers(0, 256, (7, 1000), np.uint8), (60, 1)), 1.3),
    "dithered": (lambda rng: (waves(400, 600) > rng.random((400, 600))) * np.uint8(255), 1.3),
    "deep": (lambda rng: rng.normal(waves(400, 600) * 60000, 20).astype(np.uint16), 1.05),
}


@pytest.mark.parametrize("name", MADE_PICTURES)
def test_size_of_made_pictures(cuimg, rng, name):
    make, limit = MADE_PICTURES[name]
    np.save(cuimg.folder / "in.npy", make(rng))
    assert size_ratio(cuimg, "copy", ["in.npy"]) <= limit
