"""Batches from files to tensors."""

from __future__ import annotations

import operator
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cuimg import _core
from cuimg._arguments import FILE_TYPES, File, Steps, file_of, filter_of, run_options
from cuimg._arrays import NDArray, array_of
from cuimg._errors import Error, UsageError, no_image_in, warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from cuimg._options import Batching


@dataclass(frozen=True, eq=False)
class Batch:
    """N images, which stay valid for as long as anything refers to them.

    `images` is a NumPy array, or a Tensor on a GPU and for bfloat16. `indices` is a NumPy array of
    the items' numbers, and `errors` has those of the items that were skipped for this batch.
    `transforms` is N x 2 x 3, and takes each file's (x, y, 1), as stored, to its image's (x, y).
    """

    images: Any
    indices: NDArray
    transforms: NDArray
    errors: list[Error]

    def __len__(self) -> int:
        return len(self.indices)


def _listed(items: File | Iterable[File]) -> tuple[File, ...]:
    return (items,) if isinstance(items, FILE_TYPES) else tuple(items)


def _close(process: int, lock: threading.RLock, handles: list[object]) -> None:
    if process == os.getpid():
        with lock:
            handles.clear()


class _Workers:
    """The library's loader, whose threads belong to one process and serve one caller at a time."""

    def __init__(self, handle: object) -> None:
        self.process = os.getpid()
        self.lock = threading.RLock()
        self.epochs_begun = 0
        self._handles = [handle]
        # At exit too, since the threads must end before CUDA does.
        self.close = weakref.finalize(self, _close, self.process, self.lock, self._handles)

    @property
    def handle(self) -> object:
        if not self._handles:
            raise UsageError("the loader is closed")
        return self._handles[0]

    def set_items(self, items: Iterable[File]) -> tuple[int, int]:
        """Returns the number of items, and of batches in an epoch."""
        with self.lock:
            return _core.set_items(self.handle, tuple(map(file_of, items)))

    def begin(self, epoch: int) -> int:
        with self.lock:
            _core.begin(self.handle, epoch)
            self.epochs_begun += 1
            return self.epochs_begun

    def next(self, begun: int, errors: list[Error]) -> Batch | None:
        """The epoch's next batch, or None at its end. Adds to `errors` for each skipped item."""
        step = None
        while step is None:  # Python attends to signals in between
            with self.lock:
                if begun != self.epochs_begun or self.process != os.getpid():
                    raise UsageError("this pass over the loader was ended by a newer one or a fork")
                step = _core.next_batch(self.handle)
        result, remarks = step
        for index, remark in remarks:
            if isinstance(remark, Error):
                remark.index, remark.path = index, self.path(index)
                errors.append(remark)
        if remarks:
            warn(remark for _, remark in remarks if isinstance(remark, str))
        if isinstance(result, Error):
            try:
                raise result
            finally:  # or the traceback's cycle would keep the threads until a collection
                del result, step
        if result is None:
            return None
        images, indices, transforms = result
        matrices = np.frombuffer(transforms, np.float64).reshape(-1, 2, 3)
        return Batch(array_of(images), np.frombuffer(indices, np.int64), matrices, errors)

    def path(self, index: int) -> str | None:
        with self.lock:
            return _core.item_path(self.handle, index)


class _Pass(Iterator[Batch]):
    """Threads may share it. A generator would refuse the second, and iter(callable, None) drops a
    batch that arrives after another thread has met the end."""

    def __init__(self, take: Callable[[], Batch | None]) -> None:
        self._take = take

    def __next__(self) -> Batch:
        batch = self._take()
        if batch is None:
            raise StopIteration
        return batch


