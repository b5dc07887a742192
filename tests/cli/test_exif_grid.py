"""The tags that describe the pixel grid follow an edit, or go."""

import io
import struct
import zlib

import numpy as np
import pytest
from files import assert_same, convert, saved
from marked import (
    AREA,
    EXIF,
    FOCAL_X,
    FOCAL_Y,
    HEIGHT,
    KINDS,
    LOCATION,
    ORIENTATION,
    PHOTOSHOP,
    PICTURE,
    SOURCES,
    TARGETS,
    UNIT,
    WIDTH,
    X_RESOLUTION,
    Y_RESOLUTION,
    exif,
    jpeg_with,
    opened,
    quietly,
    resource,
    run,
    segments_of,
)
from pictures import noise
from PIL import Image, ImageOps
from PIL.TiffImagePlugin import IFDRational
from pngs import assemble, chunks_of, make_png


@TARGETS
def test_size_and_resolution_follow_the_edit(cuimg, target):
    tags = {X_RESOLUTION: 300.0, Y_RESOLUTION: 100.0, UNIT: 2, EXIF: {WIDTH: 16, HEIGHT: 8}}
    file = saved(PICTURE, "JPEG", exif=exif(tags))
    result = Image.open(convert(cuimg, file, target, steps="rotate=90,resize=16x4"))
    found = result.getexif()
    assert result.info["dpi"] == pytest.approx((200, 75), abs=0.02)
    assert (found[X_RESOLUTION], found[Y_RESOLUTION]) == (200, 75)
    assert found.get_ifd(EXIF) == {WIDTH: 16, HEIGHT: 4}


@pytest.mark.parametrize(
    ("per_metre", "unit", "density"), [(11_811, 1, 300), (11_800, 2, 118), (10**9, 0, 1)]
)
def test_jfif_takes_the_unit_that_is_exact(cuimg, per_metre, unit, density):
    extra = [(b"pHYs", struct.pack(">IIB", per_metre, per_metre, 1))]
    file = make_png(np.zeros((1, 1), np.uint8), extra=extra)
    info = Image.open(convert(cuimg, file, "jpg")).info
    assert (info["jfif_unit"], info["jfif_density"]) == (unit, (density, density))


@SOURCES
@pytest.mark.parametrize("orientation", range(10))
def test_orientation_is_applied_once(cuimg, source, orientation):
    file = saved(PICTURE, KINDS[source], exif=exif({ORIENTATION: orientation}))
    stored = Image.open(io.BytesIO(file))
    once = convert(cuimg, file, "png").read_bytes()
    result = Image.open(io.BytesIO(once))
    assert_same(np.asarray(result), np.asarray(ImageOps.exif_transpose(stored)))
    assert result.getexif().get(ORIENTATION, 1) == 1
    assert convert(cuimg, once, "png").read_bytes() == once
    assert_same(np.asarray(Image.open(convert(cuimg, file, "png", "--strip"))), np.asarray(result))
    untouched = Image.open(convert(cuimg, file, "png", "--no-orient"))
    assert_same(np.asarray(untouched), np.asarray(stored))
    assert untouched.getexif()[ORIENTATION] == orientation


def test_exif_wherever_a_png_has_it(cuimg, rng):
    pixels, tags = noise(rng, 3, 2, 1), exif({ORIENTATION: 6})
    *start, end = chunks_of(make_png(pixels))
    text = f"\nexif\n{len(tags):8}\n{tags.hex(chr(10), 9)}\n".encode()
    xmp = b'XML:com.adobe.xmp\0\0\0\0\0<x tiff:Orientation="6"/>'
    for chunk in [
        (b"eXIf", tags[6:]),
        (b"eXIf", tags),
        (b"tEXt", b"Raw profile type exif\0" + text),
        (b"zTXt", b"Raw profile type APP1\0\0" + zlib.compress(text)),
    ]:
        output = convert(cuimg, assemble([*start, chunk, (b"iTXt", xmp), end]), "png")
        assert_same(np.asarray(Image.open(output)), np.rot90(pixels, -1))
        kept = dict(chunks_of(output.read_bytes()))
        assert set(kept) == {b"IHDR", b"eXIf", b"iTXt", b"IDAT", b"IEND"}
        assert kept[b"iTXt"] == xmp.replace(b'"6"', b'"1"')


@pytest.mark.parametrize(
    ("steps", "focal", "area", "location"),
    [
        ("smooth", (4000, 3000), (5, 3, 5, 3), (12, 1)),
        ("resize=300%", (12000, 9000), (16, 10, 15, 9), (37, 4)),
        ("rotate=90", (3000, 4000), (4, 5, 3, 5), (6, 12)),
        ("crop=8x6+2+1", (4000, 3000), (3, 2, 5, 3), None),
        ("crop=10x8+5+0", (4000, 3000), None, (7, 1)),
    ],
)
def test_tags_of_the_grid_follow_or_go(cuimg, steps, focal, area, location):
    tags = {
        FOCAL_X: IFDRational(4000),
        FOCAL_Y: IFDRational(3000),
        AREA: (5, 3, 5, 3),
        LOCATION: (12, 1),
    }
    file = saved(PICTURE, "JPEG", exif=exif({EXIF: tags}))
    found = opened(quietly(cuimg, file, "jpg", steps=steps)).getexif().get_ifd(EXIF)
    assert (found[FOCAL_X], found[FOCAL_Y]) == focal
    assert (found.get(AREA), found.get(LOCATION)) == (area, location)


def test_a_tag_of_the_grid_that_cannot_be_read_goes(cuimg):
    file = saved(PICTURE, "JPEG", exif=exif({EXIF: {FOCAL_X: "4000"}}))
    for steps, left in [("smooth", {FOCAL_X: "4000"}), ("resize=50%", {})]:
        assert opened(quietly(cuimg, file, "jpg", steps=steps)).getexif().get_ifd(EXIF) == left


def test_paths_stay_while_the_frame_does(cuimg):
    path = resource(0x7D0, bytes(range(26)))
    file = jpeg_with((0xED, PHOTOSHOP + path))
    assert segments_of(quietly(cuimg, file, "jpg", steps="resize=50%"), PHOTOSHOP) == [path]
    for steps in ["crop=8x8+0+0", "flip=h", "rotate=180"]:
        output, warnings = run(cuimg, file, "jpg", steps=steps)
        assert (segments_of(output, PHOTOSHOP), "paths" in warnings) == ([], True)
