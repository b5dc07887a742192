"""Times archives beside the same files loose, and tiling beside libvips' dzsave at one level.

Usage: tools/bench/archives.py JPEGS PICTURE [--cuimg PATH] [--files N] [--device D]... [--runs N]

JPEGS is a folder of small JPEGs and PICTURE a large image. The work is done in TMPDIR.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pyvips  # type: ignore[import-untyped]

SHARDS = 10
STEPS = "rgb,resize=256:fit=short"


def show_time(label: str, work: Callable[[], object], runs: int) -> None:
    walls, cpus = [], []
    for _ in range(runs):
        os.mkdir("out")
        start, cpu_start = time.perf_counter(), sum(os.times()[:4])
        work()
        walls.append(time.perf_counter() - start)
        cpus.append(sum(os.times()[:4]) - cpu_start)
        shutil.rmtree("out")
    print(f"{label:36} {statistics.median(walls):6.3f} s, CPU {statistics.median(cpus):6.2f} s")


def pack(name: str, files: list[Path]) -> None:
    with open(name, "wb") as archive:
        for file in files:
            data = file.read_bytes()
            member = tarfile.TarInfo(file.name)
            member.size = len(data)
            archive.write(member.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE))
        archive.write(bytes(2 * tarfile.BLOCKSIZE))


def dzsave(source: str, suffix: str) -> None:
    image = pyvips.Image.new_from_file(source, access="sequential")
    image.dzsave("out/tiles", tile_size=512, overlap=0, depth="one", suffix=suffix)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", type=os.path.abspath)
    parser.add_argument("picture", type=os.path.abspath)
    parser.add_argument("--cuimg", type=os.path.abspath, default="build/cuimg")
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--device", action="append")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    files = sorted(Path(options.jpegs).iterdir())[: options.files]
    pyvips.cache_set_max(0)

    def cuimg(*words: str) -> Callable[[], object]:
        return partial(subprocess.run, [options.cuimg, *words], check=True)

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        cuimg("copy", options.picture, "a.tif")()
        for kind, suffix in (
            ("jpg", ".jpg[Q=92,subsample_mode=on]"),
            ("png", ".png[compression=1]"),
        ):
            tile = cuimg("tile=512x512", "a.tif", "out", "--format", kind, "--device", "cpu")
            show_time(f"TIFF to {kind} tiles, cuimg", tile, options.runs)
            show_time(
                f"TIFF to {kind} tiles, libvips", partial(dzsave, "a.tif", suffix), options.runs
            )
        os.mkdir("loose")
        for file in files:
            shutil.copyfile(file, f"loose/{file.name}")
        pack("all.tar", files)
        shards = [f"{i}.tar" for i in range(SHARDS)]
        for i, name in enumerate(shards):
            pack(name, files[i::SHARDS])
        for device in options.device or ["auto"]:
            for label, words in {
                "loose": ["loose", "out"],
                "tar to tar": ["all.tar", "out/all.tar"],
                f"{SHARDS} shards": [*shards, "out"],
            }.items():
                show_time(
                    f"{label}, {device}", cuimg(STEPS, *words, "--device", device), options.runs
                )


if __name__ == "__main__":
    main()
