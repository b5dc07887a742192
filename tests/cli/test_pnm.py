"""Netpbm's formats, as tools write them and as people type them."""

import numpy as np
import pytest
from files import assert_same, convert, convert_all, decode, refusal, saved
from pictures import noise
from PIL import Image


def test_first_pixel_that_looks_like_header(cuimg):
    heads = [b"P5\n2 1\n255\n", b"P5 2 1 255 ", b"P5\r2 1\r255\r", b"P5\r\n2 1\r\n255\r\n"]
    heads += [b"P5\n#c\n2#d\n1\n255#e\n", b"P5 2 1 255\r\n"]
    cases = [(head, first) for head in heads for first in (9, 10, 13, 32, 35, 48)]
    results = convert_all(cuimg, [head + bytes([first, 7]) for head, first in cases])
    for actual, (head, first) in zip(results, cases, strict=True):
        assert_same(actual, np.array([[first, 7]], np.uint8), head)


@pytest.mark.parametrize("head", [b"P5\n2 1\n255\n", b"P5\r\n2 1\r\n255\r\n", b"P5\r2 1\r255\r"])
def test_bytes_after_the_image_are_ignored(cuimg, head):
    assert decode(cuimg, head + b"\n\7\r\nmore").tolist() == [[10, 7]]


@pytest.mark.parametrize(
    "first",
    [
        b"P5 2 1 255\n\1\2",
        b"P5 2 1 255\n\1\2\r\n",
        b"P2\n2 1\n255\n1 # P2 1\n2\n",
        b"P2 2 1 255 1 2",
    ],
)
def test_sequence_needs_first_frame(cuimg, first):
    assert decode(cuimg, first).tolist() == [[1, 2]]
    for second in (b"P6 1 1 255 abc", b"P1 1 1 0"):
        assert "--first-frame" in refusal(cuimg, first + second)
        assert decode(cuimg, first + second, "--first-frame").tolist() == [[1, 2]]


def test_pixels_that_spell_a_header_are_no_second_image(cuimg):
    assert decode(cuimg, b"P5 10 1 255\nP2 1 1 9 7").tobytes() == b"P2 1 1 9 7"


def test_comments_are_carried_and_stay_comments(cuimg):
    file = b"P5\n# (c) Ada\n# line 2\n2 1\n255\n#x"
    assert convert(cuimg, file, "pgm").read_bytes() == file
    assert convert(cuimg, file, "pgm", "--strip").read_bytes() == b"P5\n2 1\n255\n#x"
    assert b"Comment\0(c) Ada" in convert(cuimg, file, "png").read_bytes()
    jpeg = saved(Image.new("L", (2, 1)), "JPEG", comment=b"a\r\n9 9\n255\r")
    assert convert(cuimg, jpeg, "pgm").read_bytes() == b"P5\n# a\n# 9 9\n# 255\n2 1\n255\n\0\0"
    signed = b"P5\n# Created by GIMP version 2.10\n2 1\n255\nab"
    assert convert(cuimg, signed, "pgm").read_bytes() == b"P5\n2 1\n255\nab"


def test_plain_text_as_windows_and_spreadsheets_save_it(cuimg):
    clean = b"P2\n# note\n3 2\n255\n1 20 255\n0 10 13\n"
    files = [
        clean,
        clean.rstrip(),
        clean.replace(b"\n", b"\r\n") + b"\x1a",
        clean.replace(b"\n", b"\r"),
        clean.replace(b" ", b"\t"),
        clean.replace(b"\n0", b" # row\n\n000"),
        b"\xef\xbb\xbf" + clean,
        b"P2,,\r\n3,2,\r\n255,,\r\n1,20,255\r\n0,10,13\r\n,,\r\n",
        b"P2;;\r\n3;2;\r\n255;;\r\n1;20;255\r\n0;10;13\r\n",
    ]
    for file, actual in zip(files, convert_all(cuimg, files), strict=True):
        assert_same(actual, np.array([[1, 20, 255], [0, 10, 13]], np.uint8), file)


