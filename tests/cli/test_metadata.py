"""What travels with the pixels, and the warnings for what cannot."""

import struct
import zlib

import numpy as np
import pytest
from files import assert_same, convert, decode, saved
from marked import (
    EXIF,
    GPS,
    KINDS,
    MAKE,
    NOTE,
    ORIENTATION,
    PHOTOSHOP,
    PICTURE,
    PREVIEW,
    SOURCES,
    TAKEN,
    TARGETS,
    X_RESOLUTION,
    data_set,
    described,
    directory,
    exif,
    jpeg_with,
    opened,
    png_with,
    quietly,
    resource,
    run,
    segments_of,
)
from pictures import noise
from PIL import Image, IptcImagePlugin
from pngs import assemble, chunks_of, make_png


def profile(model=b"RGB ", size=500):
    body = np.random.default_rng(1).bytes(size - 40)
    return (
        struct.pack(">I", size) + bytes(8) + b"mntr" + model + b"XYZ " + bytes(12) + b"acsp" + body
    )


@SOURCES
@TARGETS
@pytest.mark.parametrize("endian", "<>")
def test_profile_resolution_and_exif_carry_over(cuimg, source, target, endian):
    tags = {MAKE: "Maker", EXIF: {TAKEN: "2020:01:02 03:04:05", NOTE: b"lens data"}, GPS: {1: "N"}}
    icc = profile(size=70_000)
    file = saved(PICTURE, KINDS[source], icc_profile=icc, dpi=(300, 150), exif=exif(tags, endian))
    result = Image.open(convert(cuimg, file, target, steps="smooth"))
    assert result.info["icc_profile"] == icc
    assert result.info["dpi"] == pytest.approx((300, 150), abs=0.02)
    found = result.getexif()
    assert {**found, EXIF: found.get_ifd(EXIF), GPS: found.get_ifd(GPS)} == tags
    stripped = Image.open(convert(cuimg, file, target, "--strip"))
    assert {"icc_profile", "dpi", "exif"} & set(stripped.info) == {"icc_profile"}
    assert "icc_profile" not in Image.open(convert(cuimg, file, target, "--strip=all")).info


@SOURCES
def test_nothing_is_invented(cuimg, source):
    file = saved(PICTURE, KINDS[source])
    assert Image.open(convert(cuimg, file, "png")).info == {}
    result = Image.open(convert(cuimg, file, "jpg"))
    assert ([name for name, _ in result.applist], result.info["jfif_unit"]) == (["APP0"], 0)


@pytest.mark.parametrize(
    ("mode", "model", "steps", "target", "kept"),
    [
        ("RGB", b"RGB ", "gray", "png", False),
        ("RGB", b"RGB ", "gray", "jpg", False),
        ("RGB", b"RGB ", "copy", "ppm", False),
        ("L", b"GRAY", "rgb", "png", False),
        ("L", b"GRAY", "copy", "jpg", True),
        ("P", b"RGB ", "copy", "png", True),
    ],
)
def test_profile_stays_only_where_it_fits(cuimg, mode, model, steps, target, kept):
    file = saved(PICTURE.convert(mode), "PNG", icc_profile=profile(model))
    output, warnings = run(cuimg, file, target, steps=steps)
    assert ("icc_profile" in opened(output).info) == kept
    assert ("profile" in warnings) != kept
    quietly(cuimg, file, target, "--strip=all", steps=steps)


