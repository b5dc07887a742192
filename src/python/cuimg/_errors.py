"""Errors and warnings. The C module finds these by name."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cuimg._convert import Report


class Error(Exception):
    """Any failure. For an item that a loader skipped, `index` and `path` say which.

    Where some files of `convert` failed, `report` says what became of each.
    """

    index: int | None = None
    path: str | None = None
    report: Report | None = None

    def __reduce__(self) -> tuple[object, ...]:
        # OSError keeps errno only if it was an argument, which would change the message.
        errno = {"errno": self.errno} if isinstance(self, OSError) else {}
        return type(self), self.args, {**vars(self), **errno}


class UsageError(Error, ValueError):
    """A wrong step, keyword value or array."""


class FileError(Error, OSError):
    """A file could not be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or its directory does not exist."""


class ExistingFileError(FileError, UsageError, FileExistsError):
    """An output exists, and was left as it is."""


class CorruptError(Error, ValueError, OSError):
    """A file is damaged, or is no image."""


class UnsupportedError(Error, ValueError):
    """The image's content rules out the step, the format or the comparison."""


class LimitError(Error, ValueError):
    """An image is larger than allowed."""


class OutOfMemoryError(Error, MemoryError):
    """The work does not fit the memory of the host or of the GPU."""


class DeviceError(Error, RuntimeError):
    """No GPU is usable, or it failed."""


class FileWarning(UserWarning):
    """Something odd about a file whose pixels are all there, or metadata that was left out."""


def warn(messages: Iterable[str]) -> None:
    """Warns on behalf of the nearest caller outside the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, FileWarning, stacklevel=level)


def no_image_in(path: object) -> FileError:
    return FileError(f"{path}: no image found (an archive is opened only if it is an input itself)")
