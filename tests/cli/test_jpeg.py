"""JPEG, judged by Pillow."""

import io
import itertools
import struct

import numpy as np
import pytest
from files import assert_same, convert, convert_all, decode, refusal, saved
from pictures import noise
from PIL import Image


def picture(rng, width, height, mode="RGB"):
    coarse = Image.frombytes(mode, (9, 7), noise(rng, 9, 7, len(mode)).tobytes())
    return coarse.resize((width, height), Image.Resampling.BICUBIC)


def pillow_pixels(file):
    image = Image.open(io.BytesIO(file))
    return np.asarray(image if image.mode == "L" else image.convert("RGB"))


def test_pixels_equal_pillows(cuimg, rng):
    files = [
        saved(picture(rng, *size, mode), "JPEG", subsampling=subsampling, progressive=progressive)
        for size, mode, subsampling, progressive in itertools.product(
            [(1, 1), (17, 33), (96, 50)], ["L", "RGB", "CMYK"], [0, 1, 2], [False, True]
        )
    ]
    files.append(files[-1] + b"bytes after the end")
    for index, actual in enumerate(convert_all(cuimg, files)):
        assert_same(actual, pillow_pixels(files[index]), index)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_image_of_many_bands(cuimg, rng, threads):
    file = saved(picture(rng, 1001, 999), "JPEG")
    assert_same(decode(cuimg, file, "--threads", threads), pillow_pixels(file))
    assert "truncated" in refusal(cuimg, file[:-500], "--threads", threads, steps="crop=1x1+0+0")


@pytest.mark.parametrize("progressive", [False, True])
def test_every_cut_is_an_error(cuimg, rng, progressive):
    file = saved(picture(rng, 24, 24), "JPEG", progressive=progressive, exif=b"Exif\0\0none")
    assert all(isinstance(r, str) for r in convert_all(cuimg, [file[:n] for n in range(len(file))]))


def test_damage_that_libjpeg_only_warns_of(cuimg, rng):
    file = saved(picture(rng, 64, 64), "JPEG")
    assert "premature end" in refusal(cuimg, file[:-200] + b"\xff\xd9")
    assert "extraneous" in refusal(cuimg, file[:-2] + bytes(99) + b"\xff\xd9")


@pytest.mark.parametrize(("progressive", "frame"), [(False, b"\xff\xc0"), (True, b"\xff\xc2")])
def test_promise_beyond_the_file(cuimg, rng, progressive, frame):
    file = bytearray(saved(picture(rng, 8, 8), "JPEG", progressive=progressive))
    struct.pack_into(">HH", file, file.index(frame) + 5, 60_000, 60_000)
    assert "the header promises 60000x60000" in refusal(cuimg, file)


def test_endless_scans_are_refused(cuimg):
    file = saved(Image.new("L", (8, 8)), "JPEG", progressive=True)
    # Without its point transform, the first scan is one that may be repeated.
    start = file.index(b"\xff\xda")
    scan = file[start : file.index(b"\xff\xc4", start)]
    scan = scan[:9] + b"\0" + scan[10:]
    assert "500 scans" in refusal(cuimg, file[:start] + scan * 600 + b"\xff\xd9")


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(("quality", "subsampling"), [(None, 2), (10, 2), (95, 0)])
def test_writes_the_pixels_that_pillow_would(cuimg, rng, mode, quality, subsampling):
    image = Image.fromarray(noise(rng, 403, 301, len(mode)))
    options = ["--quality", str(quality)] if quality else []
    ours = convert(cuimg, saved(image, "PPM"), "JPEG", *options).read_bytes()
    theirs = saved(image, "JPEG", quality=quality or 92, subsampling=subsampling)
    assert_same(pillow_pixels(ours), pillow_pixels(theirs))
