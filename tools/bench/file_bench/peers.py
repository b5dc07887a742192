"""The same jobs in OpenCV, libvips and Pillow, each with its fast usual settings."""

import multiprocessing
import os
import time
from collections.abc import Callable
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageFilter

from .workloads import JPEG_QUALITY

HALVE = "resize=50%"
LUMA = [0.299, 0.587, 0.114]
TRIANGLE = np.pad(np.pad([[3]], 1, constant_values=2), 1, constant_values=1)


def inside(side: int) -> str:
    return f"resize={side}x{side}:fit=inside"


def resized(step: str, width: int, height: int) -> tuple[int, int]:
    scale = 0.5 if step == HALVE else int(step[len("resize=") :].split("x")[0]) / max(width, height)
    return int(width * scale + 0.5), int(height * scale + 0.5)


def shrinks_while_decoding(steps: list[str], source: str) -> bool:
    return source.endswith(".jpg") and steps[0].startswith("resize")


def with_opencv(steps: list[str], source: str, target: str) -> None:
    if shrinks_while_decoding(steps, source):
        with Image.open(source) as header:
            size = resized(steps[0], *header.size)
            flags = [cv2.IMREAD_COLOR, cv2.IMREAD_REDUCED_COLOR_2, cv2.IMREAD_REDUCED_COLOR_4]
            flag = flags[min(max(header.width // size[0], 1).bit_length() - 1, 2)]
        pixels = cv2.resize(
            np.asarray(cv2.imread(source, flag)), size, interpolation=cv2.INTER_AREA
        )
        steps = steps[1:]
    else:
        pixels = np.asarray(cv2.imread(source))
    for step in steps:
        if step == "gray":
            pixels = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        elif step == "smooth":
            pixels = cv2.filter2D(pixels, -1, (TRIANGLE / TRIANGLE.sum()).astype(np.float32))
        else:
            size = resized(step, pixels.shape[1], pixels.shape[0])
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    options = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY] if target.endswith(".jpg") else []
    cv2.imwrite(target, pixels, options)


LIBVIPS_OPTIONS: dict[str, dict[str, int | str]] = {
    ".jpg": {"Q": JPEG_QUALITY, "subsample_mode": "on"},
    ".png": {"compression": 1},
    ".tif": {"compression": "deflate", "level": 1},
}


def with_libvips(steps: list[str], source: str, target: str) -> None:
    # Only now, since it reads its number of threads when it loads.
    import pyvips  # type: ignore[import-untyped]

    pyvips.cache_set_max(0)
    image = pyvips.Image.new_from_file(source, access="sequential")
    if shrinks_while_decoding(steps, source):
        width, height = resized(steps[0], image.width, image.height)
        image = pyvips.Image.thumbnail(source, width, height=height, size="force")
        steps = steps[1:]
    for step in steps:
        if step == "gray":
            # Its own "b-w" works in linear light, which gives other pixels and is no faster.
            image = image.recomb([LUMA]).cast("uchar").copy(interpretation="b-w")
        elif step == "smooth":
            mask = pyvips.Image.new_from_array(TRIANGLE.tolist(), scale=int(TRIANGLE.sum()))
            image = image.conv(mask, precision="integer")
        else:
            width, height = resized(step, image.width, image.height)
            image = image.resize(width / image.width, vscale=height / image.height)
    image.write_to_file(target, **LIBVIPS_OPTIONS[Path(target).suffix])


def pillow_step(image: Image.Image, step: str) -> Image.Image:
    if step == "gray":
        return image.convert("L")
    if step == "smooth":
        return image.filter(ImageFilter.Kernel((5, 5), TRIANGLE.flatten().tolist()))
    return image.resize(resized(step, *image.size), Image.Resampling.LANCZOS)


PILLOW_OPTIONS: dict[str, dict[str, Any]] = {
    ".jpg": {"quality": JPEG_QUALITY},
    ".tif": {"compression": "tiff_adobe_deflate"},
}


def with_pillow(steps: list[str], source: str, target: str) -> None:
    image: Image.Image = Image.open(source)
    for step in steps:
        image = pillow_step(image, step)
    image.save(target, **PILLOW_OPTIONS.get(Path(target).suffix, {}))


PEERS: dict[str, Callable[[list[str], str, str], None]] = {
    "opencv": with_opencv,
    "libvips": with_libvips,
    "pillow": with_pillow,
}


def warm_up(
    peer: str, steps: list[str], cpus: set[int], threads: int, sample: Path, ready: Barrier
) -> None:
    try:
        os.sched_setaffinity(0, cpus)
        os.environ["VIPS_CONCURRENCY"] = str(threads)
        cv2.setNumThreads(threads)
        PEERS[peer](steps, str(sample), str(sample.with_stem(str(os.getpid()))))
    except Exception:
        ready.abort()
        raise
    ready.wait()


def peak_bytes(pid: int | None) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith("VmHWM:"))


def time_peer(
    peer: str, steps: list[str], inputs: list[Path], out: Path, threads: int, repeats: int
) -> tuple[list[float], int]:
    """Each run's seconds, without start-up, and the peak memory of all the workers together.

    Many files get a process for each thread; a lone file gets the library's own threads.
    """
    workers = min(threads, len(inputs))
    sample = out / "warm-up" / f"sample{inputs[0].suffix}"
    sample.parent.mkdir(parents=True)
    Image.new("RGB", (512, 512)).save(sample)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    ready = context.Barrier(workers + 1)
    jobs = [(steps, str(path), str(out / path.name)) for path in inputs]
    seconds = []
    setup = (peer, steps, os.sched_getaffinity(0), threads // workers, sample, ready)
    with context.Pool(workers, warm_up, setup) as pool:
        ready.wait()
        for _ in range(repeats):
            start = time.perf_counter()
            pool.starmap(PEERS[peer], jobs, chunksize=1 + len(jobs) // (32 * workers))
            seconds.append(time.perf_counter() - start)
        return seconds, sum(peak_bytes(child.pid) for child in context.active_children())
