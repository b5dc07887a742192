#!/usr/bin/env python3
"""Time cuimg's loader beside PyTorch's DataLoader and NVIDIA's decoders, from files to batches.

    loader.py ~/imagenet/val                    # shorter side to 256, centre 224, float16, on CUDA
    loader.py ~/imagenet/val --random           # random crops and flips
    loader.py ~/imagenet/val --device cpu
    loader.py ~/imagenet/val --model            # each loader feeds a ResNet-50 with random weights

A first pass warms each loader up, and the second is timed. Cores are those that the whole machine
kept busy. The speed in brackets is against the fastest other loader. Needs the cuimg module,
PyTorch and torchvision; nvImageCodec, which only decodes, is timed where it is installed.
"""

import argparse
import importlib.util
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torchvision
from PIL import Image
from torchvision.io import ImageReadMode
from torchvision.transforms import v2

import cuimg

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CENTRED = "rgb,resize=256:fit=short:filter=bilinear,crop=224"
RANDOM = "rgb,crop=random,resize=224x224:filter=bilinear,flip=h:chance=0.5"
BATCH = 256
BATCHES_A_WORKER = 4  # at least, or the last ones would leave most workers idle
WORKERS = len(os.sched_getaffinity(0))

# Yields the batches of a pass, which may be short if the argument says that it only warms up.
Passes = Callable[[bool], Iterable[Any]]


@dataclass
class Task:
    paths: list[str]
    random: bool
    device: str

    def transform(self) -> Any:
        if self.random:
            return v2.Compose([v2.RandomResizedCrop(224), v2.RandomHorizontalFlip()])
        return v2.Compose([v2.Resize(256), v2.CenterCrop(224)])

    def normalise(self, batch: Any) -> Any:
        """On a GPU after the upload, as the fastest training loops do."""
        batch = batch.to(self.device, non_blocking=True).float().div_(255)
        return v2.functional.normalize(batch, MEAN, STD, inplace=True).half()

    def batches(self, size: int, most: int | None) -> list[list[str]]:
        return [self.paths[at : at + size] for at in range(0, len(self.paths), size)][:most]


def with_cuimg(task: Task) -> Passes:
    loader = cuimg.Loader(
        task.paths,
        RANDOM if task.random else CENTRED,
        batch_size=BATCH,
        device=task.device,
        layout="chw",
        dtype="float16",
        mean=MEAN,
        std=STD,
    )
    return lambda _: (torch.from_dlpack(batch.images) for batch in loader)


class Files:
    """A data set whose keys are paths."""

    def __init__(self, task: Task, on_pillow: bool) -> None:
        self.task, self.transform, self.on_pillow = task, task.transform(), on_pillow

    def __getitem__(self, path: str) -> Any:
        """Without a GPU the workers normalise too, or the main process would hold them up."""
        pixels = self.pixels(path)
        return self.task.normalise(pixels) if self.task.device == "cpu" else pixels

    def pixels(self, path: str) -> Any:
        if self.on_pillow:
            return v2.functional.pil_to_tensor(self.transform(Image.open(path).convert("RGB")))
        return self.transform(torchvision.io.decode_image(path, ImageReadMode.RGB))


