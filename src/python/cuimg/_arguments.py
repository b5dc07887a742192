"""Steps, files and keywords, in the forms that the C module takes."""

import contextlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from cuimg import _core
from cuimg._errors import UsageError

Path: TypeAlias = str | os.PathLike[str]
File: TypeAlias = Path | bytes | bytearray | memoryview

PATH_TYPES = (str, os.PathLike)
FILE_TYPES = (*PATH_TYPES, bytes, bytearray, memoryview)


class Filter:
    """Steps that are parsed once, for use wherever a string of steps is taken.

    Only steps that name a file, such as `convolve=FILE`, gain by this: a Filter reads the file
    now, and again only in another process. A string reads it at every call.
    """

    def __init__(self, steps: str) -> None:
        if not isinstance(steps, str):
            raise TypeError(f"steps are a string such as 'gray,smooth', not {type(steps).__name__}")
        self.steps = steps
        self._parse()

    def _parse(self) -> None:
        self._handle, self._reads_files = _core.parse(os.fsencode(self.steps))
        self._process = os.getpid()

    def __reduce__(self) -> tuple[object, ...]:
        return Filter, (self.steps,)

    def __repr__(self) -> str:
        return f"cuimg.Filter({self.steps!r})"


Steps: TypeAlias = str | Filter

# A filter keeps the tables of the shapes that it has seen, on the GPU too.
_KEPT_FILTERS = 64
_filters: dict[str, object] = {}
os.register_at_fork(after_in_child=_filters.clear)


def filter_of(steps: Steps) -> object:
    if isinstance(steps, Filter):
        if steps._process != os.getpid():  # a thread of the parent may have held its lock
            steps._parse()
        return steps._handle
    if isinstance(steps, str) and (handle := _filters.get(steps)):
        return handle
    parsed = Filter(steps)
    if not parsed._reads_files:
        if len(_filters) >= _KEPT_FILTERS:
            _filters.clear()
        _filters[steps] = parsed._handle
    return parsed._handle


def file_of(file: File) -> bytes | tuple[bytes]:
    if isinstance(file, PATH_TYPES):
        return (os.fsencode(file),)
    if isinstance(file, bytes | bytearray | memoryview):
        return bytes(file)
    raise TypeError(f"a file is a path or bytes, not {type(file).__name__}")


def paths_of(paths: Path | Iterable[Path]) -> tuple[bytes, ...]:
    return tuple(map(os.fsencode, [paths] if isinstance(paths, (*PATH_TYPES, bytes)) else paths))


def _bytes_of(size: str) -> int:
    match = re.fullmatch(r"(\d+\.?\d*)(?:([KMGT])i?)?B?", size, re.IGNORECASE)
    if not match:
        raise UsageError(f"gpu_memory must be a number of bytes or such as '2G', not {size!r}")
    return int(float(match[1]) * (1 << 10 * " KMGT".index((match[2] or " ").upper())))


def _name_of(dtype: Any) -> str:
    return np.dtype(dtype).name if isinstance(dtype, type) else str(dtype).removeprefix("torch.")


def _current_gpu() -> int:
    """The one that PyTorch or CuPy has been set to, as for each process under torchrun."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    if cupy := sys.modules.get("cupy"):
        with contextlib.suppress(RuntimeError):  # there is none, which the library will explain
            return int(cupy.cuda.runtime.getDevice())
    return 0


def _device_of(device: object) -> object:
    if str(device) == "cuda":
        device = _current_gpu()
    return f"cuda:{device}" if type(device) is int else device


def run_options(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
    """The plain values of a batch's or a loader's keywords, and whether it skips bad files."""
    options = {name: value for name, value in keywords.items() if value is not None}
    on_error = options.pop("on_error", "raise")
    if on_error not in ("raise", "skip"):
        raise UsageError(f"on_error must be 'raise' or 'skip', not {on_error!r}")
    for name, value in options.items():
        if name in ("mean", "std"):
            options[name] = tuple(np.asarray(value).ravel().tolist())
        elif name == "device":
            options[name] = _device_of(value)
        elif name == "dtype":
            options[name] = _name_of(value)
        elif name == "files_from":
            options[name] = os.fsencode(value)
        elif name == "exclude":
            options[name] = paths_of(value)
        elif name == "gpu_memory" and isinstance(value, str):
            options[name] = _bytes_of(value)
    return options, on_error == "skip"
