"""Folders of test pictures, cut from a user's own without resampling."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.TiffImagePlugin import PREDICTOR

Pixels = NDArray[np.uint8]

STRIP_HEIGHT = 360
MIXED_SIDES = np.geomspace(48, 3000, 500).astype(int)
JPEG_QUALITY = 92  # of the outputs
WEB_SIZES = [(500, 375), (500, 375), (500, 333), (375, 500), (640, 480)]
SOURCE_SUFFIXES = {".png", ".jpg", ".jpeg", ".ppm"}


@dataclass(frozen=True)
class Workload:
    size: tuple[int, int] | None  # None for sizes drawn at random
    files: int
    distinct: int  # the other files are copies of these
    writer: str = "pillow"
    screenshots: bool = False


WORKLOADS = {
    "photos": Workload((1920, 1080), 2000, 64),
    "thumbs": Workload((256, 256), 20000, 1024),
    "screens": Workload((1920, 1080), 2000, 64, screenshots=True),
    "large": Workload((8192, 6144), 1, 1),
    "single": Workload((1920, 1080), 1, 1),
    "opencv": Workload((1920, 1080), 2000, 64, writer="opencv"),
    "tiny": Workload((16, 16), 200000, 1024),
    "mixed": Workload(None, 4000, 250),
    "many": Workload((1920, 1080), 10000, 64),
    "jpegs": Workload((1920, 1080), 8000, 64, writer="jpeg"),
    "dataset": Workload(None, 50000, 1024, writer="web"),
    "camera": Workload((4032, 3024), 1000, 16, writer="jpeg"),
    "progressive": Workload((1920, 1080), 2000, 64, writer="progressive"),
    "tiffs": Workload((1920, 1080), 1000, 32, writer="tiff"),
}
SUFFIXES = {"jpeg": ".jpg", "web": ".jpg", "progressive": ".jpg", "tiff": ".tif"}


@cache
def load_sources(folders: tuple[Path, ...]) -> list[Pixels]:
    paths = sorted(p for f in folders for p in f.rglob("*") if p.suffix.lower() in SOURCE_SUFFIXES)
    pictures = [np.asarray(Image.open(path).convert("RGB")) for path in paths]
    return [picture for picture in pictures if len(picture) >= STRIP_HEIGHT]


def cut(rng: np.random.Generator, sources: list[Pixels], width: int, height: int) -> Pixels:
    """A piece of some source, of this height and at most this width, perhaps mirrored."""
    source = sources[rng.integers(len(sources))]
    width = min(width, source.shape[1])
    y, x = rng.integers((len(source) - height, source.shape[1] - width), endpoint=True)
    piece = source[y : y + height, x : x + width]
    return np.flip(piece, tuple(axis for axis in (0, 1) if rng.random() < 0.5))


def collage(rng: np.random.Generator, sources: list[Pixels], width: int, height: int) -> Pixels:
    strips = []
    for top in range(0, height, STRIP_HEIGHT):
        pieces: list[Pixels] = []
        while (missing := width - sum(piece.shape[1] for piece in pieces)) > 0:
            pieces.append(cut(rng, sources, missing, min(STRIP_HEIGHT, height - top)))
        strips.append(np.hstack(pieces))
    return np.vstack(strips)


def draw_size(rng: np.random.Generator, workload: Workload) -> tuple[int, int]:
    if workload.size:
        return workload.size
    if workload.writer == "web" and rng.random() < 0.7:
        return WEB_SIZES[rng.integers(len(WEB_SIZES))]
    sides = np.arange(200, 900) if workload.writer == "web" else MIXED_SIDES
    return int(rng.choice(sides)), int(rng.choice(sides))


def save_as_on_the_web(rng: np.random.Generator, image: Image.Image, path: Path) -> None:
    """Half are 4:4:4 at a high quality, one in twenty is progressive, and one in fifty gray."""
    fine, optimised, progressive, gray = (bool(b) for b in rng.random(4) < (0.5, 0.5, 0.05, 0.02))
    image.convert("L" if gray else "RGB").save(
        path,
        quality=96 if fine else 85,
        subsampling="4:4:4" if fine else "4:2:0",
        optimize=optimised,
        progressive=progressive,
    )


def write_copies(workload: Workload, sources: list[Pixels], seed: int, paths: list[Path]) -> None:
    rng = np.random.default_rng(seed)
    pixels = collage(rng, sources, *draw_size(rng, workload))
    image = Image.fromarray(pixels)
    if workload.writer == "opencv":
        cv2.imwrite(str(paths[0]), pixels[..., ::-1])
    elif workload.writer == "web":
        save_as_on_the_web(rng, image, paths[0])
    elif workload.writer == "tiff":
        image.save(paths[0], compression="tiff_lzw", tiffinfo={PREDICTOR: 2})
    else:
        image.save(paths[0], quality=90, progressive=workload.writer == "progressive")
    for path in paths[1:]:
        shutil.copyfile(paths[0], path)


def lay_out(name: str, work: Path, files: int, photos: list[Path], screens: list[Path]) -> Path:
    """The workload's folder. One that exists is taken as it is, whatever its number of files."""
    folder, workload = work / name, WORKLOADS[name]
    if folder.exists():
        return folder
    sources = load_sources(tuple(screens if workload.screenshots else photos))
    if not sources:
        option = "--screens" if workload.screenshots else "--photos"
        raise SystemExit(f"{name} needs {option}, with pictures {STRIP_HEIGHT} or more pixels high")
    unfinished = work / f".{name}-{os.getpid()}"
    unfinished.mkdir(parents=True)
    suffix = SUFFIXES.get(workload.writer, ".png")
    paths = [unfinished / f"{i:05}{suffix}" for i in range(min(files, workload.files))]
    with ThreadPoolExecutor() as pool:
        jobs = [
            pool.submit(write_copies, workload, sources, i, paths[i :: workload.distinct])
            for i in range(min(len(paths), workload.distinct))
        ]
    for job in jobs:
        job.result()
    return unfinished.rename(folder)


def take_files(folder: Path, count: int, spare: Path) -> list[Path]:
    """Exactly `count` files that are alone in their folder: links in `spare`, if need be."""
    files = sorted(folder.iterdir())
    if len(files) == count:
        return files
    spare.mkdir()
    same_disk = spare.stat().st_dev == folder.stat().st_dev
    links = [spare / f"{i:07}{files[i % len(files)].suffix}" for i in range(count)]
    for i, link in enumerate(links):
        (os.link if same_disk else os.symlink)(files[i % len(files)].absolute(), link)
    return links
