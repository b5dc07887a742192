#!/usr/bin/env python3
"""Time cuimg beside libvips on one-bit scans, a 16-bit stack and a tiled gigapixel TIFF.

    tiff_kinds.py PHOTO
    tiff_kinds.py PHOTO gigapixel --scale 0.25

Both write Group 4, or Deflate (libvips at level 1), on the CPU. cuimg is timed as a whole process,
and libvips without its start-up. The pictures repeat PHOTO. Needs pyvips.
"""

import argparse
import math
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyvips  # type: ignore[import-untyped]

GROUP_4 = {"compression": "ccittfax4", "bitdepth": 1, "miniswhite": True}
DEFLATE = {"compression": "deflate", "level": 1}
TRIANGLE = [[x * y for x in (1, 2, 3, 2, 1)] for y in (1, 2, 3, 2, 1)]


def repeated(photo: Any, width: int, height: int) -> Any:
    return photo.embed(0, 0, width, height, extend="mirror")


def make_scans(photo: Any, folder: Path, scale: float) -> None:
    (repeated(photo, 2480, 3508).gaussblur(1) > 100).tiffsave(folder / "0.tif", **GROUP_4)
    for index in range(1, round(200 * scale)):
        shutil.copyfile(folder / "0.tif", folder / f"{index}.tif")


def make_stack(photo: Any, folder: Path, scale: float) -> None:
    """Twelve bits with a sensor's noise, not compressed."""
    frame = repeated(photo, 2048, 2048) * 15 + pyvips.Image.gaussnoise(2048, 2048, sigma=8, seed=1)
    frames = frame.cast("ushort").copy(interpretation="grey16").copy_memory()
    frames.replicate(1, round(100 * scale)).tiffsave(folder / "0.tif", page_height=2048)


def make_gigapixel(photo: Any, folder: Path, scale: float) -> None:
    side = round(32768 * math.sqrt(scale))
    tiles = {"tile": True, "tile_width": 256, "tile_height": 256}
    repeated(photo, side, side).tiffsave(folder / "0.tif", compression="jpeg", Q=90, **tiles)


KINDS = {
    "scans": (make_scans, "flip=h"),
    "stack": (make_stack, "smooth"),
    "gigapixel": (make_gigapixel, "smooth"),
}


def with_libvips(step: str, source: Path, output: Path) -> None:
    image = pyvips.Image.tiffload(source, access="sequential", n=-1)
    if step == "flip=h":
        image.fliphor().tiffsave(output / source.name, **GROUP_4)
    else:
        mask = pyvips.Image.new_from_array(TRIANGLE, scale=81)
        image.conv(mask, precision="integer").tiffsave(output / source.name, **DEFLATE)


def processor_seconds() -> float:
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def measure(run: Callable[[], object], output: Path) -> str:
    output.mkdir()
    start, used = time.perf_counter(), processor_seconds()
    run()
    seconds, used = time.perf_counter() - start, processor_seconds() - used
    size = sum(path.stat().st_size for path in output.glob("*.tif"))
    shutil.rmtree(output)
    return f"{seconds:.2f} s, {used:.1f} s of CPU, {size / 1e6:.1f} MB"


def compare(cuimg: Path, step: str, source: Path, output: Path) -> str:
    command = [str(cuimg), step, str(source), str(output), "--device", "cpu"]
    ours = measure(lambda: subprocess.run(command, check=True), output)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        paths = list(source.glob("*.tif"))
        theirs = measure(
            lambda: list(pool.map(lambda path: with_libvips(step, path, output), paths)), output
        )
    return f"cuimg {ours}; libvips {theirs}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("photo", type=Path)
    parser.add_argument("kinds", nargs="*", help=", ".join(KINDS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of pixels")
    parser.add_argument("--cuimg", type=Path, default=Path(__file__).parents[2] / "build/cuimg")
    args = parser.parse_args()
    pyvips.cache_set_max(0)
    photo = pyvips.Image.new_from_file(args.photo).colourspace("b-w")[0].copy_memory()
    for kind in args.kinds or KINDS:
        make, step = KINDS[kind]
        with tempfile.TemporaryDirectory() as name:
            source = Path(name) / "in"
            source.mkdir()
            make(photo, source, args.scale)
            print(
                f"{kind}, {step}: {compare(args.cuimg.resolve(), step, source, Path(name) / 'out')}"
            )


if __name__ == "__main__":
    main()
