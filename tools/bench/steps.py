#!/usr/bin/env python3
"""Times every step through the C API, from memory to memory, beside its counterpart elsewhere.

Both get every core that the process may use (see taskset), or one where the peer cannot use more.
Rates are input megapixels a second, from the fastest of a few runs. The tests judge the results;
this only times them.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
from library import Library, Pixels
from measuring import LAYOUTS, fastest, picture, print_summary
from step_peers import Case, cases

ROOT = Path(__file__).resolve().parents[2]
THREADS = len(os.sched_getaffinity(0))
USUAL_PICTURES = [
    "gray8:1920x1080",
    "rgb8:1920x1080",
    "rgba8:1001x751",
    "gray16:1001x751",
    "gray8:32x8000",
    "rgb8:64x64",
]


def compare(library: Library, case: Case, pixels: Pixels, options: argparse.Namespace) -> float:
    """Prints one line, and returns how many times as fast as the peer cuimg was."""
    threads = THREADS if case.threaded else 1
    converted = case.convert(pixels)
    with library.prepared(case.steps, pixels, threads, options.gpu) as run:
        ours, theirs = fastest(
            [lambda _: run(), lambda last: case.run(converted, last)], options.seconds
        )
    megapixels = pixels.shape[0] * pixels.shape[1] / 1e6
    print(
        f"  {case.steps.partition(':left')[0]:32.32}{threads:8}{megapixels / ours:10.1f}"
        f"{case.peer:>10}{megapixels / theirs:10.1f}{theirs / ours:9.2f}x"
        + ("  slower" if ours > theirs else ""),
        flush=True,
    )
    return theirs / ours


def compare_all(library: Library, folder: Path, options: argparse.Namespace) -> Iterator[float]:
    for title in options.pictures:
        layout, _, size = title.partition(":")
        width, height = map(int, size.split("x"))
        print(f"{title:34}{'threads':>8}{'Mpx/s':>10}{'peer':>10}{'Mpx/s':>10}{'ratio':>10}")
        pixels = picture(layout, width, height)
        for case in cases(pixels, folder):
            if layout in case.layouts and case.steps.startswith(tuple(options.steps) or ""):
                yield compare(library, case, pixels, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", help="time only the steps that start with these")
    parser.add_argument(
        "--pictures",
        nargs="+",
        default=USUAL_PICTURES,
        metavar="LAYOUT:WxH",
        help=f"in {', '.join(LAYOUTS)}",
    )
    parser.add_argument("--gpu", action="store_true", help="with the copies there and back")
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
    print_summary(ratios)


if __name__ == "__main__":
    main()