def test_png_colour_and_text_chunks_carry_over_unchanged(cuimg, rng):
    kept = [
        (b"sRGB", b"\0"),
        (b"gAMA", struct.pack(">I", 45455)),
        (b"cHRM", bytes(range(32))),
        (b"cICP", b"\x09\x10\0\1"),
        (b"mDCV", bytes(range(24))),
        (b"cLLI", bytes(range(8))),
        (b"pHYs", struct.pack(">IIB", 4, 1, 0)),
        (b"tEXt", b"Title\0caf\xe9"),
        (b"zTXt", b"Comment\0\0" + zlib.compress(b"words")),
        (b"iTXt", b"Author\0\0\0de\0Autor\0\xc3\xa4"),
    ]
    stale = [(b"tIME", bytes(7)), (b"sBIT", b"\5\5\5"), (b"gAMA", bytes(4))]
    *start, end = chunks_of(make_png(noise(rng, 4, 4, 3), extra=kept[:-1] + stale))
    file = assemble([*start, kept[-1], end])
    assert chunks_of(convert(cuimg, file, "png", steps="smooth").read_bytes())[1:-2] == kept
    assert chunks_of(convert(cuimg, file, "png", "--strip").read_bytes())[1:-2] == kept[:6]
    assert chunks_of(convert(cuimg, file, "png", "--strip=all").read_bytes())[1:-2] == []


def test_exif_too_large_for_jpeg_is_not_lost_in_silence(cuimg):
    file = saved(PICTURE, "PNG", exif=exif({MAKE: "x" * 70_000}))
    output, warnings = run(cuimg, file, "jpg")
    assert "exif" not in opened(output).info
    assert "EXIF" in warnings


