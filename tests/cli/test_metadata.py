"""What travels with the pixels, and what must not."""

import io
import struct
import zlib

import numpy as np
import pytest
from files import assert_same, convert, refusal, saved
from pictures import noise
from PIL import Image, ImageOps
from pngs import assemble, chunks_of, make_png

KINDS = {"png": "PNG", "jpg": "JPEG"}
SOURCES = pytest.mark.parametrize("source", KINDS)
TARGETS = pytest.mark.parametrize("target", KINDS)
MAKE, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, UNIT = 0x10F, 0x112, 0x11A, 0x11B, 0x128
EXIF, GPS, TAKEN, NOTE, WIDTH, HEIGHT = 0x8769, 0x8825, 0x9003, 0x927C, 0xA002, 0xA003
PREVIEW = saved(Image.new("L", (8, 8)), "JPEG") + b"the unedited picture"


@pytest.fixture
def image(rng):
    return Image.fromarray(noise(rng, 16, 8, 3))


def profile(model=b"RGB ", size=500):
    body = np.random.default_rng(1).bytes(size - 40)
    return (
        struct.pack(">I", size) + bytes(8) + b"mntr" + model + b"XYZ " + bytes(12) + b"acsp" + body
    )


def exif(tags, endian="<"):
    made = Image.Exif()
    made.endian = endian
    made.update(tags)
    return made.tobytes()


def segment(marker, data):
    return bytes([0xFF, marker]) + struct.pack(">H", len(data) + 2) + data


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
    assert not {"icc_profile", "dpi", "exif"} & set(stripped.info)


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
        ("CMYK", b"CMYK", "copy", "jpg", False),
    ],
)
def test_profile_stays_only_where_it_fits(cuimg, image, mode, model, steps, target, kept):
    file = saved(
        image.convert(mode), "JPEG" if mode == "CMYK" else "PNG", icc_profile=profile(model)
    )
    run = cuimg(steps, "-", "-", "--format", target, input=file)
    assert ("icc_profile" in Image.open(io.BytesIO(run.stdout)).info) == kept
    assert (b"profile" in run.stderr) != kept
    assert cuimg(steps, "-", "-", "--format", target, "--strip", input=file).stderr == b""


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
def test_no_preview_survives_from_a_jpeg(cuimg, image, target):
    plain = saved(image, "JPEG")
    segments = [
        segment(0xE0, b"JFXX\0\x10" + PREVIEW),
        segment(0xE1, exif_with_previews()),
        segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + PREVIEW),
        segment(0xE2, b"MPF\0" + PREVIEW),
        segment(0xED, b"Photoshop 3.0\0" + PREVIEW),
    ]
    output = convert(cuimg, plain[:2] + b"".join(segments) + plain[2:] + PREVIEW, target)
    assert b"unedited" not in output.read_bytes()
    assert dict(Image.open(output).getexif()) == {MAKE: "Abc"}
    assert len(Image.open(output).info["exif"]) < 50


def test_no_preview_survives_in_png_text(cuimg):
    xmp = b"XML:com.adobe.xmp\0"
    extra = [
        (b"iTXt", xmp + b"\0\0\0\0<xmpGImg:image>/9j/4AAQ</xmpGImg:image>"),
        (b"iTXt", xmp + b"\1\0\0\0" + zlib.compress(b"<xmp:Thumbnails/>")),
        (b"tEXt", b"Raw profile type 8bim\0\n8bim\n9\n" + PREVIEW.hex().encode()),
    ]
    output = convert(cuimg, make_png(np.zeros((1, 1), np.uint8), extra=extra), "png")
    assert [kind for kind, _ in chunks_of(output.read_bytes())] == [b"IHDR", b"IDAT", b"IEND"]


def test_png_colour_and_text_chunks_carry_over_unchanged(cuimg, rng):
    kept = [
        (b"sRGB", b"\0"),
        (b"gAMA", struct.pack(">I", 45455)),
        (b"cHRM", bytes(range(32))),
        (b"cICP", b"\x09\x10\0\1"),
        (b"pHYs", struct.pack(">IIB", 4, 1, 0)),
        (b"tEXt", b"Title\0caf\xe9"),
        (b"zTXt", b"Comment\0\0" + zlib.compress(b"words")),
        (b"iTXt", b"Author\0\0\0de\0Autor\0\xc3\xa4"),
    ]
    stale = [(b"tIME", bytes(7)), (b"sBIT", b"\5\5\5"), (b"gAMA", bytes(4))]
    *start, end = chunks_of(make_png(noise(rng, 4, 4, 3), extra=kept[:-1] + stale))
    file = assemble([*start, kept[-1], end])
    assert chunks_of(convert(cuimg, file, "png", steps="smooth").read_bytes())[1:-2] == kept
    assert chunks_of(convert(cuimg, file, "png", "--strip").read_bytes())[1:-2] == []


def test_exif_too_large_for_jpeg_is_not_lost_in_silence(cuimg, image):
    file = saved(image, "PNG", exif=exif({MAKE: "x" * 70_000}))
    assert "--strip" in refusal(cuimg, file, extension="jpg")


def test_profile_with_a_piece_missing_is_damage(cuimg, image):
    file = saved(image, "JPEG", icc_profile=profile()).replace(b"PROFILE\0\1\1", b"PROFILE\0\1\2")
    assert "piece 2 of the ICC profile" in refusal(cuimg, file)
