"""What travels with the pixels, and what must not."""

import io
import struct
import zlib

import numpy as np
import pytest
from files import assert_same, convert, decode, saved
from marked import (
    KINDS,
    PICTURE,
    PREVIEW,
    SOURCES,
    TARGETS,
    described,
    exif,
    jpeg_with,
    opened,
    quietly,
    run,
    segments_of,
)
from pictures import noise
from PIL import Image, ImageOps, IptcImagePlugin
from PIL.TiffImagePlugin import IFDRational
from pngs import assemble, chunks_of, make_png

MAKE, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, UNIT = 0x10F, 0x112, 0x11A, 0x11B, 0x128
EXIF, GPS, TAKEN, NOTE, WIDTH, HEIGHT = 0x8769, 0x8825, 0x9003, 0x927C, 0xA002, 0xA003
FOCAL_X, FOCAL_Y, AREA, LOCATION = 0xA20E, 0xA20F, 0x9214, 0xA214
PHOTOSHOP = b"Photoshop 3.0\0"


@pytest.fixture
def image(rng):
    return Image.fromarray(noise(rng, 16, 8, 3))


def profile(model=b"RGB ", size=500):
    body = np.random.default_rng(1).bytes(size - 40)
    return (
        struct.pack(">I", size) + bytes(8) + b"mntr" + model + b"XYZ " + bytes(12) + b"acsp" + body
    )


@SOURCES
@TARGETS
@pytest.mark.parametrize("endian", "<>")
def test_profile_resolution_and_exif_carry_over(cuimg, image, source, target, endian):
    tags = {MAKE: "Maker", EXIF: {TAKEN: "2020:01:02 03:04:05", NOTE: b"lens data"}, GPS: {1: "N"}}
    icc = profile(size=70_000)
    file = saved(image, KINDS[source], icc_profile=icc, dpi=(300, 150), exif=exif(tags, endian))
    result = Image.open(convert(cuimg, file, target, steps="smooth"))
    assert result.info["icc_profile"] == icc
    assert result.info["dpi"] == pytest.approx((300, 150), abs=0.02)
    found = result.getexif()
    assert {**found, EXIF: found.get_ifd(EXIF), GPS: found.get_ifd(GPS)} == tags
    stripped = Image.open(convert(cuimg, file, target, "--strip"))
    assert {"icc_profile", "dpi", "exif"} & set(stripped.info) == {"icc_profile"}
    assert "icc_profile" not in Image.open(convert(cuimg, file, target, "--strip=all")).info


@SOURCES
def test_nothing_is_invented(cuimg, image, source):
    file = saved(image, KINDS[source])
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
def test_profile_stays_only_where_it_fits(cuimg, image, mode, model, steps, target, kept):
    file = saved(image.convert(mode), "PNG", icc_profile=profile(model))
    output, warnings = run(cuimg, file, target, steps=steps)
    assert ("icc_profile" in opened(output).info) == kept
    assert ("profile" in warnings) != kept
    quietly(cuimg, file, target, "--strip=all", steps=steps)


@TARGETS
def test_size_and_resolution_follow_the_edit(cuimg, image, target):
    tags = {X_RESOLUTION: 300.0, Y_RESOLUTION: 100.0, UNIT: 2, EXIF: {WIDTH: 16, HEIGHT: 8}}
    file = saved(image, "JPEG", exif=exif(tags))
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
def test_orientation_is_applied_once(cuimg, image, source, orientation):
    file = saved(image, KINDS[source], exif=exif({ORIENTATION: orientation}))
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


def exif_with_previews():
    """One in the thumbnail's directory, one in a maker's note, one that nothing points to."""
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


def test_exif_too_large_for_jpeg_is_not_lost_in_silence(cuimg, image):
    file = saved(image, "PNG", exif=exif({MAKE: "x" * 70_000}))
    output, warnings = run(cuimg, file, "jpg")
    assert "exif" not in opened(output).info
    assert "EXIF" in warnings


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def data_set(number, value):
    return struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value


def png_with(*chunks):
    return make_png(np.asarray(PICTURE), extra=chunks)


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


def test_iptc_within_exif_moves_out(cuimg):
    file = saved(PICTURE, "JPEG", exif=exif({0x83BB: data_set(116, b"Studio")}))
    assert IptcImagePlugin.getiptcinfo(opened(quietly(cuimg, file, "jpg"))) == {(2, 116): b"Studio"}
    both = jpeg_with(
        (0xE1, exif({0x83BB: data_set(116, b"Studio")})),
        (0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Agency"))),
    )
    assert "IPTC within the EXIF" in run(cuimg, both, "jpg")[1]


def test_paths_stay_while_the_frame_does(cuimg):
    path = resource(0x7D0, bytes(range(26)))
    file = jpeg_with((0xED, PHOTOSHOP + path))
    assert segments_of(quietly(cuimg, file, "jpg", steps="resize=50%"), PHOTOSHOP) == [path]
    for steps in ["crop=8x8+0+0", "flip=h", "rotate=180"]:
        output, warnings = run(cuimg, file, "jpg", steps=steps)
        assert (segments_of(output, PHOTOSHOP), "paths" in warnings) == ([], True)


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


@SOURCES
def test_strip_gps_removes_the_position_alone(cuimg, source):
    tags = {MAKE: "Maker", GPS: {2: (48.0, 51.0, 12345.0), 18: "a secret place"}}
    file = saved(PICTURE, KINDS[source], exif=exif(tags))
    output = quietly(cuimg, file, source, "--strip=gps")
    assert dict(opened(output).getexif()) == {MAKE: "Maker"}
    for secret in [b"secret", struct.pack("<I", 12345)]:
        assert (secret in file, secret in output) == (True, False)
    assert (described(cuimg, file)["gps"], described(cuimg, output)["gps"]) == (True, False)


def test_strip_gps_covers_copies_in_png_text(cuimg):
    file = png_with((b"tEXt", b"exif:GPSLatitude\x0048/1"), (b"tEXt", b"exif:Make\0Maker"))
    assert opened(quietly(cuimg, file, "png", "--strip=gps")).text == {"exif:Make": "Maker"}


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


def directory(*entries):
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + bytes(4)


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


def with_late_comment(progressive):
    file = saved(PICTURE, "JPEG", progressive=progressive)
    place = file.rindex(b"\xff\xda" if progressive else b"\xff\xd9")
    return file[:place] + b"\xff\xfe\0\6late" + file[place:]


@pytest.mark.parametrize("progressive", [False, True])
def test_metadata_after_a_scan_is_a_warning(cuimg, progressive):
    assert "follows the JPEG's first scan" in run(cuimg, with_late_comment(progressive), "jpg")[1]


@pytest.mark.parametrize(("kind", "warns"), [(0x010002, False), (0x020002, True), (0, True)])
def test_further_pictures_are_a_warning_unless_previews(cuimg, kind, warns):
    pictures = struct.pack("<I12xI12x", 0x030000, kind)
    mpf = b"MPF\0II*\0\x08\0\0\0" + directory((0xB002, 7, len(pictures), 26)) + pictures
    assert ("further picture" in run(cuimg, jpeg_with((0xE2, mpf)), "jpg")[1]) == warns


def test_content_credentials_are_a_warning(cuimg):
    file = jpeg_with((0xEB, b"JP\0\1\0\0\0\1\0\0\0\x26jumb\0\0\0\x1ejumdc2pa"))
    assert "C2PA" in run(cuimg, file, "jpg")[1]
    quietly(cuimg, file, "jpg", "--strip")
