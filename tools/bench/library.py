"""Just enough of libcuimg, through ctypes, to time its filters on arrays and files."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char_p, c_int, c_int64, c_uint64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
SAMPLE_TYPES = [np.dtype(name) for name in ("uint8", "uint16", "float32")]
# Room for the members that are not named here. As zeros, options have their defaults.
REST = ("rest", ctypes.c_char * 256)


class Error(ctypes.Structure):
    _fields_ = (("status", c_int), ("message", ctypes.c_char * 1024), REST)


class ContextOptions(ctypes.Structure):
    _fields_ = (
        ("threads", c_int),
        ("max_pixels", c_uint64),
        ("use_gpu", c_bool),
        ("gpu_index", c_int),
        REST,
    )


class Shape(ctypes.Structure):
    _fields_ = (
        ("width", c_int64),
        ("height", c_int64),
        ("channels", c_int),
        ("sample", c_int),
        ("maxval", ctypes.c_uint32),
    )


class Image(ctypes.Structure):
    _fields_ = (
        ("shape", Shape),
        ("pixels", c_void_p),
        ("pitch", ctypes.c_size_t),
        ("owner", c_void_p),
    )


class SaveOptions(ctypes.Structure):
    _fields_ = (
        ("format", c_char_p),
        ("overwrite", c_bool),
        ("strip", c_bool),
        ("quality", c_int),
        ("use_zlib", c_bool),
        ("zlib_level", c_int),
        REST,
    )


SIGNATURES: dict[str, tuple[Any, list[Any]]] = {
    "context_create": (c_void_p, [POINTER(ContextOptions), POINTER(Error)]),
    "context_free": (None, [c_void_p]),
    "filter_parse": (c_void_p, [c_char_p, POINTER(Error)]),
    "filter_free": (None, [c_void_p]),
    "filter_shape": (c_bool, [c_void_p, c_void_p, Shape, POINTER(Shape), POINTER(Error)]),
    "filter_into": (c_bool, [c_void_p, c_void_p, POINTER(Image), POINTER(Image), POINTER(Error)]),
    "filter_file": (
        c_bool,
        [c_void_p, c_void_p, c_char_p, c_void_p, c_char_p, POINTER(SaveOptions), POINTER(Error)],
    ),
}


def image_of(pixels: Pixels) -> Image:
    height, width, channels = np.atleast_3d(pixels).shape
    shape = Shape(width, height, channels, SAMPLE_TYPES.index(pixels.dtype))
    return Image(shape, pixels.ctypes.data, pixels.strides[0])


def array_for(shape: Shape) -> Pixels:
    channels = (shape.channels,) if shape.channels > 1 else ()
    return np.zeros((shape.height, shape.width, *channels), SAMPLE_TYPES[shape.sample])


class Library:
    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.functions = {name: getattr(self.library, f"cuimg_{name}") for name in SIGNATURES}
        for name, function in self.functions.items():
            function.restype, function.argtypes = SIGNATURES[name]
        self.error = Error()

    def call(self, name: str, *args: Any) -> Any:
        """For the functions that can fail."""
        result = self.functions[name](*args, self.error)
        if not result:
            raise RuntimeError(self.error.message.decode(errors="replace"))
        return result

    @contextmanager
    def owned(self, kind: str, maker: str, argument: Any) -> Iterator[int]:
        handle = self.call(f"{kind}_{maker}", argument)
        try:
            yield handle
        finally:
            self.functions[f"{kind}_free"](handle)

    @contextmanager
    def parsed(self, steps: str, threads: int, gpu: bool) -> Iterator[tuple[int, int]]:
        with (
            self.owned("context", "create", ContextOptions(threads, use_gpu=gpu)) as context,
            self.owned("filter", "parse", steps.encode()) as chain,
        ):
            yield context, chain

    @contextmanager
    def converting(
        self, steps: str, source: Path, target: Path, gpu: bool
    ) -> Iterator[Callable[[], None]]:
        """A function that filters one file into another, on every core."""
        with self.parsed(steps, 0, gpu) as (context, chain):
            arguments = (bytes(source), None, bytes(target), SaveOptions(overwrite=True))
            yield lambda: self.call("filter_file", context, chain, *arguments)

    @contextmanager
    def prepared(
        self, steps: str, pixels: Pixels, threads: int, gpu: bool
    ) -> Iterator[Callable[[], Any]]:
        """A function that runs the steps, each time into the same array."""
        with self.parsed(steps, threads, gpu) as (context, chain):
            source, shape = image_of(pixels), Shape()
            self.call("filter_shape", context, chain, source.shape, byref(shape))
            result = array_for(shape)
            target = image_of(result)

            # Converted once, since ctypes would take longer over it than a small image does.
            arguments = (c_void_p(context), c_void_p(chain), byref(source), byref(target), None)
            self.call("filter_into", *arguments[:-1])
            yield partial(self.library["cuimg_filter_into"], *arguments)
