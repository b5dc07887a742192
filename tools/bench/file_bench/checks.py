"""What the outputs should hold, worked out without cuimg."""

import io
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from .peers import TRIANGLE, pillow_step
from .workloads import JPEG_QUALITY, Pixels

SAMPLED_FILES = 8
# Pillow takes many seconds to save a larger picture.
MOST_SIZED_PIXELS = 10_000_000
# The peers differ in borders, luma and resampling, and JPEG encoders in their settings.
PEER_MEAN_ERROR, JPEG_MEAN_ERROR = 4.0, 2.0
# A peer is judged by local means, since libvips moves a picture a little as it enlarges it.
PEER_WINDOW = (5, 5)


def smooth(pixels: Pixels) -> Pixels:
    def weighted_sums(image: Pixels) -> np.ndarray:
        kernel = TRIANGLE.astype(np.float32)
        return cv2.filter2D(image, cv2.CV_16S, kernel, borderType=cv2.BORDER_CONSTANT)

    weights = weighted_sums(np.ones_like(pixels))
    result: Pixels = ((2 * weighted_sums(pixels) + weights) // (2 * weights)).astype(np.uint8)
    return result


class Expected:
    """One file's result, and its size as Pillow would save it."""

    def __init__(self, source: Path, steps: list[str]) -> None:
        self.name = source.name
        self.lossy = source.suffix == ".jpg"
        image: Image.Image = Image.open(source)
        for step in steps:
            if step == "smooth":
                image = Image.fromarray(smooth(np.asarray(image)))
            else:
                image = pillow_step(image, step)
        saved = io.BytesIO()
        if image.width * image.height <= MOST_SIZED_PIXELS:
            image.save(saved, "JPEG" if self.lossy else "PNG", quality=JPEG_QUALITY)
        self.pillow_bytes = saved.tell()
        self.pixels = np.asarray(Image.open(saved) if self.lossy else image)

    def check(self, folder: Path, exact: bool) -> None:
        # OpenCV makes colour of the few gray files in a data set.
        image = Image.open(folder / self.name)
        pixels = np.asarray(image.convert("L") if self.pixels.ndim == 2 and not exact else image)
        expected, allowed = self.pixels, JPEG_MEAN_ERROR if self.lossy else 0
        if not exact:
            pixels, expected = cv2.blur(pixels, PEER_WINDOW), cv2.blur(expected, PEER_WINDOW)
            allowed = PEER_MEAN_ERROR
        if pixels.shape != expected.shape or cv2.absdiff(pixels, expected).mean() > allowed:
            raise SystemExit(f"{'cuimg' if exact else 'a peer'} made a wrong {self.name}")


def expect(inputs: list[Path], steps: list[str]) -> list[Expected]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda path: Expected(path, steps), inputs[:SAMPLED_FILES]))


def check_outputs(folder: Path, expected: list[Expected], exact: bool) -> float | None:
    """Returns the outputs' size as a multiple of Pillow's, where that is known."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda file: file.check(folder, exact), expected))
    if not all(file.pillow_bytes for file in expected):
        return None
    size = sum((folder / file.name).stat().st_size for file in expected)
    return size / sum(file.pillow_bytes for file in expected)
