"""Synthetic pictures, and the timing of functions side by side."""

import itertools
import math
import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from library import Pixels

RUNS_A_TURN = 2  # the first of all also plans and allocates
LONG_RUN_SECONDS = 0.5  # beside which that does not count
TURN_SECONDS = 0.003  # outlasts the spinning of the last function's idle threads
LAYOUTS = {
    "gray8": (1, "uint8"),
    "rgb8": (3, "uint8"),
    "rgba8": (4, "uint8"),
    "gray16": (1, "uint16"),
    "rgb16": (3, "uint16"),
}
PATCH_SIDE = 4099  # a larger picture repeats, further apart than any compressor looks


def picture(layout: str, width: int, height: int) -> Pixels:
    """Soft shapes with some grain, as in a photograph, short of both black and white."""
    channels, dtype = LAYOUTS[layout]
    rng = np.random.default_rng(1)
    columns = min(width, max(PATCH_SIDE, PATCH_SIDE**2 // height))
    rows = min(height, max(PATCH_SIDE, PATCH_SIDE**2 // width))
    coarse = rng.random((rows // 32 + 2, columns // 32 + 2, channels), np.float32)
    shapes = cv2.resize(coarse, (columns, rows))
    values = 0.05 + 0.85 * shapes + 0.05 * rng.random(shapes.shape, np.float32)
    patch = np.asarray(values * np.iinfo(dtype).max, dtype)
    padding = [(0, height - rows), (0, width - columns), (0, 0)]
    return np.pad(patch, padding[: patch.ndim], mode="wrap")


def fastest(runs: list[Callable[[Any], Any]], seconds: float) -> list[float]:
    """The best time of each function, which gets its own last result. They take turns, so that
    all meet the same caches and clock speeds, until they have used `seconds` each on average."""
    best = [math.inf] * len(runs)
    results: list[Any] = [None] * len(runs)
    deadline = time.perf_counter() + seconds * len(runs)
    while math.inf in best or time.perf_counter() < deadline:
        for i, run in enumerate(runs):
            turn_end = time.perf_counter() + TURN_SECONDS
            for count in itertools.count(1):
                start = time.perf_counter()
                results[i] = run(results[i])
                end = time.perf_counter()
                best[i] = min(best[i], end - start)
                if best[i] > LONG_RUN_SECONDS or (count >= RUNS_A_TURN and end > turn_end):
                    break
    return best


def print_summary(ratios: list[float]) -> None:
    print(f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)} are slower than their peer")
