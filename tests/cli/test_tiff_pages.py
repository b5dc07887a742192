"""A TIFF's pages, and files that are larger than memory."""

import io
import shutil
import struct

import numpy as np
import pytest
import pyvips
import tifffile
import tiffs
from files import assert_same, convert, convert_with_warnings, decode, refusal
from PIL import Image
from test_large_files import capped  # noqa: F401
from tiffs import DEFLATE, SUBFILE, assemble, make_tiff, page, random_pixels
from trees import snapshot

ARTIST = 315
DOT = np.ones((1, 1), np.uint8)
THUMBNAIL = page(DOT, {SUBFILE: 1})


def test_tiff_to_tiff_keeps_every_page_and_no_thumbnail(cuimg, rng):
    pages = [random_pixels(rng, (9, 7, 3)), random_pixels(rng, (4, 5), "u2"), DOT]
    named = [page(pixels, {285: b"page %d" % i}) for i, pixels in enumerate(pages)]
    file = assemble(THUMBNAIL, named[0], THUMBNAIL, *named[1:], THUMBNAIL)
    with tifffile.TiffFile(convert(cuimg, file, "tif", steps="flip=v")) as result:
        for i, (actual, expected) in enumerate(zip(result.pages, pages, strict=True)):
            assert_same(actual.asarray(), expected[::-1])
            assert actual.tags["PageName"].value == f"page {i}"
    assert "several images" in refusal(cuimg, file)
    assert_same(decode(cuimg, file, "--first-frame"), pages[0])
    assert Image.open(convert(cuimg, file, "tif", "--first-frame")).n_frames == 1
    cuimg("copy", "input", "split/", "--pages", "--format", "npy")
    for i, expected in enumerate(pages):
        assert_same(np.load(cuimg.folder / "split" / f"input_p{i + 1:04}.npy"), expected)


def test_what_is_no_page(cuimg):
    tiled = page(DOT, {tiffs.DESCRIPTION: b"Aperio Image Library"}, tile=(16, 16))
    files = [assemble(THUMBNAIL), assemble(tiled, page(DOT))]
    files.append(assemble(page(DOT), page(DOT, {SUBFILE: 4}, bits=1)))
    results = convert_with_warnings(cuimg, files)
    for pixels, _ in results:
        assert_same(pixels, DOT)
    assert "mask is left out" in results[2][1]


def test_pages_that_are_all_marked_as_reduced(cuimg, rng):
    stack = random_pixels(rng, (3, 4, 5))
    file = assemble(*(page(pixels, {SUBFILE: 1}) for pixels in stack), THUMBNAIL)
    assert_same(tifffile.imread(convert(cuimg, file, "tif")), stack)
    assert "several images" in refusal(cuimg, file)


def test_an_image_in_a_sub_ifd_is_refused_unless_it_is_a_level(cuimg, rng):
    pixels = random_pixels(rng, (8, 8))

    def with_children(*children):
        file = io.BytesIO()
        with tifffile.TiffWriter(file) as writer:
            writer.write(pixels, subifds=len(children), metadata=None)
            for child in children:
                writer.write(child, metadata=None)
        return file.getvalue()

    assert_same(decode(cuimg, with_children(pixels[:4, :4], pixels[:2, :2])), pixels)
    file = with_children(pixels, pixels)
    assert "SubIFDs" in refusal(cuimg, file, extension="tif")
    assert_same(decode(cuimg, file, "--first-frame"), pixels)


def looped(*pages):
    return assemble(*pages, last=struct.unpack_from("<I", assemble(*pages), 4)[0])