def with_data_loader(task: Task, on_pillow: bool) -> Passes:
    size = max(1, min(BATCH, len(task.paths) // (BATCHES_A_WORKER * WORKERS)))
    batches: list[list[str]] = []
    loader = torch.utils.data.DataLoader(
        Files(task, on_pillow),
        batch_sampler=batches,
        num_workers=WORKERS,
        persistent_workers=True,
        pin_memory=task.device != "cpu",
    )

    def one_pass(warms_up: bool) -> Iterator[Any]:
        batches[:] = task.batches(size, WORKERS if warms_up else None)
        return iter(loader) if task.device == "cpu" else map(task.normalise, loader)

    return one_pass


def with_decode_jpeg(task: Task) -> Passes:
    transform = task.transform()

    def one_pass(warms_up: bool) -> Iterator[Any]:
        for paths in task.batches(BATCH, 1 if warms_up else None):
            files = [torchvision.io.read_file(path) for path in paths]
            images = torchvision.io.decode_jpeg(files, ImageReadMode.RGB, task.device)
            yield task.normalise(torch.stack([transform(image) for image in images]))

    return one_pass


def with_nvimagecodec(task: Task) -> Passes:
    decoder = importlib.import_module("nvidia.nvimgcodec").Decoder()
    return lambda warms_up: map(decoder.read, task.batches(BATCH, 1 if warms_up else None))


LOADERS: dict[str, Callable[[Task], Passes]] = {
    "pillow": lambda task: with_data_loader(task, on_pillow=True),
    "torchvision": lambda task: with_data_loader(task, on_pillow=False),
    "decode_jpeg": with_decode_jpeg,
    "nvimagecodec": with_nvimagecodec,
    "cuimg": with_cuimg,
}


def why_not(name: str, task: Task, has_model: bool) -> str | None:
    if name in ("decode_jpeg", "nvimagecodec") and task.device == "cpu":
        return "needs a GPU"
    if name == "decode_jpeg" and not task.paths[0].lower().endswith((".jpg", ".jpeg")):
        return "reads only JPEG"
    if name == "nvimagecodec" and has_model:
        return "makes no batches"
    if name == "nvimagecodec" and not importlib.util.find_spec("nvidia.nvimgcodec"):
        return "is not installed"
    return None


def busy_seconds() -> float:
    ticks = [int(word) for word in Path("/proc/stat").read_text().split(maxsplit=8)[1:8]]
    user, nice, system, _idle, _waiting, interrupts, soft_interrupts = ticks
    return (user + nice + system + interrupts + soft_interrupts) / os.sysconf("SC_CLK_TCK")


def measure(passes: Passes, model: Any, device: str) -> tuple[float, float]:
    """Images a second, and busy cores."""
    for warms_up in (True, False):
        start, busy, count = time.perf_counter(), busy_seconds(), 0
        for batch in passes(warms_up):
            count += len(batch)
            if model:
                model(batch.contiguous(memory_format=torch.channels_last))
        if device != "cpu":
            torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    return count / seconds, (busy_seconds() - busy) / seconds


def check_pixels(task: Task) -> None:
    """That cuimg's first images are those of torchvision's transforms on Pillow's."""
    files = Files(task, on_pillow=True)
    expected = torch.stack([files.pixels(path) for path in task.paths[:32]]).float().div(255)
    found = next(iter(with_cuimg(Task(task.paths[:32], False, task.device))(True))).cpu()
    if not torch.equal(found, v2.functional.normalize(expected, MEAN, STD).half()):
        raise SystemExit("cuimg's batch differs from Pillow's")


def compare(folder: Path, options: argparse.Namespace, model: Any) -> None:
    paths = sorted(str(path) for path in folder.rglob("*") if path.is_file())
    if not options.random:
        check_pixels(Task(paths, False, options.device))
    best = 0.0
    for name in (name for name in LOADERS if name in options.loaders):
        files = paths[: options.files if name == "cuimg" else options.peer_files]
        task = Task(files, options.random, options.device)
        if reason := why_not(name, task, model is not None):
            print(f"{folder.name:12}{name:14}{reason}")
            continue
        rate, cores = measure(LOADERS[name](task), model, task.device)
        ratio = f" ({rate / best:.1f}x)" if name == "cuimg" and best else ""
        print(f"{folder.name:12}{name:14}{cores:5.1f} cores {rate:8,.0f}/s{ratio}", flush=True)
        best = best if name == "nvimagecodec" else max(best, rate)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--random", action="store_true", help="random crops and flips")
    parser.add_argument("--model", action="store_true", help="run a ResNet-50 on each batch")
    parser.add_argument("--loaders", nargs="+", choices=LOADERS, default=LOADERS)
    parser.add_argument("--files", type=int, help="the most for cuimg to take of each folder")
    parser.add_argument("--peer-files", type=int, help="the most for the others to take")
    options = parser.parse_args(arguments)
    model = None
    if options.model:
        model = torchvision.models.resnet50().eval().requires_grad_(False).half()
        model = model.to(options.device, memory_format=torch.channels_last)
        ready = torch.zeros(BATCH, 3, 224, 224, dtype=torch.half, device=options.device)
        rate, cores = measure(lambda warms: [ready] * (1 if warms else 16), model, options.device)
        print(f"{'the model alone':26}{cores:5.1f} cores {rate:8,.0f}/s")
    for folder in options.folders:
        compare(folder, options, model)


if __name__ == "__main__":
    main()
