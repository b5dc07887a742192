"""Arrays on their way in and out, by DLPack's rules for versions, streams and lifetimes."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, overload

import numpy as np

from cuimg import _core
from cuimg._arguments import Steps, filter_of
from cuimg._errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from cuimg._options import Applying

NDArray: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"

# DLPack's numbers.
_CPU, _CUDA, _CUDA_MANAGED = 1, 2, 13
_UNSYNCHRONISED, _DEFAULT_STREAM = -1, 1
_VERSION = (1, 0)

_TYPE_CODES = {name: np.dtype(name).str for name in ("uint8", "uint16", "float16", "float32")}


class Array(Protocol):
    """Anything that offers DLPack: of NumPy, PyTorch, CuPy, JAX and others."""

    def __dlpack__(self) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


class Tensor:
    """A dense array on a GPU, or one of bfloat16, which NumPy lacks.

    Give it to the `from_dlpack` of PyTorch, CuPy or JAX, on the stream that is to use it. That
    makes no copy, and the memory stays valid for as long as anything refers to it.
    """

    __slots__ = ("__weakref__", "_gpu", "_handle", "_stream", "dtype", "shape")
    shape: tuple[int, ...]
    dtype: str

    def __init__(self, parts: _core._Parts, stream: object = None) -> None:
        self._handle, _, self.shape, self.dtype, self._gpu = parts
        self._stream = stream

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        return "cpu" if self._gpu is None else f"cuda:{self._gpu}"

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<cuimg.Tensor {self.shape} of {self.dtype} on {self.device}>"

    def numpy(self) -> NDArray:
        """Waits for it, and copies it to the host. bfloat16 becomes float32, exactly."""
        widen = self.dtype == "bfloat16"
        host = np.empty(self.shape, "uint16" if widen else self.dtype)
        _core.read(self._handle, host.ctypes.data)
        return (host.astype(np.uint32) << 16).view(np.float32) if widen else host

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        if copy is False:
            raise ValueError("NumPy can have only a copy of this array")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_CPU, 0) if self._gpu is None else (_CUDA, self._gpu)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        here = self.__dlpack_device__()
        if not copy and (dl_device is None or tuple(dl_device) == here):
            versioned = max_version is not None and max_version >= _VERSION
            return _core.export(self._handle, stream or _DEFAULT_STREAM, versioned)
        if copy is False or tuple(dl_device or here) != (_CPU, 0) or self.dtype == "bfloat16":
            raise BufferError("a cuimg.Tensor is only shared, or copied to the host for NumPy")
        return _ask_for_capsule(self.numpy(), None, max_version)


def array_of(parts: _core._Parts) -> Any:
    """A NumPy array where that can be, and else a Tensor. Neither is a copy."""
    owner, address, shape, dtype, gpu = parts
    if gpu is not None or dtype not in _TYPE_CODES:
        return Tensor(parts)
    # Before NumPy 2.2, from_dlpack() would make it read-only.
    layout = {"version": 3, "data": (address, False), "shape": shape, "typestr": _TYPE_CODES[dtype]}
    return np.asarray(SimpleNamespace(owner=owner, __array_interface__=layout))


def _ask_for_capsule(array: Any, stream: int | None, version: object = _VERSION) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=version)
    except TypeError:  # a producer from before DLPack 1.0
        return array.__dlpack__(stream=stream)


def _host_capsule(array: Any) -> object:
    if not isinstance(array, np.ndarray):
        return _ask_for_capsule(array, None)
    if array.dtype.char not in "BHfd":  # some of the others DLPack cannot even describe
        raise UsageError(f"an image's samples are uint8, uint16 or float32, not {array.dtype}")
    try:
        if array.flags.aligned:
            return _ask_for_capsule(array, None)
    except (BufferError, TypeError):  # byte-swapped, or read-only before NumPy 2.1
        pass
    return _ask_for_capsule(array.astype(array.dtype.newbyteorder("=")), None)


def _gpu_of(array: Any) -> int | None:
    if not hasattr(array, "__dlpack_device__"):
        raise TypeError(f"an image is an array that offers DLPack, not {type(array).__name__}")
    kind, index = array.__dlpack_device__()
    return int(index) if kind in (_CUDA, _CUDA_MANAGED) else None


def dense_rows(array: Any) -> object:
    """A capsule of the image on the host, which is a copy only if its rows were not dense there."""
    if _gpu_of(array) is not None:
        array = (array if isinstance(array, Tensor) else apply("copy", array)).numpy()
    elif not isinstance(array, np.ndarray):
        array = np.from_dlpack(array)
    if array.ndim and not (array[:1].flags.c_contiguous and array.strides[0] >= array[:1].nbytes):
        array = np.ascontiguousarray(array)
    return _host_capsule(array)


def _current_stream(array: object, gpu: int) -> object:
    """The stream that the array's own library would work on, if that can be known."""
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return torch.cuda.current_stream(gpu)
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return cupy.cuda.get_current_stream(gpu)
    return None


def _address_of(stream: Any) -> int:
    if stream is None or isinstance(stream, int):
        address = stream
    else:
        address = stream.cuda_stream if hasattr(stream, "cuda_stream") else stream.ptr
    if address and address < 0:
        raise ValueError(f"{address} is no stream")
    return address or _DEFAULT_STREAM


# The capsules of inputs that are read on a stream of which their owners know nothing, by the
# result whose completion frees them.
_in_use: dict[object, object] = {}


def _apply_on_gpu(handle: object, array: Any, gpu: int, stream: object, options: Any) -> Tensor:
    for result in list(_in_use):
        if _core.is_complete(result):
            _in_use.pop(result, None)
    own = _current_stream(array, gpu) if stream is None else None
    if own is not None:
        stream = own
    elif stream is None and isinstance(array, Tensor):
        stream = array._stream
    address = _address_of(stream)
    capsule = _ask_for_capsule(array, address if own is None else _UNSYNCHRONISED)
    # A stream's object keeps it alive, and its address does not.
    kept = None if isinstance(stream, int) else stream
    tensor = Tensor(_core.apply(handle, capsule, address, options), kept)
    if own is None and not isinstance(array, Tensor):
        _in_use[tensor._handle] = capsule
    return tensor


@overload
def apply(steps: Steps, image: NDArray, **options: Unpack[Applying]) -> NDArray: ...
@overload
def apply(
    steps: Steps, image: Array, *, stream: object = None, **options: Unpack[Applying]
) -> Any: ...
def apply(steps: Steps, image: Array, *, stream: object = None, **options: Any) -> Any:
    """Runs the steps on an H x W or H x W x C array of uint8, uint16 or float32, with any strides.

    An image on the host gives a new NumPy array. One on a GPU gives a Tensor there, and the work
    is only queued: on `stream` if that is given, else on the current stream of PyTorch or CuPy for
    their arrays, on its own for a result of `apply`, and on the default stream for any other.

    Keywords: seed, labels, max_pixels, threads.
    """
    handle = filter_of(steps)
    gpu = _gpu_of(image)
    if gpu is not None:
        return _apply_on_gpu(handle, image, gpu, stream, options)
    return array_of(_core.apply(handle, _host_capsule(image), 0, options))