class Loader:
    """Reads, decodes, filters and lays out batches, and prepares the next while the model runs.

    `items` is a path, a directory, an archive, a file's bytes, or any number of those. They are
    numbered from 0, with the images of a directory or an archive in its place. Each pass over the
    loader is the next epoch. The same seed gives the same batches on every device and with any
    number of threads.

    Keywords: batch_size (1), device ("cpu"), layout ("hwc"), dtype, mean, std, shuffle, seed,
    shard, drop_last, exclude, on_error ("raise"), gpu_memory, threads, no_orient, first_frame,
    labels, max_pixels.
    """

    def __init__(
        self, items: File | Iterable[File], steps: Steps = "copy", **options: Unpack[Batching]
    ) -> None:
        self._items = _listed(items)
        self._steps = steps
        self._options, self._skip = run_options(options)
        self._options.setdefault("batch_size", 1)
        self._epoch = 0
        self._errors: dict[int | None, Error] = {}
        self._start()

    def _start(self) -> None:
        workers = _Workers(_core.loader(filter_of(self._steps), self._skip, False, self._options))
        self._item_count, self._batch_count = workers.set_items(self._items)
        if self._items and not self._item_count:
            raise no_image_in(self._items[0])
        self._started = workers

    @property
    def _workers(self) -> _Workers:
        if self._started.process != os.getpid():
            self._start()
        return self._started

    def __len__(self) -> int:
        """The batches of an epoch. Without shards, skipped items can make them fewer."""
        return self._batch_count

    def __iter__(self) -> Iterator[Batch]:
        workers = self._workers
        begun = workers.begin(self._epoch)
        self._epoch += 1
        return _Pass(lambda: self._next(workers, begun))

    def _next(self, workers: _Workers, begun: int) -> Batch | None:
        errors: list[Error] = []
        try:
            batch = workers.next(begun, errors)
        finally:
            self._errors.update((error.index, error) for error in errors)
        if batch is None and errors and len(self._errors) == self._item_count:
            raise errors[0]  # a mistyped directory must not pass for an epoch
        return batch

    def set_epoch(self, epoch: int) -> None:
        """Makes the next pass that epoch, which decides the order and the random choices."""
        if operator.index(epoch) < 0:
            raise UsageError(f"there is no epoch {epoch}")
        self._epoch = operator.index(epoch)

    @property
    def errors(self) -> list[Error]:
        """One for each item that has been skipped so far, with its `index` and `path`."""
        return list(self._errors.values())

    @property
    def paths(self) -> list[str | None]:
        """A new list of the items' paths, by their numbers; None for a file given as bytes."""
        return list(map(self._workers.path, range(self._item_count)))

    def close(self) -> None:
        """Ends the threads and frees the memory now, as the last reference would. Batches stay."""
        self._started.close()

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


# The last workers of load_batch(), after what they were made for. A call takes them out for its
# duration, so that it seldom starts threads or takes GPU memory.
_spare: list[tuple[object, _Workers]] = []
os.register_at_fork(after_in_child=_spare.clear)


def _take_workers(steps: Steps, keywords: Mapping[str, Any]) -> tuple[object, _Workers]:
    options, skip = run_options(keywords)
    handle = filter_of(steps)
    purpose = (handle, skip, repr(options))
    try:
        spare = _spare.pop()
    except IndexError:
        spare = None
    if spare and spare[0] == purpose and spare[1].close.alive:
        return spare
    return purpose, _Workers(_core.loader(handle, skip, True, options))


def load_batch(
    items: File | Iterable[File], steps: Steps = "copy", **options: Unpack[Batching]
) -> Batch:
    """Makes one Batch of all the items. The keywords are those of Loader."""
    purpose, workers = _take_workers(steps, options)
    errors: list[Error] = []
    try:
        if workers.set_items(_listed(items))[1] > 1:
            raise UsageError("the items are more than batch_size; a Loader makes several batches")
        batch = workers.next(workers.begin(0), errors)
    finally:
        workers.set_items(())
        _spare[:] = [(purpose, workers)]
    if batch is None:
        raise errors[0] if errors else UsageError("there are no images for a batch")
    return batch
