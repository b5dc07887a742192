"""Reading BMP and TGA."""

import io
import json
import struct

import numpy as np
import pytest
from files import assert_same, convert, decode, refusal, saved
from marked import described, opened, quietly, run
from pictures import noise
from PIL import Image
from pillow_judge import (
    assert_cuts_show,
    assert_read_as_pillow,
    indexed,
    outside_files,
    read_all,
)
from test_colour import SRGB
from test_large_files import capped  # noqa: F401

COLOURS = bytes(range(3, 67))


def bmp(width, height, bits, pixels, compression=0, more=b"", palette=b""):
    """`more` is the rest of a header that is longer than 40 bytes."""
    fields = (40 + len(more), width, height, 1, bits, compression, 0, 0, 0, len(palette) // 4, 0)
    header = struct.pack("<IiiHHIIiiII", *fields) + more + palette
    return b"BM" + struct.pack("<III", 0, 0, 14 + len(header)) + header + pixels


def tga(width, height, kind, bits, pixels, descriptor=0, colour_map=(0, 0, 0)):
    fields = (colour_map[1] > 0, kind, *colour_map, width, height, bits, descriptor)
    return struct.pack("<xBBHHB4xHHBB", *fields) + pixels


def with_extension(file, alpha_kind, author=b""):
    extension = struct.pack("<H41s451xB", 495, author, alpha_kind)
    return file + extension + struct.pack("<II", len(file), 0) + b"TRUEVISION-XFILE.\0"


def pictures(rng, channel_counts):
    for width in (1, 6, 37, 2051):
        yield from (Image.fromarray(noise(rng, width, 3, count)) for count in channel_counts)
        yield indexed(rng, width, 3, 7)


def test_bmp_as_pillow_writes_it(cuimg, rng):
    images = [*pictures(rng, (1, 3)), Image.fromarray(noise(rng, 2059, 3, 1) > 99)]
    assert_read_as_pillow(cuimg, [saved(image, "BMP") for image in images], "bmp")


def test_bmp_of_other_writers(cuimg, rng):
    masks = [
        (16, 0xF800, 0x7E0, 0x1F, 0),
        (32, 0xFF0000, 0xFF00, 0xFF, 0xFF000000),
        (32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000),
        (32, 0xFF000000, 0xFF0000, 0xFF00, 0),
    ]
    data = rng.bytes(4 * 50 * 9)
    files = [bmp(50, 9, bits, data, 3, struct.pack("<4I", *mask)) for bits, *mask in masks]
    files += [bmp(49, -9, bits, data) for bits in (16, 24)]
    files += [bmp(49, 9, bits, data, palette=COLOURS[: 4 << bits]) for bits in (1, 4)]
    files += [b"BM" + struct.pack("<4I4H", 0, 0, 74, 12, 9, 5, 1, 4) + COLOURS[:48] + data]
    assert_read_as_pillow(cuimg, files, "bmp")


def random_runs(rng, width, height, bits):
    codes = b""
    for _ in range(height):
        left = width
        while left > 0:
            count, kind = int(rng.integers(1, left + 1)), rng.integers(3)
            data = bytes(byte % (16 if bits == 8 else 256) for byte in rng.bytes(count))
            size = (count * bits + 7) // 8
            if kind == 0 and count > 2:
                codes += bytes([0, count]) + data[:size] + bytes(size % 2)
            elif kind == 1 and count < left:
                codes += bytes([0, 2, count, 0])
            else:
                codes += bytes([count, data[0]])
            left -= count
        codes += b"\0\0"
    return bmp(width, height, bits, codes + b"\0\1", 1 if bits == 8 else 2, palette=COLOURS)


def test_bmp_runs(cuimg, rng):
    files = [random_runs(rng, width, 9, bits) for width in (1, 8, 45) for bits in (4, 8)]
    assert_read_as_pillow(cuimg, files, "bmp")
    assert "passes its row" in refusal(cuimg, bmp(4, 1, 8, b"\5\1\0\1", 1, palette=COLOURS))
    assert "too soon" in refusal(cuimg, bmp(4, 3, 8, b"\4\1\0\1", 1, palette=COLOURS))


def test_ten_bits_a_channel_stay(cuimg):
    masks = struct.pack("<4I", 0x3FF << 20, 0x3FF << 10, 0x3FF, 0)
    file = bmp(1, 1, 32, struct.pack("<I", 1023 << 20 | 1 << 10), 3, masks)
    assert_same(decode(cuimg, file), np.array([[[65535, 64, 0]]], np.uint16))


def test_alpha_that_a_bmp_does_not_declare_is_a_warning(cuimg, rng):
    for pixels in [rng.bytes(80), b"\1\2\3\x80" * 20]:
        assert "declares no alpha" in run(cuimg, bmp(5, 4, 32, pixels), "png")[1]
    quietly(cuimg, bmp(5, 4, 32, b"\1\2\3\xff" * 20), "png")


def test_resolution_and_profile_of_a_bmp(cuimg):
    file = saved(Image.new("RGB", (2, 2)), "BMP", dpi=(300, 150))
    assert opened(quietly(cuimg, file, "png")).info["dpi"] == pytest.approx((300, 150), abs=0.02)
    profile = SRGB.tobytes()
    more = struct.pack("<16x4s52xII4x", b"DEBM", 124 + 4, len(profile))
    file = bmp(1, 1, 24, bytes(4) + profile, more=more)
    assert opened(quietly(cuimg, file, "png")).info["icc_profile"] == profile
    assert "cut short" in run(cuimg, file[:-1], "png")[1]


@pytest.mark.parametrize("kind", ["BMP", "GIF", "TGA"])
def test_indices_survive(cuimg, rng, kind):
    image = indexed(rng, 21, 8, 16)
    name = f"mask.{kind.lower()}"
    image.save(cuimg.folder / name)
    cuimg("flip=h", name, "flipped.png")
    result = Image.open(cuimg.folder / "flipped.png")
    assert result.getpalette()[:48] == image.getpalette()
    assert_same(np.asarray(result), np.asarray(image)[:, ::-1])
    cuimg("copy", name, "labels.npy", "--labels")
    assert_same(np.load(cuimg.folder / "labels.npy"), np.asarray(image))


def test_one_bit_stays_one_bit(cuimg):
    file = saved(Image.fromarray(np.eye(9, dtype=bool)), "BMP")
    assert Image.open(convert(cuimg, file, "png")).mode == "1"
    assert_same(decode(cuimg, file, "--labels"), np.eye(9, dtype=np.uint8))
    assert described(cuimg, file)["stored_bits"] == 1


def test_tga(cuimg, rng):
    files = [
        saved(image, "TGA", rle=rle, orientation=orientation)
        for image in [*pictures(rng, (1, 2, 3, 4)), Image.new("RGB", (300, 2), "teal")]
        for rle, orientation in [(False, 1), (True, -1)]
    ]
    data = rng.bytes(1200)
    files += [tga(9, 5, 2, 32, data, 0x30), tga(9, 5, 3, 1, data)]
    files += [tga(9, 5, 1, 8, data, 1, (0, 256, 32))]
    files += [with_extension(tga(9, 5, 2, 32, data), kind) for kind in (0, 3)]
    assert_read_as_pillow(cuimg, files, "tga")


def test_the_alpha_bit_of_a_tga_is_set_where_it_is_opaque(cuimg, rng):
    """So ImageMagick writes it. Pillow has the same colours, and the opposite alpha."""
    data = rng.bytes(1200)
    files = [tga(9, 5, 2, 16, data, 0x11), tga(9, 5, 1, 8, data, 1, (0, 256, 16))]
    files.append(tga(2, 1, 2, 16, b"\x1f\0\0\x7c", 1))
    expected = [np.array(Image.open(io.BytesIO(file)).convert("RGBA")) for file in files]
    for pixels in expected[:2]:
        pixels[..., 3] ^= 255
    for (actual, _), pixels in zip(read_all(cuimg, files, "tga"), expected, strict=True):
        assert_same(actual, pixels)


def test_odd_tga(cuimg):
    blank = tga(2, 2, 10, 32, b"\x83\1\2\3\0")
    files = [blank, with_extension(blank, 4), b"<html>", tga(2, 2, 10, 8, b"\x83\0")]
    files += [tga(1, 2, 11, 8, b"\x83\0")]
    opaque, *refused = (result for result, _ in read_all(cuimg, files, "tga"))
    assert_same(opaque, np.full((2, 2, 4), (3, 2, 1, 255), np.uint8))
    for message, cause in zip(
        refused, ["premultiplied", "not an image", "8-bit TGA", "passes its end"], strict=True
    ):
        assert cause in message
    assert "ends in .tga" in refusal(cuimg, blank)


def test_text_of_a_tga(cuimg):
    file = saved(Image.new("L", (2, 2)), "TGA", id_section=b"frame 7")
    (cuimg.folder / "in.tga").write_bytes(with_extension(file, 0, b"Ann  "))
    cuimg("copy", "in.tga", "out.jpg")
    comments = [
        data for name, data in Image.open(cuimg.folder / "out.jpg").applist if name == "COM"
    ]
    assert comments == [b"frame 7", b"Author: Ann"]


@pytest.mark.parametrize("extension", ["bmp", "tga"])
def test_compare_reads_what_cuimg_wrote(cuimg, rng, extension):
    np.save(cuimg.folder / "in.npy", noise(rng, 13, 6, 4))
    cuimg("copy", "in.npy", f"out.{extension}")
    cuimg("compare", "in.npy", f"out.{extension}")
    assert json.loads(cuimg("info", f"out.{extension}", "--json").stdout)["format"] == extension


def test_cut_files(cuimg, rng):
    assert_cuts_show(cuimg, saved(indexed(rng, 9, 9, 7), "BMP"), "bmp", 18)
    assert_cuts_show(cuimg, random_runs(rng, 30, 9, 4), "bmp", 18)
    for rle in (False, True):
        assert_cuts_show(cuimg, saved(indexed(rng, 9, 9, 3), "TGA", rle=rle), "tga", 3)


def test_oversized_bmp(capped):  # noqa: F811
    words = ("copy", "in", "out.png")
    assert "promises" in capped(bmp(30_000, 30_000, 24, b""), 999, *words)
    assert "memory" in capped(bmp(30_000, 30_000, 24, b""), 3 << 30, *words)
    assert "memory" in capped(bmp(60_000, 60_000, 8, b"", 1, palette=COLOURS), 999, *words)
    assert "--max-pixels" in capped(bmp(1 << 30, -(1 << 30), 32, b""), 999, *words)


def test_outside_files(cuimg, test_data):
    assert_read_as_pillow(cuimg, outside_files(test_data, "bmp"), "bmp")


@pytest.mark.parametrize("kind", ["bmp", "tga"])
def test_a_palette_gives_its_colours_where_no_format_is_named(cuimg, rng, kind):
    image = indexed(rng, 21, 8, 16)
    image.save(cuimg.folder / f"in.{kind}")
    (cuimg.folder / f"out.{kind}").write_bytes(cuimg("copy", f"in.{kind}", "-").stdout)
    result = Image.open(cuimg.folder / f"out.{kind}")
    assert_same(np.asarray(result.convert("RGB")), np.asarray(image.convert("RGB")))
