"""What must not travel with the pixels: previews, and with --strip=gps the position."""

import struct

import numpy as np
import pytest
from files import convert, saved
from marked import (
    GPS,
    KINDS,
    MAKE,
    NOTE,
    PHOTOSHOP,
    PICTURE,
    PREVIEW,
    SOURCES,
    TARGETS,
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
from PIL import Image
from pngs import chunks_of, make_png
from tiffs import make_tiff


def exif_with_previews():
    """One in the thumbnail's directory, one in a maker note, one that nothing points to."""
    first = struct.pack("<HHHI4sHHII", 2, MAKE, 2, 4, b"Abc\0", NOTE, 7, len(PREVIEW), 68)
    second = struct.pack(
        "<HHHIIHHIII", 2, 0x201, 4, 1, 68 + len(PREVIEW), 0x202, 4, 1, len(PREVIEW), 0
    )
    return b"Exif\0\0II*\0\x08\0\0\0" + first + struct.pack("<I", 38) + second + 3 * PREVIEW


@TARGETS
def test_no_preview_survives_from_a_jpeg(cuimg, target):
    file = jpeg_with(
        (0xE0, b"JFXX\0\x10" + PREVIEW),
        (0xE1, exif_with_previews()),
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + PREVIEW),
        (0xE2, b"MPF\0" + PREVIEW),
        (0xED, PHOTOSHOP + resource(0x40C, PREVIEW) + resource(0x404, data_set(202, PREVIEW))),
        (0xFE, PREVIEW),
    )
    output = convert(cuimg, file + PREVIEW, target)
    assert b"unedited".hex().encode() not in output.read_bytes().replace(b"\n", b"")
    assert b"unedited" not in output.read_bytes()
    assert dict(Image.open(output).getexif()) == {MAKE: "Abc"}
    assert len(Image.open(output).info["exif"]) < 50


def test_no_preview_survives_in_png_text(cuimg):
    extra = [
        (b"tEXt", b"Thumbnail\0/9j/4AAQ"),
        (b"tEXt", b"Raw profile type 8bim\0\n8bim\n9\n" + resource(0x40C, PREVIEW).hex().encode()),
        (b"tEXt", b"Raw profile type other\0\nother\n9\n" + PREVIEW.hex().encode()),
    ]
    output = convert(cuimg, make_png(np.zeros((1, 1), np.uint8), extra=extra), "png")
    assert [kind for kind, _ in chunks_of(output.read_bytes())] == [b"IHDR", b"IDAT", b"IEND"]


@SOURCES
def test_strip_gps_removes_the_position_alone(cuimg, source):
    tags = {MAKE: "Maker", GPS: {2: (48.0, 51.0, 12345.0), 18: "a secret place"}}
    file = saved(PICTURE, KINDS[source], exif=exif(tags))
    output = quietly(cuimg, file, source, "--strip=gps")
    assert dict(opened(output).getexif()) == {MAKE: "Maker"}
    for secret in [b"secret", struct.pack("<I", 12345)]:
        assert (secret in file, secret in output) == (True, False)
    assert (described(cuimg, file)["gps"], described(cuimg, output)["gps"]) == (True, False)


@pytest.mark.parametrize(
    "keyword", [b"exif:GPSLatitude", b"xmp:GPSLatitude", b"drone-dji:Longitude", b"Latitude"]
)
def test_strip_gps_covers_copies_in_png_text(cuimg, keyword):
    chunks = [keyword + b"\x0048.8584", b"exif:MakerNote\x0052, 56", b"exif:Make\0Maker"]
    file = png_with(*((b"tEXt", chunk) for chunk in chunks))
    assert described(cuimg, file)["gps"]
    assert opened(quietly(cuimg, file, "png", "--strip=gps")).text == {"exif:Make": "Maker"}
    for target in ["jpg", "tif", "ppm"]:
        assert b"48.8584" not in quietly(cuimg, file, target, "--strip=gps")
        assert (b"48.8584" in quietly(cuimg, file, target)) == (keyword == b"Latitude")


def test_strip_gps_covers_gdals_copy_of_exif(cuimg):
    items = b'<GDALMetadata><Item name="EXIF_GPSLatitude">(48) (51) (30.24)</Item></GDALMetadata>'
    file = make_tiff(np.asarray(PICTURE), {42112: items, 42113: b"-9999"})
    assert described(cuimg, file)["gps"]
    assert items in quietly(cuimg, file, "tif")
    output, warnings = run(cuimg, file, "tif", "--strip=gps")
    assert (b"30.24" in output, b"-9999" in output) == (False, True)
    assert "holds the position" in warnings


@pytest.mark.parametrize(("header", "base"), [(b"AOC\0II", 0), (b"PENTAX \0II", 26)])
@pytest.mark.parametrize("options", [(), ("--strip=gps",)])
def test_a_makers_note_points_at_nothing_that_is_gone(cuimg, header, base, options):
    start = 26 + len(header)
    values = start + 2 + 6 * 12 + 4
    inside, second = (0x10, 2, 8, values - base), (0x11, 2, 8, values + 8 - base)
    outside = (0x20, 2, 8, values + 16 - base)
    preview = [(4, 4, 1, values + 24 - base), (0x30, 7, len(PREVIEW), values + 24 - base)]
    note = header + directory(inside, second, outside, *preview, (0x31, 7, 9, 99_999))
    note += b"lens 50\0lens 85\0"
    data = b"II*\0\x08\0\0\0" + directory((NOTE, 7, len(note), 26)) + note + b"outside\0" + PREVIEW
    output = quietly(cuimg, jpeg_with((0xE1, b"Exif\0\0" + data)), "jpg", *options)
    (made,) = segments_of(output, b"Exif\0\0")
    assert made[start:].startswith(directory(inside, second, *([] if options else [outside])))
    assert made[values:] == b"lens 50\0lens 85\0" + (b"" if options else b"outside\0")


@pytest.mark.parametrize(("note", "gps"), [(b"private", {2: (48.0, 5.0, 1.0)}), (b"GPS 48", {})])
def test_strip_gps_drops_a_note_that_may_hold_the_position(cuimg, note, gps):
    file = jpeg_with((0xE1, exif({0x8769: {NOTE: note}} | ({GPS: gps} if gps else {}))))
    assert note in quietly(cuimg, file, "jpg")
    output, warnings = run(cuimg, file, "jpg", "--strip=gps")
    assert note not in output
    assert "may hold the position" in warnings