@pytest.mark.parametrize(
    ("cause", "file"),
    [
        ("loop", looped(page(DOT), page(DOT), page(DOT))),
        ("loop", looped(page(DOT), THUMBNAIL)),
        ("truncated", assemble(page(DOT), page(DOT))[:-20]),
        ("one directory", make_tiff(DOT, {33629: (tiffs.RATIONAL, [1, 1, 1, 1])})),
        ("one directory", make_tiff(DOT, {tiffs.DESCRIPTION: b"ImageJ=1.54\nimages=9\n"})),
    ],
    ids=range(5),
)
def test_no_page_is_lost_in_silence(cuimg, cause, file):
    (cuimg.folder / "a.tif").write_bytes(file)
    split = cuimg.error("copy", "a.tif", "split/", "--pages", status=3)
    for message in (refusal(cuimg, file, extension="tif"), split):
        assert cause in message
        assert "--first-frame, without --pages," in message
    assert_same(decode(cuimg, file, "--first-frame"), DOT)


def test_a_bad_page_fails_the_file(cuimg):
    file = assemble(page(DOT), page(DOT.astype(np.int8)))
    assert "page 2" in refusal(cuimg, file, extension="tif")


@pytest.mark.parametrize("compression", ["none", "deflate", "packbits"])
def test_a_strip_that_is_read_in_parts(cuimg, compression):
    rows = (np.arange(8200) % 251).astype(np.uint8)
    picture = pyvips.Image.new_from_array(rows[:, None]).zoom(
        99 if compression == "none" else 8200, 1
    )
    file = picture.tiffsave_buffer(compression=compression, level=1, tile_height=8208)
    assert Image.open(io.BytesIO(file)).tag_v2[tiffs.STRIP_ROWS] >= 8200
    assert_same(np.load(convert(cuimg, file, "npy", steps="crop=1x8200+9+0"))[:, 0], rows)


def test_a_file_larger_than_memory_goes_through_in_bands(cuimg, capped):  # noqa: F811
    """All strips share their place, since reading that much of a hole takes long."""
    side, size = 36_000, 2 << 30
    lists = {tiffs.OFFSETS: [size - side] * side, tiffs.SIZES: [side] * side}
    head = make_tiff(DOT, {tiffs.WIDTH: side, tiffs.HEIGHT: side} | lists)
    capped(head, size, "copy", "in", "out.tif", "--threads", "2", status=0)
    with tifffile.TiffFile(cuimg.folder / "out.tif") as result:
        assert result.pages[0].shape == (side, side)
    assert "truncated" in capped(head, size - 1, "copy", "in", "cut.tif")


def test_a_tile_larger_than_memory_is_refused(cuimg, capped):  # noqa: F811
    sides = [tiffs.WIDTH, tiffs.HEIGHT, tiffs.TILE_WIDTH, tiffs.TILE_HEIGHT]
    file = make_tiff(DOT, dict.fromkeys(sides, 48_000), tile=(16, 16), compression=DEFLATE)
    assert "decoding it" in capped(file, len(file), "copy", "in", "out.tif")


def stack_of(rng, count):
    """Small pages, with a large one among them. One gives a warning, and some have a tag."""
    return [
        page(
            random_pixels(rng, (1500, 1500) if i == 9 else (20 + i, 30), "f8" if i == 6 else "u1"),
            {ARTIST: b"Ann Other"} if i % 3 else None,
            rows=None if i == 9 else 7,
        )
        for i in range(count)
    ]


@pytest.mark.parametrize("output", ["out/a.tif", "out/ --pages", "out/a.tar --pages"])
@pytest.mark.parametrize("damaged", [False, True])
def test_threads_change_nothing_about_a_stack(cuimg, rng, output, damaged):
    pages = stack_of(rng, 24)
    if damaged:
        pages[17] = (page(DOT, compression=DEFLATE)[0], [b"not Deflate at all"])
    (cuimg.folder / "a.tif").write_bytes(assemble(*pages))
    runs = []
    for threads in ("1", "5"):
        shutil.rmtree(cuimg.folder / "out", ignore_errors=True)
        (cuimg.folder / "out").mkdir()
        words = ["flip=h", "a.tif", *output.split(), "--json", "--threads", threads]
        result = cuimg(*words, "--device", "cpu", status=3 if damaged else 0)
        runs.append((result.stdout, result.stderr, snapshot(cuimg.folder / "out")))
    assert runs[0] == runs[1]
    assert (b"page 18: " if damaged else b"float64") in runs[0][1]
