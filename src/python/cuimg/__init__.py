"""Image files, filters and batches for models, with the same bytes on the CPU and on CUDA GPUs.

    pixels = cuimg.load("in.jpg", "gray,smooth")
    cuimg.save(cuimg.apply("resize=50%", pixels), "out.png")

    for batch in cuimg.Loader("photos/", "rgb,resize=224x224", batch_size=256, device="cuda"):
        images = torch.from_dlpack(batch.images)

Steps are written as for the command, whose `cuimg help` lists them.
"""

from cuimg import _core
from cuimg._arguments import Filter
from cuimg._arrays import Tensor, apply
from cuimg._convert import Outcome, Report, convert
from cuimg._errors import (
    CorruptError,
    DeviceError,
    Error,
    ExistingFileError,
    FileError,
    FileWarning,
    LimitError,
    MissingFileError,
    OutOfMemoryError,
    UnsupportedError,
    UsageError,
)
from cuimg._files import Difference, Info, compare, encode, info, load, save
from cuimg._loader import Batch, Loader, load_batch
from cuimg._pages import Pages

__version__: str = _core.version

__all__ = [
    "Batch",
    "CorruptError",
    "DeviceError",
    "Difference",
    "Error",
    "ExistingFileError",
    "FileError",
    "FileWarning",
    "Filter",
    "Info",
    "LimitError",
    "Loader",
    "MissingFileError",
    "OutOfMemoryError",
    "Outcome",
    "Pages",
    "Report",
    "Tensor",
    "UnsupportedError",
    "UsageError",
    "apply",
    "compare",
    "convert",
    "encode",
    "info",
    "load",
    "load_batch",
    "save",
]

# Tracebacks and help() then give the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
