#!/usr/bin/env python3
"""Times cuimg.load beside Pillow on one file at a time, and cuimg.apply on a small GPU tensor."""

import argparse
import importlib.util
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import cuimg


def median_seconds(call: Callable[[], object]) -> float:
    call()
    times: list[float] = []
    end = time.perf_counter() + 0.2
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def by_pillow(path: Path) -> object:
    with Image.open(path) as image:
        return np.asarray(image)


def time_loading(path: Path) -> None:
    if not np.array_equal(cuimg.load(path, no_orient=True), np.asarray(by_pillow(path))):
        raise SystemExit(f"{path}: Pillow gives other pixels")
    theirs = median_seconds(partial(by_pillow, path))
    ours = median_seconds(partial(cuimg.load, path))
    alone = median_seconds(partial(cuimg.load, path, threads=1))
    info = cuimg.info(path)
    print(
        f"{info.format} {info.width}x{info.height}: Pillow {theirs * 1e3:.3f} ms, "
        f"load {ours * 1e3:.3f} ms ({theirs / ours:.2f}x), "
        f"one thread {alone * 1e3:.3f} ms ({theirs / alone:.2f}x)"
    )


def time_applying() -> None:
    import torch

    image = torch.randint(256, (64, 64, 3), dtype=torch.uint8, device="cuda")

    def run(steps: str) -> None:
        for _ in range(1000):
            cuimg.apply(steps, image)
        torch.cuda.synchronize()

    with torch.cuda.stream(torch.cuda.Stream()):
        for steps in ("invert", "gray,smooth", "resize=50%"):
            seconds = median_seconds(partial(run, steps)) / 1000
            print(f"apply {steps} on 64x64 RGB: {seconds * 1e6:.1f} microseconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="8-bit gray or RGB JPEG and PNG files")
    for path in parser.parse_args().files:
        time_loading(path)
    if importlib.util.find_spec("torch"):
        time_applying()


if __name__ == "__main__":
    main()