def test_plain_colour_and_bitmaps(cuimg):
    assert decode(cuimg, b"P3 1 1 65535 1 256 65535").tolist() == [[[1, 256, 65535]]]
    for file in (b"P1 3 2 1 0 0 0 1 1", b"P1\n3 2\n100011", b"P4 3 2\n\x9f\x60"):
        assert decode(cuimg, file).tolist() == [[0, 255, 255], [255, 0, 0]]


def test_sixteen_bits_are_big_endian(cuimg):
    file = b"P6\n1 1\n65535\n\x01\x02\x03\x04\xff\x00"
    assert decode(cuimg, file).tolist() == [[[0x0102, 0x0304, 0xFF00]]]
    assert convert(cuimg, file, "ppm").read_bytes() == file


@pytest.mark.parametrize("maxval", [1, 15, 100, 256, 1023, 4095])
def test_maxval_stays_in_pnm_and_is_full_range_elsewhere(cuimg, maxval):
    counts = np.arange(maxval + 1)
    dtype = np.dtype(np.uint8 if maxval < 256 else np.uint16)
    head = f"P5\n{maxval + 1} 1\n{maxval}\n".encode()
    file = head + counts.astype(dtype.newbyteorder(">")).tobytes()
    assert convert(cuimg, file, "pgm").read_bytes() == file
    assert cuimg("copy", "-", "-", input=file).stdout == file
    full = ((2 * counts * int(np.iinfo(dtype).max) + maxval) // (2 * maxval)).astype(dtype)[None]
    assert_same(decode(cuimg, file), full)
    assert (np.asarray(Image.open(convert(cuimg, file, "png"))) == full).all()


@pytest.mark.parametrize("width", [1, 7, 8, 9, 131])
def test_bitmap_round_trip(cuimg, rng, width):
    file = saved(Image.fromarray(noise(rng, width, 5, 1) > 127), "PPM")
    assert convert(cuimg, file, "pbm").read_bytes() == file


def test_extension_picks_the_kind(cuimg):
    gray = b"P5\n2 1\n999\n\0\1\3\2"
    assert convert(cuimg, gray, "PNM").read_bytes() == gray
    assert convert(cuimg, gray, "ppm").read_bytes() == b"P6\n2 1\n999\n" + b"\0\1" * 3 + b"\3\2" * 3
    assert convert(cuimg, b"P2 2 1 255 1 9", "ppm").read_bytes() == b"P6\n2 1\n255\n\1\1\1\t\t\t"
    cut = convert(cuimg, b"P2 2 1 255 1 9", "pnm", steps="threshold=5")
    assert cut.read_bytes() == b"P4\n2 1\n\x80"


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"P5 2 2 255\nabc", "truncated"),
        (b"P5 2 2 255", "truncated"),
        (b"P5 2 ", "ends before the height"),
        (b"P2 2 2 255 100 200 100", "ends before a sample"),
        (b"P6 60000 60000 255\nabc", "the header promises"),
        (b"P3 60000 60000 255 1 2 3", "the header promises"),
        (b"P4 60000 60000\n1", "the header promises"),
        (b"P5 99999999999999999999 1 255\n", "the width is over"),
        (b"P5 0 1 255\n", "no pixels"),
        (b"P5 1 1 0\n\0", "maxval is 0"),
        (b"P5 1 1 65536\n\0\0", "maxval is over 65535"),
        (b"P5 1 1 255x\0", "white space"),
        (b"P5 2 1 15\n\x0f\x10", "over the maxval of 15"),
        (b"P5 1 1 1023\n\x04\0", "over the maxval of 1023"),
        (b"P2\n2 1\n15\n3 16", "line 4: a sample is over 15"),
        (b"P2\r\n2 1\r\n15\r\n3 -1", "line 4: a sample must be a whole number"),
        (b"P2\n2 1\n15\n3 0.5", "line 4: a sample must be a whole number"),
        (b"P2\n2 1\n4095\n1,000 2,000", "comma"),
        (b"P1\n2 1\n0 2", "line 3"),
        ("P2 1 1 255 0".encode("utf-16"), "UTF-16"),
        (b"P1 is the first priority", "not an image"),
    ],
)
def test_refusals_name_their_cause(cuimg, file, cause):
    assert cause in refusal(cuimg, file)
