"""The options for writing JPEG, judged by Pillow."""

import io
import struct

import numpy as np
import pytest
from files import convert, saved
from pictures import noise
from PIL import Image

FULL, HALF_ACROSS, HALF = 0, 1, 2  # Pillow's numbers for 4:4:4, 4:2:2 and 4:2:0
KEEP = ("--quality", "keep")


@pytest.fixture
def photo(rng):
    coarse = Image.fromarray(noise(rng, 19, 14, 3))
    return coarse.resize((75, 52), Image.Resampling.BICUBIC)


def opened(file):
    return Image.open(io.BytesIO(file))


def written(cuimg, file, *options, steps="copy"):
    return convert(cuimg, file, "jpg", *options, steps=steps).read_bytes()


def sampling(file):
    return [(across, down) for _, across, down, _ in opened(file).layer]


def tables(file):
    """Each component's quantisers, row by row."""
    image = opened(file)
    return [list(image.quantization[slot]) for *_, slot in image.layer]


def random_tables(rng, count):
    return rng.integers(1, 60, (count, 64)).tolist()


def flat_jpeg(factors, quantiser=1):
    """A mid-gray 8x8 picture with any sampling factors, in a scan for each component."""

    def segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    components = [bytes([1 + i, 16 * across + down, 0]) for i, (across, down) in enumerate(factors)]
    only_symbol_zero = b"\1" + bytes(16)
    scans = [segment(0xDA, bytes([1, 1 + i, 0, 0, 63, 0])) + b"\x3f" for i in range(len(factors))]
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xDB, b"\x10" + struct.pack(">H", quantiser) * 64),
            segment(0xC1, struct.pack(">BHHB", 8, 8, 8, len(factors)) + b"".join(components)),
            segment(0xC4, b"\x00" + only_symbol_zero + b"\x10" + only_symbol_zero),
            *scans,
            b"\xff\xd9",
        ]
    )


@pytest.mark.parametrize(
    ("options", "pillow"),
    [
        ("", {"quality": 92, "subsampling": HALF}),
        ("--quality 95", {"quality": 95, "subsampling": FULL}),
        ("--quality 98 --subsampling 420", {"quality": 98, "subsampling": HALF}),
        ("--quality 40 --subsampling 444", {"quality": 40, "subsampling": FULL}),
        ("--progressive", {"quality": 92, "subsampling": HALF, "progressive": True}),
        (
            "--progressive --subsampling 444",
            {"quality": 92, "subsampling": FULL, "progressive": True},
        ),
    ],
)
def test_files_equal_pillows(cuimg, photo, options, pillow):
    assert written(cuimg, saved(photo, "PNG"), *options.split()) == saved(photo, "JPEG", **pillow)
    gray = photo.convert("L")
    expected = saved(gray, "JPEG", **{**pillow, "subsampling": FULL})
    assert written(cuimg, saved(gray, "PNG"), *options.split()) == expected


@pytest.mark.parametrize("subsampling", [FULL, HALF_ACROSS, HALF])
@pytest.mark.parametrize("table_count", [1, 2, 3])
def test_keep_equals_pillows(cuimg, rng, photo, subsampling, table_count):
    file = saved(photo, "JPEG", qtables=random_tables(rng, table_count), subsampling=subsampling)
    assert written(cuimg, file, *KEEP) == saved(opened(file), "JPEG", quality="keep")


def test_keep_goes_with_the_other_options(cuimg, photo):
    file = saved(photo, "JPEG", quality=37, subsampling=HALF_ACROSS)
    result = written(cuimg, file, *KEEP, "--subsampling", "444", "--progressive", "--strip")
    assert result == saved(opened(file), "JPEG", quality=37, subsampling=FULL, progressive=True)


def test_keep_between_gray_and_colour(cuimg, photo):
    colour = saved(photo, "JPEG", quality=61)
    gray = written(cuimg, colour, *KEEP, steps="gray")
    assert (tables(gray), sampling(gray)) == (tables(colour)[:1], [(1, 1)])
    again = written(cuimg, gray, *KEEP, steps="rgb")
    assert (tables(again), sampling(again)) == (tables(gray) * 3, [(1, 1)] * 3)


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "PNG"), ("CMYK", "JPEG")])
def test_keep_without_tables_to_keep_is_the_default(cuimg, photo, mode, kind):
    file = saved(photo.convert(mode), kind)
    assert written(cuimg, file, *KEEP) == written(cuimg, file)
    assert b"no quality to keep" in cuimg("copy", "input", "kept.jpg", *KEEP).stderr


@pytest.mark.parametrize(
    ("factors", "luma"),
    [
        ([(2, 2), (1, 2), (1, 2)], (2, 1)),
        ([(1, 2), (1, 1), (1, 1)], (1, 2)),
        ([(4, 1), (1, 1), (1, 1)], (4, 1)),
        ([(2, 2), (2, 2), (2, 2)], (1, 1)),
        ([(2, 2), (2, 1), (1, 1)], (1, 2)),
        ([(1, 1), (2, 2), (2, 2)], (1, 1)),
        ([(4, 4), (1, 1), (1, 1)], (1, 1)),
    ],
)
def test_keep_never_coarsens_an_unusual_sampling(cuimg, factors, luma):
    assert sampling(written(cuimg, flat_jpeg(factors), *KEEP)) == [luma, (1, 1), (1, 1)]


@pytest.mark.parametrize(("quantiser", "kept"), [(0, 1), (700, 700), (8192, 4095)])
def test_keep_with_quantisers_past_a_byte(cuimg, quantiser, kept):
    result = written(cuimg, flat_jpeg([(1, 1)], quantiser), *KEEP)
    assert tables(result) == [[kept] * 64]
    assert opened(result).getextrema() == (128, 128)


@pytest.mark.parametrize(
    ("orientation", "steps", "options"), [(6, "copy", []), (1, "rotate=90", ["--strip"])]
)
def test_kept_coding_turns_with_the_picture(cuimg, rng, photo, orientation, steps, options):
    exif = Image.Exif()
    exif[0x112] = orientation
    file = saved(photo, "JPEG", qtables=random_tables(rng, 2), subsampling=HALF_ACROSS, exif=exif)
    result = written(cuimg, file, *KEEP, *options, steps=steps)
    assert sampling(result) == [(1, 2), (1, 1), (1, 1)]
    assert tables(result) == [np.reshape(t, (8, 8)).T.ravel().tolist() for t in tables(file)]
