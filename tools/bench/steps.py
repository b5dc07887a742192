#!/usr/bin/env python3
"""Times every step on the CPU, from memory to memory, beside its counterpart in another library.

Both get every core that the process may use (see taskset), or one where the peer cannot use more.
Rates are input megapixels a second, from the fastest of a few runs. The tests judge the results;
this only times them.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from library import Library, Pixels
from step_peers import Case, cases

ROOT = Path(__file__).resolve().parents[2]
THREADS = len(os.sched_getaffinity(0))
RUNS_A_TURN = 2  # the first of all also plans and allocates
LAYOUTS = {
    "gray8": (1, "uint8"),
    "rgb8": (3, "uint8"),
    "rgba8": (4, "uint8"),
    "gray16": (1, "uint16"),
}
PICTURES = (
    ("gray8", 1920, 1080),
    ("rgb8", 1920, 1080),
    ("rgba8", 1001, 751),
    ("gray16", 1001, 751),
    ("gray8", 32, 8000),
    ("rgb8", 64, 64),
)


def picture(layout: str, width: int, height: int) -> Pixels:
    """Soft shapes with some grain, as in a photograph, short of both black and white."""
    channels, dtype = LAYOUTS[layout]
    rng = np.random.default_rng(1)
    coarse = rng.random((height // 32 + 2, width // 32 + 2, channels), np.float32)
    shapes = cv2.resize(coarse, (width, height))
    values = 0.05 + 0.85 * shapes + 0.05 * rng.random(shapes.shape, np.float32)
    return np.asarray(values * np.iinfo(dtype).max, dtype)


def fastest(runs: list[Callable[[Any], Any]], seconds: float) -> list[float]:
    """The best time of each function, which gets its own last result. They take turns, so that
    all meet the same caches and clock speeds, until they have used `seconds` each on average."""
    best = [math.inf] * len(runs)
    results: list[Any] = [None] * len(runs)
    deadline = time.perf_counter() + seconds * len(runs)
    while math.inf in best or time.perf_counter() < deadline:
        for i, run in enumerate(runs):
            for _ in range(RUNS_A_TURN):
                start = time.perf_counter()
                results[i] = run(results[i])
                best[i] = min(best[i], time.perf_counter() - start)
    return best


def compare(library: Library, case: Case, pixels: Pixels, options: argparse.Namespace) -> float:
    """Prints one line, and returns how many times as fast as the peer cuimg was."""
    threads = THREADS if case.threaded else 1
    converted = case.convert(pixels)
    with library.prepared(case.steps, pixels, threads) as run:
        ours, theirs = fastest(
            [lambda _: run(), lambda last: case.run(converted, last)], options.seconds
        )
    megapixels = pixels.shape[0] * pixels.shape[1] / 1e6
    print(
        f"  {case.steps.partition(':left')[0]:32}{threads:8}{megapixels / ours:10.0f}"
        f"{case.peer:>10}{megapixels / theirs:10.0f}{theirs / ours:9.2f}x"
        + ("  slower" if ours > theirs else ""),
        flush=True,
    )
    return theirs / ours


def compare_all(library: Library, folder: Path, options: argparse.Namespace) -> Iterator[float]:
    for layout, width, height in PICTURES:
        title = f"{layout} {width}x{height}"
        print(f"{title:34}{'threads':>8}{'Mpx/s':>10}{'peer':>10}{'Mpx/s':>10}{'ratio':>10}")
        pixels = picture(layout, width, height)
        for case in cases(width, height, folder):
            if layout in case.layouts and case.steps.startswith(tuple(options.steps) or ""):
                yield compare(library, case, pixels, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help="time only the steps that start with these")
    parser.add_argument("--library", type=Path, default=ROOT / "build" / "libcuimg.so")
    parser.add_argument("--seconds", type=float, default=0.01, help="to spend on each figure")
    options = parser.parse_args()
    if not options.library.is_file():
        parser.error(f"{options.library} does not exist; build it, or name it with --library")
    library = Library(options.library)
    os.chdir(ROOT / "samples")
    cv2.setNumThreads(THREADS)
    with tempfile.TemporaryDirectory() as folder:
        ratios = list(compare_all(library, Path(folder), options))
    if not ratios:
        sys.exit("no step starts with that")
    print(f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)} are slower than their peer")


if __name__ == "__main__":
    main()
