"""The keywords of each call, for type checkers. docs/python.md says what they mean."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from cuimg._arguments import Path


class Threads(TypedDict, total=False):
    threads: int | None


class Pixels(Threads, total=False):
    max_pixels: int | None
    labels: bool


class Applying(Pixels, total=False):
    seed: int


class Reading(Pixels, total=False):
    no_orient: bool
    first_frame: bool


class Loading(Reading, Applying):
    pass


class Inspecting(Reading, total=False):
    check: bool


class Comparing(Reading, total=False):
    max_diff: float
    rtol: float
    range: float | None
    ignore_border: int


class Encoding(Threads, total=False):
    quality: int | Literal["keep"] | None
    subsampling: int | str | None
    progressive: bool
    lossless: bool
    compression: int | None


class Saving(Encoding, total=False):
    format: str | None
    overwrite: bool


class Running(Loading, total=False):
    device: object
    gpu_memory: int | str | None
    shard: tuple[int, int] | None
    exclude: str | Sequence[str] | None
    on_error: Literal["raise", "skip"]


class Converting(Running, Saving, total=False):
    strip: bool | Literal["all", "gps"]
    resume: bool
    dry_run: bool
    files_from: Path | None
    null: bool
    copy_others: bool
    pages: bool


class Batching(Running, total=False):
    batch_size: int
    drop_last: bool
    shuffle: bool
    layout: Literal["hwc", "chw"]
    dtype: object
    mean: float | Sequence[float] | None
    std: float | Sequence[float] | None
