"""Loader and load_batch, on the host and on a GPU, which may be the emulator."""

import ctypes
import gc
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import cuimg

SMALL = "rgb,resize=16x12:filter=bilinear"
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("needs_gpu")
    return request.param


def by_pillow(paths):
    return np.stack([Image.open(p).resize((16, 12), Image.Resampling.BILINEAR) for p in paths])


def order(loader):
    return [int(index) for batch in loader for index in batch.indices]


def test_batches_hold_pillows_pixels_and_outlive_the_loader(photos, device):
    items = [Path(photos[0]).read_bytes(), Path(photos[1]), "photos"]
    loader = cuimg.Loader(items, SMALL, batch_size=5, device=device)
    assert len(loader) == 3 and loader.paths == [None, photos[1], *photos]
    batches = list(loader)
    del loader, items
    gc.collect()
    assert [len(batch) for batch in batches] == [5, 5, 3]
    assert isinstance(batches[0].images, np.ndarray if device == "cpu" else cuimg.Tensor)
    assert_array_equal(np.concatenate([batch.indices for batch in batches]), range(13))
    images = np.concatenate([np.asarray(batch.images) for batch in batches])
    assert_array_equal(images, by_pillow(photos[:2] + photos), strict=True)


def test_an_archive_is_a_directory_and_an_empty_one_an_error(photos):
    shutil.make_archive("all", "tar", "photos")
    assert_array_equal(cuimg.load_batch("all.tar", SMALL).images, by_pillow(photos))
    Path("empty").mkdir()
    with pytest.raises(cuimg.FileError, match="empty: no image"):
        cuimg.Loader("empty")


def test_floats_follow_the_formula(photos, device):
    exact = (by_pillow(photos) / np.float32(255) - np.float32(MEAN)) / np.float32(STD)
    exact = exact.transpose(0, 3, 1, 2)
    bits = exact.view(np.uint32)
    brain = ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)
    options = {"layout": "chw", "mean": np.array(MEAN), "std": STD, "device": device}
    for dtype, expected in (
        ("float32", exact),
        (np.float16, exact.astype("f2")),
        ("bfloat16", brain),
    ):
        batch = cuimg.load_batch(photos, SMALL, dtype=dtype, **options)
        assert_array_equal(np.asarray(batch.images), expected, strict=True)


def test_each_pass_is_the_next_epoch_even_if_left_early(photos):
    loader = cuimg.Loader(photos, SMALL, batch_size=4, shuffle=True, seed=2**63 + 1)
    epochs = [order(loader) for _ in range(3)]
    assert sorted(epochs[0]) == list(range(11)) and epochs[0] != epochs[1] != epochs[2]
    loader.set_epoch(1)
    left = iter(loader)
    assert list(next(left).indices) == epochs[1][:4]
    assert order(loader) == epochs[2]
    with pytest.raises(cuimg.UsageError, match="newer"):
        next(left)
    loader.close()
    with pytest.raises(cuimg.UsageError, match="closed"):
        iter(loader)


def test_shards_are_equal_and_cover_all(photos):
    shards = [order(cuimg.Loader(photos, SMALL, shard=(i, 3))) for i in range(3)]
    assert [len(shard) for shard in shards] == [4, 4, 4]
    assert set().union(*shards) == set(range(11))
    assert len(order(cuimg.Loader(photos, SMALL, batch_size=4, drop_last=True))) == 8


def test_bad_files_are_raised_or_listed(photos, device):
    Path(photos[1]).write_bytes(b"not a picture")
    Path(photos[10]).unlink()
    with pytest.raises(cuimg.CorruptError, match=r"^photos/01\.jpg"):
        order(cuimg.Loader(photos, SMALL, batch_size=3, device=device))
    loader = cuimg.Loader(photos, SMALL, batch_size=3, device=device, on_error="skip")
    assert order(loader) == order(loader) == [0, 2, 3, 4, 5, 6, 7, 8, 9]
    assert [(e.index, e.path) for e in loader.errors] == [(1, photos[1]), (10, photos[10])]
    assert isinstance(loader.errors[1], FileNotFoundError)

    batch = cuimg.load_batch(photos[:3], SMALL, device=device, on_error="skip")
    assert list(batch.indices) == [0, 2] and [error.index for error in batch.errors] == [1]
    with pytest.raises(cuimg.CorruptError):
        cuimg.load_batch(photos[1], SMALL, device=device, on_error="skip")
    with pytest.raises(ValueError, match=r"02\.jpg.*resize"):
        cuimg.load_batch([photos[0], photos[2]], device=device)


@pytest.mark.parametrize(
    "name, value",
    [
        ("device", "auto"),
        ("device", "cuda:x"),
        ("layout", "nchw"),
        ("dtype", float),
        ("mean", [0] * 5),
        ("shard", (2, 2)),
        ("batch_size", 0),
        ("on_error", "ignore"),
        ("gpu_memory", "lots"),
    ],
)
def test_wrong_keywords_are_named(name, value):
    with pytest.raises(cuimg.UsageError, match=f"^{name} must be"):
        cuimg.Loader([], **{name: value})