DAMAGED = {
    "piece 2": jpeg_with((0xE2, b"ICC_PROFILE\0\1\2" + profile())),
    "ICC profile is": jpeg_with((0xE2, b"ICC_PROFILE\0\1\1" + profile()[:-1])),
    "TIFF header": jpeg_with((0xE1, b"Exif\0\0nonsense")),
    "part of the EXIF": jpeg_with((0xE1, b"Exif\0\0II*\0\xff\0\0\0")),
    "IPTC": jpeg_with((0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Studio"))[:-3])),
    "iCCP": png_with((b"iCCP", b"name\0\0" + zlib.compress(profile())[:-9])),
    "zTXt": png_with((b"zTXt", b"Comment\0\0no stream")),
    "tEXt": png_with((b"tEXt", b"no end to the keyword")),
    "gAMA": png_with((b"gAMA", bytes(4))),
    "cICP": png_with((b"cICP", b"\1")),
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_damaged_metadata_is_left_out_with_a_warning(cuimg, cause):
    file = DAMAGED[cause]
    output, warnings = run(cuimg, file, "png")
    assert cause in warnings
    assert [kind for kind, _ in chunks_of(output)] == [b"IHDR", b"IDAT", b"IEND"]
    clean = png_with() if file.startswith(b"\x89PNG") else jpeg_with()
    assert_same(np.asarray(opened(output)), decode(cuimg, clean))


def test_iptc_goes_through_png_and_back(cuimg):
    notice = data_set(116, b"Example Studio") + data_set(120, b"words " * 5000) * 3
    kept = resource(0x404, notice) + resource(0x40A, b"\1")
    whole = resource(0x40C, PREVIEW) + kept + resource(0x41A, b"slices")
    file = jpeg_with((0xED, PHOTOSHOP + whole[:60_000]), (0xED, PHOTOSHOP + whole[60_000:]))
    png = quietly(cuimg, file, "png", steps="resize=50%")
    assert described(cuimg, png)["iptc"]
    assert bytes.fromhex(opened(png).text["Raw profile type iptc"].split("\n", 3)[3]) == kept
    assert b"".join(segments_of(quietly(cuimg, png, "jpg"), PHOTOSHOP)) == kept
    assert segments_of(quietly(cuimg, file, "jpg", "--strip"), PHOTOSHOP) == []


def test_iptc_beside_photoshops_resources_in_a_png(cuimg):
    def raw(name, data):
        text = f"Raw profile type {name}\0\n{name}\n{len(data)}\n{data.hex()}\n"
        return b"tEXt", text.encode()

    url, notice = resource(0x40B, b"http://a"), data_set(116, b"Studio")
    both = url + resource(0x404, notice)
    for resources in [url, both]:
        file = png_with(raw("8bim", resources), raw("iptc", notice))
        assert segments_of(quietly(cuimg, file, "jpg"), PHOTOSHOP) == [both]
    file = png_with(raw("8bim", both), raw("iptc", data_set(116, b"Agency")))
    assert "second IPTC" in run(cuimg, file, "jpg")[1]


def test_a_second_exif_is_not_dropped_in_silence(cuimg):
    first, second = (0xE1, exif({MAKE: "Maker"})), (0xE1, exif({0x8298: "Studio"}))
    quietly(cuimg, jpeg_with(first, first), "jpg")
    assert "second EXIF" in run(cuimg, jpeg_with(first, second), "jpg")[1]


def test_iptc_within_exif_moves_out(cuimg):
    file = saved(PICTURE, "JPEG", exif=exif({0x83BB: data_set(116, b"Studio")}))
    assert IptcImagePlugin.getiptcinfo(opened(quietly(cuimg, file, "jpg"))) == {(2, 116): b"Studio"}
    both = jpeg_with(
        (0xE1, exif({0x83BB: data_set(116, b"Studio")})),
        (0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Agency"))),
    )
    assert "IPTC within the EXIF" in run(cuimg, both, "jpg")[1]


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_comments_carry_over(cuimg, encoding):
    text = "© Café"
    file = jpeg_with((0xFE, text.encode(encoding)))
    assert opened(quietly(cuimg, file, "jpg")).info["comment"] == text.encode(encoding)
    png = quietly(cuimg, file, "png")
    assert opened(png).text == {"Comment": text}
    assert opened(quietly(cuimg, png, "jpg")).info["comment"] == text.encode()


def test_png_text_becomes_comments(cuimg):
    file = png_with(
        (b"zTXt", b"Copyright\0\0" + zlib.compress(b"Me")), (b"tEXt", b"date:create\0x")
    )
    assert opened(quietly(cuimg, file, "jpg")).applist[1:] == [("COM", b"Copyright: Me")]


def test_a_binary_comment_has_no_place_in_png(cuimg):
    file = jpeg_with((0xFE, b"a\0b"))
    assert opened(quietly(cuimg, file, "jpg")).info["comment"] == b"a\0b"
    output, warnings = run(cuimg, file, "png")
    assert (opened(output).text, "comment" in warnings) == ({}, True)


def test_what_has_no_place_is_named(cuimg):
    file = jpeg_with(
        (0xE1, exif({0x8298: "Studio"})),
        (0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Studio"))),
        (0xFE, b"Studio"),
    )
    assert "EXIF, IPTC, comments" in run(cuimg, file, "npy")[1]
    quietly(cuimg, file, "ppm", "--strip")
    harmless = jpeg_with(
        (0xE1, exif({ORIENTATION: 6, X_RESOLUTION: 72.0, 0x131: "Editor"})),
        (0xED, PHOTOSHOP + resource(0x404, data_set(0, b"\0\4")) + resource(0x40A, b"\0")),
        (0xFE, b"Created with GIMP"),
    )
    quietly(cuimg, harmless, "ppm")


@pytest.mark.parametrize(("kind", "warns"), [(0x010002, False), (0x020002, True), (0, True)])
def test_further_pictures_are_a_warning_unless_previews(cuimg, kind, warns):
    pictures = struct.pack("<I12xI12x", 0x030000, kind)
    mpf = b"MPF\0II*\0\x08\0\0\0" + directory((0xB002, 7, len(pictures), 26)) + pictures
    assert ("further picture" in run(cuimg, jpeg_with((0xE2, mpf)), "jpg")[1]) == warns


def test_content_credentials_are_a_warning(cuimg):
    file = jpeg_with((0xEB, b"JP\0\1\0\0\0\1\0\0\0\x26jumb\0\0\0\x1ejumdc2pa"))
    assert "C2PA" in run(cuimg, file, "jpg")[1]
    quietly(cuimg, file, "jpg", "--strip")
