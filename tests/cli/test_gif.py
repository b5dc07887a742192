"""Reading GIF."""

import struct

import numpy as np
import pytest
from files import assert_same, decode, refusal, saved
from marked import opened, quietly, run
from pictures import noise
from PIL import Image
from pillow_judge import (
    assert_cuts_show,
    assert_read_as_pillow,
    indexed,
    outside_files,
    pillow_pixels,
)
from test_colour import SRGB
from test_large_files import capped  # noqa: F401


@pytest.fixture
def still(rng):
    return saved(indexed(rng, 23, 19, 8), "GIF")


def frame_start(file):
    return file.index(b",\0\0\0\0")


def patched(file, offset, *numbers):
    return (
        file[:offset]
        + struct.pack(f"<{len(numbers)}H", *numbers)
        + file[offset:][2 * len(numbers) :]
    )


def with_application(file, name, blocks):
    start = frame_start(file)
    return file[:start] + b"!\xff\x0b" + name + blocks + b"\0" + file[start:]


def test_pixels(cuimg, rng, still):
    files = [
        saved(indexed(rng, width, height, colours), "GIF", optimize=False, **options)
        for width, height, colours in [(1, 1, 2), (17, 21, 5), (150, 90, 256)]
        for options in [{"interlace": False}, {"interlace": True}, {"transparency": 1}]
    ]
    files += [saved(Image.fromarray(noise(rng, 9, 9, 1)), "GIF", optimize=False)]
    for file in (still, files[5]):
        files += [patched(file, 6, 40, 30), patched(file, frame_start(file) + 1, 3, 5)]
    assert_read_as_pillow(cuimg, files, "gif")


def test_animation(cuimg, rng):
    file = saved(indexed(rng, 9, 9, 8), "GIF", save_all=True, append_images=[indexed(rng, 9, 9, 8)])
    assert "animated; --first-frame" in refusal(cuimg, file)
    assert_same(decode(cuimg, file[:-9], "--first-frame"), pillow_pixels(file))


def test_metadata(cuimg, rng):
    file = saved(indexed(rng, 4, 4, 4), "GIF", comment="x" * 300)
    profile = SRGB.tobytes()
    pieces = [profile[at : at + 255] for at in range(0, len(profile), 255)]
    file = with_application(file, b"ICCRGBG1012", b"".join(bytes([len(p)]) + p for p in pieces))
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"></x:xmpmeta>'
    file = with_application(file, b"XMP DataXMP", xmp + b"\1" + bytes(range(255, -1, -1)))
    info = opened(quietly(cuimg, file, "jpg")).info
    assert (info["comment"], info["icc_profile"], info["xmp"]) == (b"x" * 300, profile, xmp)


def test_damage(cuimg, still):
    assert_cuts_show(cuimg, still, "gif", 6)
    assert "without its trailer" in run(cuimg, still[:-1], "png")[1]
    assert "stray bytes" in run(cuimg, still[:-1] + b"\0;", "png")[1]
    start = frame_start(still)
    assert "damaged" in refusal(cuimg, patched(still, start + 5, 23, 20))
    assert "no picture" in refusal(cuimg, still[:start] + b";")
    assert "promises" in refusal(cuimg, patched(still, start + 5, 9999, 9999))


def test_oversized(capped, still):  # noqa: F811
    assert "memory" in capped(patched(still, 6, 65535, 65535), len(still), "copy", "in", "out.png")


def test_becomes_png_where_no_format_is_chosen(cuimg, still):
    (cuimg.folder / "in").mkdir()
    (cuimg.folder / "in" / "a.GIF").write_bytes(still)
    cuimg("copy", "in", "out")
    for file in [
        (cuimg.folder / "out/a.png").read_bytes(),
        cuimg("copy", "-", "-", input=still).stdout,
    ]:
        assert opened(file).format == "PNG"
        assert np.array_equal(pillow_pixels(file), pillow_pixels(still))
    assert "names no format" in cuimg.error("copy", "in/a.GIF", "b.gif", status=2)


def test_outside_files(cuimg, test_data):
    assert_read_as_pillow(cuimg, outside_files(test_data, "gif"), "gif", "--first-frame")