def test_the_evaluation_chain_is_torchvisions(photos, device):
    transforms = pytest.importorskip("torchvision.transforms")
    steps = [transforms.Resize(32), transforms.CenterCrop(27), transforms.ToTensor()]
    theirs = transforms.Compose([*steps, transforms.Normalize(MEAN, STD)])
    options = {"layout": "chw", "dtype": "float32", "mean": MEAN, "std": STD, "device": device}
    batch = cuimg.load_batch(photos, "rgb,resize=32:fit=short:filter=bilinear,crop=27", **options)
    assert_array_equal(batch.images, [theirs(Image.open(path)).numpy() for path in photos])


class FirstImage:
    """Another library's array, as it were: the first image of a batch, through DLPack 0.8."""

    class Description(ctypes.Structure):
        _fields_ = (
            ("data", ctypes.c_void_p),
            ("device", ctypes.c_int32 * 2),
            ("rank", ctypes.c_int32),
            ("type", ctypes.c_int32),
            ("shape", ctypes.c_void_p),
            ("strides", ctypes.c_void_p),
        )

    def __init__(self, images):
        self.images = images
        self.__dlpack_device__ = images.__dlpack_device__

    def __dlpack__(self, stream):
        capsule = self.images.__dlpack__(stream=stream)
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        description = self.Description.from_address(address)
        description.rank -= 1
        description.shape += 8
        description.strides += 8
        return capsule


def test_device_arrays_are_filtered_where_they_are(photos, needs_gpu):
    expected = np.rot90(255 - by_pillow(photos[:1])[0], -1)
    image = FirstImage(cuimg.load_batch(photos[:2], SMALL, device="cuda").images)
    result = cuimg.apply("rotate=90", cuimg.apply("invert", image))
    assert (result.device, result.shape, result.dtype) == ("cuda:0", (16, 12, 3), "uint8")
    assert result.__dlpack_device__() == (2, 0)
    assert_array_equal(result.numpy(), expected)
    assert_array_equal(np.from_dlpack(result, device="cpu"), expected)
    assert cuimg.encode(result, "png") == cuimg.encode(expected, "png")
    assert cuimg.compare(image, by_pillow(photos[:1])[0]).ok
    assert '"dltensor_versioned"' in repr(result.__dlpack__(max_version=(1, 2), stream=-1))
    with pytest.raises(BufferError):
        result.__dlpack__(dl_device=(1, 0), copy=False)


def test_exclude_leaves_out_members_and_files(photos):
    shutil.make_archive("all", "tar", "photos")
    paths = cuimg.Loader(["all.tar", "photos"], exclude="*.jpg").paths
    assert paths == [
        f"{tree}/{name}.png" for tree in ("all.tar", "photos") for name in ("03", "07")
    ]


def test_transforms_say_where_a_box_went(device):
    pixels = np.zeros((90, 120), np.uint8)
    pixels[40:50, 50:66] = 255
    steps = "crop=random:area=0.6..1,resize=64x64:filter=bilinear,flip=h:chance=0.5"
    batch = cuimg.load_batch([cuimg.encode(pixels, "png")] * 6, steps, device=device)
    corners = batch.transforms @ np.array([[50, 66], [40, 50], [1, 1]])
    assert len(np.unique(corners, axis=0)) == 6
    for image, (xs, ys) in zip(np.asarray(batch.images), corners, strict=True):
        rows, columns = np.nonzero(image[..., 0] > 127)
        assert [columns.min(), columns.max() + 1] == pytest.approx(sorted(xs), abs=0.6)
        assert [rows.min(), rows.max() + 1] == pytest.approx(sorted(ys), abs=0.6)
    assert np.isnan(cuimg.load_batch(cuimg.encode(pixels, "png"), "dct=8").transforms).all()


def test_cuda_is_the_frameworks_current_gpu(needs_gpu, monkeypatch):
    cuda = SimpleNamespace(is_initialized=lambda: True, current_device=lambda: 77)
    with pytest.raises(cuimg.DeviceError, match="77"):
        cuimg.Loader([], device=77)
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    with pytest.raises(cuimg.DeviceError, match="77"):
        cuimg.Loader([], device="cuda")
    cuimg.Loader([], device="cuda:0").close()


def test_skipping_every_item_is_an_error():
    with pytest.raises(cuimg.MissingFileError, match="mistyped"):
        list(cuimg.Loader("mistyped/", on_error="skip"))


def test_threads_can_share_a_pass(photos):
    batches = iter(cuimg.Loader(photos * 4, SMALL, batch_size=2))
    with ThreadPoolExecutor(3) as pool:
        shares = list(pool.map(order, [batches] * 3))
    assert sorted(index for share in shares for index in share) == list(range(44))
