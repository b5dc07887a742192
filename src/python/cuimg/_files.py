"""Single files: loading, describing, saving and comparing."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cuimg import _core
from cuimg._arguments import FILE_TYPES, File, Path, Steps, file_of, filter_of
from cuimg._arrays import Array, NDArray, array_of, dense_rows
from cuimg._pages import load_page

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from cuimg._options import Comparing, Encoding, Inspecting, Loading, Saving


def load(
    file: File, steps: Steps = "copy", *, page: int | None = None, **options: Unpack[Loading]
) -> NDArray:
    """Reads a path or a file's bytes, turns the picture upright, and runs the steps on it.

    The array is H x W for gray and otherwise H x W x C, of uint8, uint16 or float32. `page`
    picks one of a TIFF or PNM stack, as an index of `Pages`, which is quicker for many.

    Keywords: no_orient, first_frame, labels, seed, max_pixels, threads.
    """
    if page is None:
        parts = _core.load(file_of(file), 0, filter_of(steps), options)
    else:
        parts = load_page(file, steps, page, options)
    pixels: NDArray = array_of(parts)
    return pixels


def save(image: Array, path: Path, **options: Unpack[Saving]) -> None:
    """Writes an array in the format of the path's extension. The file appears whole or not at all.

    Keywords: overwrite, format, and those of `encode`.
    """
    _core.save(dense_rows(image), os.fsencode(path), options)


def encode(image: Array, format: str, **options: Unpack[Encoding]) -> bytes:
    """The bytes that `save` would write, for a format such as "png" or "jpg".

    Keywords: quality, subsampling, progressive, lossless, compression, threads.
    """
    return _core.encode(dense_rows(image), {"format": format, **options})


@dataclass(frozen=True)
class Info:
    """What a file's header says. The size is as stored: `orientation` 5 to 8 swaps its sides."""

    format: str
    width: int
    height: int
    channels: int
    dtype: str
    white: int
    bits: int
    orientation: int
    dpi: tuple[float, float] | None
    is_cmyk: bool
    has_palette: bool
    has_profile: bool
    has_exif: bool
    has_xmp: bool
    has_iptc: bool
    has_gps: bool


def info(file: File, **options: Unpack[Inspecting]) -> Info:
    """Describes a path or a file's bytes. With `check=True` it decodes it too, to find damage.

    Keywords: check, first_frame, labels, max_pixels, threads.
    """
    return Info(*_core.info(file_of(file), options))


@dataclass(frozen=True)
class Difference:
    """How two images differ, in their own counts. Places are (x, y)."""

    max_diff: float
    mean_diff: float
    differing_pixels: int
    worst: tuple[int, int]
    psnr: float
    ssim: float
    range: float
    pixels_beyond: int
    non_finite: int
    first_non_finite: tuple[int, int] | None

    @property
    def ok(self) -> bool:
        """Whether every sample is within the tolerance, which by default is none."""
        return self.pixels_beyond == 0

    def __bool__(self) -> bool:
        raise TypeError("a Difference is neither true nor false; use its .ok")


def _comparand(image: Any) -> object:
    return file_of(image) if isinstance(image, FILE_TYPES) else dense_rows(image)


def compare(a: Array | File, b: Array | File, **options: Unpack[Comparing]) -> Difference:
    """Measures `a` against the reference `b`. Each is an array, a path or a file's bytes.

    A sample is within the tolerance if |a - b| <= max_diff + rtol |b|. float64 is taken too.

    Keywords: max_diff, rtol, range, ignore_border, no_orient, first_frame, labels, max_pixels,
    threads.
    """
    return Difference(*_core.compare(_comparand(a), _comparand(b), options))
