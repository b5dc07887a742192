"""The pages of a TIFF or PNM stack."""

from __future__ import annotations

import contextlib
import operator
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from cuimg import _core
from cuimg._arguments import File, Filter, Steps, file_of, filter_of
from cuimg._arrays import NDArray, array_of
from cuimg._errors import Error, UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from cuimg._options import Loading

_LARGE_TIFF_BYTES = 16 << 20


def _stack_of(file: File) -> _core._File:
    """The library would read the whole file anew for each page, unless it is a large TIFF."""
    source = file_of(file)
    if isinstance(source, tuple):
        with contextlib.suppress(OSError), open(source[0], "rb") as stream:  # else it says why
            is_tiff = stream.peek().startswith((b"II", b"MM"))
            if not is_tiff or os.fstat(stream.fileno()).st_size <= _LARGE_TIFF_BYTES:
                return source[0], stream.read()
    return source


def _places(stack: _core._File, options: Mapping[str, object]) -> Iterator[int]:
    place = _core.first_page
    while place:
        yield place
        place = _core.next_page(stack, place, options)


def load_page(file: File, steps: Steps, page: int, options: Mapping[str, object]) -> _core._Parts:
    """Looks no further than the page, so a stack that was cut short gives those that it has."""
    stack, page = _stack_of(file), operator.index(page)
    places = []
    for place in _places(stack, options):
        places.append(place)
        if len(places) == page + 1:
            break
    if not -len(places) <= page < len(places):
        raise UsageError(f"there is no page {page} among {len(places)}, which count from 0")
    return _core.load(stack, places[page], filter_of(steps), options)


class Pages:
    """The pages of a TIFF or PNM stack, as a sequence of arrays. Any other image is one page.

    Only the headers are decoded now, and a page each time that it is asked for. The steps and the
    keywords are those of `load`.
    """

    def __init__(self, file: File, steps: Steps = "copy", **options: Unpack[Loading]) -> None:
        self._filter = steps if isinstance(steps, Filter) else Filter(steps)
        self._options = options
        self._stack = _stack_of(file)
        self._places = list(_places(self._stack, options))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, page: int) -> NDArray:
        place = self._places[operator.index(page)]
        try:
            parts = _core.load(self._stack, place, filter_of(self._filter), self._options)
        except Error as error:
            error.args = (f"{error} (at index {page})",)
            raise
        pixels: NDArray = array_of(parts)
        return pixels

    def __iter__(self) -> Iterator[NDArray]:
        return map(self.__getitem__, range(len(self)))
