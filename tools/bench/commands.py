#!/usr/bin/env python3
"""Times every format and command on single files of unusual kinds, beside the fastest peer.

A conversion is timed through the C API and as a whole process, and the reporting commands as whole
processes. The peers are timed without their start-up, so each ratio is to the API where there is
one, and else leaves out the time of `cuimg --version`. The tests judge the results.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyvips  # type: ignore[import-untyped]
from library import Library, Pixels
from measuring import fastest, picture, print_summary
from PIL import Image
from skimage.metrics import structural_similarity

BUILD = Path(__file__).resolve().parents[2] / "build"
JPEG_QUALITY = 92
HUGE_PIXELS = 10**8  # past which Pillow and scikit-image would take minutes

# The ways to save an input, by the ends of their names.
WRITERS: dict[str, Callable[[str, Pixels], Any]] = {
    "interlaced.png": lambda path, x: pyvips.Image.new_from_array(x).pngsave(path, interlace=True),
    "palette.png": lambda path, x: Image.fromarray(x).quantize(method=2).save(path),
    "1-bit.png": lambda path, x: Image.fromarray(x > np.mean(x)).save(path),
    "progressive.jpg": lambda path, x: Image.fromarray(x).save(path, progressive=True),
    "plain.pnm": lambda path, x: cv2.imwrite(path, x, [cv2.IMWRITE_PXM_BINARY, 0]),
    "npy": np.save,
    "png": lambda path, x: cv2.imwrite(path, x, [cv2.IMWRITE_PNG_COMPRESSION, 1]),
    "jpg": cv2.imwrite,
    "pnm": cv2.imwrite,
}


@dataclass(frozen=True)
class Case:
    layout: str
    width: int
    height: int
    saved_as: str = "png"
    outputs: tuple[str, ...] = ("png",)

    def __str__(self) -> str:
        return f"{self.layout}:{self.width}x{self.height}.{self.saved_as}"


CASES = (
    Case("gray8", 1, 1),
    Case("rgb8", 64, 64, outputs=("png", "jpg", "pnm")),
    Case("rgb8", 2999, 2001, outputs=("png", "jpg", "pnm", "npy", "bmp", "tga")),
    Case("gray8", 32, 1_000_000),
    Case("gray8", 1_000_000, 32),
    Case("gray8", 2, 1_000_000),
    Case("rgba8", 2999, 2001),
    Case("gray16", 2999, 2001, outputs=("png", "pnm")),
    Case("rgb16", 2999, 2001),
    Case("rgb8", 2999, 2001, "palette.png", ("png", "pnm")),
    Case("rgb8", 2999, 2001, "interlaced.png", ("png", "pnm")),
    Case("gray8", 2999, 2001, "1-bit.png"),
    Case("rgb8", 2999, 2001, "jpg", ("jpg",)),
    Case("rgb8", 2999, 2001, "progressive.jpg", ("jpg",)),
    Case("rgb8", 2999, 2001, "pnm", ("pnm",)),
    Case("gray16", 2999, 2001, "pnm", ("pnm",)),
    Case("gray8", 2999, 2001, "plain.pnm", ("pnm",)),
    Case("gray8", 32, 1_000_000, "pnm", ("pnm",)),
    Case("rgb8", 2999, 2001, "npy", ("npy",)),
    Case("gray8", 16001, 12501),
)

Peers = dict[str, Callable[[], Any]]


def load(path: Path) -> Pixels:
    if path.suffix == ".npy":
        return np.asarray(np.load(path))
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))


def converting_peers(case: Case, source: Path, target: Path) -> Peers:
    if target.suffix == ".npy":
        return {"NumPy": lambda: np.save(target, load(source))}
    peers: Peers = {}
    if target.suffix != ".tga":
        quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if target.suffix == ".jpg" else []
        peers["OpenCV"] = lambda: cv2.imwrite(str(target), load(source), quality)
    if target.suffix in (".png", ".jpg"):
        # From a quality of 90 on, libvips would keep colour at full resolution.
        jpeg = {"Q": JPEG_QUALITY, "subsample_mode": "on"}
        options = jpeg if target.suffix == ".jpg" else {"compression": 1}
        peers["libvips"] = lambda: pyvips.Image.new_from_file(
            source, access="sequential"
        ).write_to_file(target, **options)
    keeps_samples = case.layout != "rgb16" and (case.saved_as, target.suffix) != (
        "palette.png",
        ".pnm",
    )
    if keeps_samples and case.width * case.height < HUGE_PIXELS:
        peers["Pillow"] = lambda: Image.open(source).save(
            target, quality=JPEG_QUALITY, compress_level=1
        )
    return peers


def reporting_peers(case: Case, source: Path) -> Iterator[tuple[list[str | Path], Peers]]:
    def statistics() -> Any:
        pixels = load(source)
        return cv2.meanStdDev(pixels), [cv2.minMaxLoc(plane) for plane in cv2.split(pixels)]

    def similarity() -> Any:
        a, b = np.atleast_3d(load(source)), np.atleast_3d(load(source))
        ssim = structural_similarity(  # type: ignore[no-untyped-call]
            a, b, channel_axis=2, data_range=np.iinfo(a.dtype).max
        )
        return cv2.absdiff(a, b).max(), cv2.PSNR(a, b), ssim

    yield (
        ["info", "--check", source],
        {"NumPy" if case.saved_as == "npy" else "OpenCV": lambda: load(source)},
    )
    yield ["stats", source], {"OpenCV": statistics}
    if case.saved_as == "png" and min(case.width, case.height) > 8:
        small = case.width * case.height < HUGE_PIXELS
        yield ["compare", source, source], {"skimage": similarity} if small else {}


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.library = Library(options.build / "libcuimg.so")
        self.ratios: list[float] = []
        self.start_up = self.seconds(self.command("--version"))
        print(f"cuimg --version takes {1000 * self.start_up:.1f} ms")

    def command(self, *arguments: str | Path) -> Callable[[], Any]:
        words = [self.options.build / "cuimg", *arguments]
        return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL)

    def seconds(self, run: Callable[[], Any]) -> float:
        return fastest([lambda _: run()], self.options.seconds)[0]

    def report(self, job: str, whole: float, through_api: float | None, peers: Peers) -> None:
        api = f"{1000 * through_api:10.2f}" if through_api else ""
        line = f"  {job:34}{1000 * whole:10.2f}{api:10}"
        if peers:
            theirs, peer = min((self.seconds(run), name) for name, run in peers.items())
            line += f"{peer:>10}{1000 * theirs:10.2f}"
            # Below this, the start-up's own scatter would decide the ratio.
            if through_api or whole > 2 * self.start_up:
                self.ratios.append(theirs / (through_api or whole - self.start_up))
                line += f"{self.ratios[-1]:9.2f}x" + ("  slower" if self.ratios[-1] < 1 else "")
        print(line, flush=True)

    def run(self, case: Case, folder: Path) -> None:
        print(f"{case!s:36}{'ms':>10}{'API':>10}{'peer':>10}{'ms':>10}{'ratio':>10}")
        source, gpu = folder / f"in.{case.saved_as}", self.options.gpu
        device = f"--device={'cuda' if gpu else 'cpu'}"
        WRITERS[case.saved_as](str(source), picture(case.layout, case.width, case.height))
        for output in case.outputs:
            target = folder / f"out.{output}"
            whole = self.seconds(self.command("copy", source, target, "-f", device))
            with self.library.converting("copy", source, target, gpu) as convert:
                through_api = self.seconds(convert)
            self.report(f"to {output}", whole, through_api, converting_peers(case, source, target))
        for arguments, peers in reporting_peers(case, source):
            self.report(str(arguments[0]), self.seconds(self.command(*arguments)), None, peers)
        if gpu:
            self.report("verify", self.seconds(self.command("verify", "smooth", source)), None, {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="time only the files whose titles hold these")
    parser.add_argument("--build", type=Path, default=BUILD, help="has cuimg and libcuimg.so")
    parser.add_argument("--work", type=Path, default=Path("/dev/shm"), help="gets the files")
    parser.add_argument("--seconds", type=float, default=0.1, help="to spend on each figure")
    parser.add_argument("--gpu", action="store_true", help="convert on it, and time verify")
    options = parser.parse_args()

    pyvips.cache_set_max(0)
    bench = Bench(options)
    for case in CASES:
        if any(part in str(case) for part in options.cases or [""]):
            with tempfile.TemporaryDirectory(dir=options.work) as folder:
                bench.run(case, Path(folder))
    print_summary(bench.ratios)


if __name__ == "__main__":
    main()
