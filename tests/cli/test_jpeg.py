"""JPEG, judged by Pillow."""

import io
import itertools
import struct

import numpy as np
import pytest
from files import assert_same, convert, convert_all, convert_with_warnings, decode, refusal, saved
from pictures import noise
from PIL import Image, ImageCms


def picture(rng, width, height, mode="RGB"):
    coarse = Image.frombytes(mode, (9, 7), noise(rng, 9, 7, len(mode)).tobytes())
    return coarse.resize((width, height), Image.Resampling.BICUBIC)


def pillow_pixels(file):
    image = Image.open(io.BytesIO(file))
    return np.asarray(image if image.mode == "L" else image.convert("RGB"))


def test_pixels_equal_pillows(cuimg, rng):
    files = [
        saved(picture(rng, *size, mode), "JPEG", subsampling=subsampling, progressive=progressive)
        for size, mode, subsampling, progressive in itertools.product(
            [(1, 1), (17, 33), (96, 50)], ["L", "RGB", "CMYK"], [0, 1, 2], [False, True]
        )
    ]
    files.append(files[-1] + b"bytes after the end")
    for index, actual in enumerate(convert_all(cuimg, files)):
        assert_same(actual, pillow_pixels(files[index]), index)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_image_of_many_bands(cuimg, rng, threads):
    file = saved(picture(rng, 1001, 999), "JPEG")
    assert_same(decode(cuimg, file, "--threads", threads), pillow_pixels(file))
    assert "truncated" in refusal(cuimg, file[:-500], "--threads", threads, steps="crop=1x1+0+0")


END = b"\xff\xd9"
CODINGS = pytest.mark.parametrize(
    "coding",
    [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_blocks": 2}],
    ids=["baseline", "optimised", "progressive", "restarts"],
)


def insert(file, at, extra):
    return file[:at] + extra + file[at:]


@CODINGS
def test_every_cut_before_the_end_marker_is_an_error(cuimg, rng, coding):
    file = saved(picture(rng, 24, 24), "JPEG", exif=b"Exif\0\0none", **coding)
    results = convert_all(cuimg, [file[:size] for size in range(len(file) - len(END))])
    assert [size for size, result in enumerate(results) if not isinstance(result, str)] == []


@CODINGS
def test_cut_scan_is_an_error_however_it_is_filled_up(cuimg, rng, coding):
    file = saved(picture(rng, 48, 48), "JPEG", **coding)
    cuts = [file[: -len(END) - count] for count in range(1, 40)]
    # A cut and one zero are a flawless file of another picture, if its last code ends that byte.
    probes = convert_all(cuimg, [cut + last + END for cut in cuts for last in (b"\0", b"\1")])
    refused = [isinstance(result, str) for result in probes]
    cuts = [cut for i, cut in enumerate(cuts) if refused[2 * i] or not refused[2 * i + 1]]
    assert len(cuts) > 33
    ends = [END, bytes(999), bytes(999) + END, b"\xff" * 99]
    filled = [cut + end for cut in cuts for end in ends]
    # A download that stopped, in a file that had its full size from the start.
    results = convert_all(cuimg, filled + [cut.ljust(len(file), b"\0") for cut in cuts])
    assert [index for index, result in enumerate(results) if not isinstance(result, str)] == []


@CODINGS
def test_odd_files_are_read_with_a_warning(cuimg, rng, coding):
    cases = []
    for mode, gray in itertools.product(["L", "RGB"], range(8)):
        image = picture(rng, 40, 33, "L" if gray else mode).convert(mode)
        file = saved(image, "JPEG", **coding)
        body = file[: -len(END)]
        odd = [
            (body, "no EOI"),
            (body + bytes(64), "no EOI"),
            (body + bytes(64) + END, "padding"),
            (body + bytes(20) + b"\xff" * 5 + END + b"more", "padding"),
            (body + b"\xff" * 64 + END, "padding"),
            (body + b"\xff" * 64, "no EOI"),
            *((body + bytes(count) + END, "") for count in range(1, 10)),
            (insert(file, file.index(b"\xff\xdb"), b"junk"), "4 stray bytes"),
            (insert(file, file.rindex(b"\xff\xda"), b"\1\2\3"), "3 stray bytes"),
        ]
        if "restart_marker_blocks" in coding:
            odd.append((insert(file, file.rindex(b"\xff\xd1"), bytes(16)), "padding"))
        if "progressive" in coding:
            odd.append((insert(file, file.rindex(b"\xff\xc4"), bytes(16)), "padding"))
        cases += [(changed, cause, pillow_pixels(file)) for changed, cause in odd]
    results = convert_with_warnings(cuimg, [case[0] for case in cases])
    for index, ((actual, warnings), (_, cause, pixels)) in enumerate(
        zip(results, cases, strict=True)
    ):
        assert_same(actual, pixels, index)
        assert cause in warnings, index


def test_other_bytes_left_over_in_a_scan_are_an_error(cuimg, rng):
    body = saved(picture(rng, 64, 64), "JPEG")[: -len(END)]
    for extra in (b"x" * 20, b"x" * 20 + bytes(99), bytes(99) + b"x", b"\xff\0" * 20):
        assert "extraneous" in refusal(cuimg, body + extra + END)
    assert "premature end" in refusal(cuimg, body[:-200] + END)


@CODINGS
def test_no_flipped_bit_that_libjpeg_notices_gives_wrong_pixels(cuimg, rng, coding):
    """libjpeg's complaints that are not errors become warnings, so a warning needs right pixels."""
    file = saved(picture(rng, 48, 40), "JPEG", **coding)
    markers = [at for at in range(len(file)) if file[at] == 0xFF and file[at + 1]]
    places = [*rng.integers(file.index(b"\xff\xda"), len(file), 300), *markers]
    flips = [
        file[:at] + bytes([file[at] ^ 1 << int(rng.integers(8))]) + file[at + 1 :] for at in places
    ]
    results = convert_with_warnings(cuimg, flips)
    assert sum(isinstance(result, str) for result, _ in results) > 30
    for at, (result, warnings) in zip(places, results, strict=True):
        if warnings and not isinstance(result, str):
            assert_same(result, pillow_pixels(file), (at, warnings))


def test_progressive_file_that_lacks_scans(cuimg, rng):
    file = saved(picture(rng, 40, 33), "JPEG", progressive=True)
    early = file[: file.rindex(b"\xff\xc4")] + END
    [(actual, warnings), (_, none)] = convert_with_warnings(cuimg, [early, file])
    assert "lacks scans" in warnings
    assert not none
    assert np.abs(actual.astype(int) - pillow_pixels(file)).max() < 16


def test_kinds_that_are_not_read_are_named(cuimg, rng):
    file = saved(picture(rng, 8, 8), "JPEG")
    frame = b"\xff\xc0\0\x11\x08"
    assert "lossless" in refusal(cuimg, file.replace(frame, b"\xff\xc3\0\x11\x08"))
    assert "12 bits" in refusal(cuimg, file.replace(frame, b"\xff\xc1\0\x11\x0c"))


def ink_profile():
    """A printer's profile: a table of Lab on a grid of 9 amounts of each ink."""
    inks = np.array(list(itertools.product(np.linspace(0, 1, 9), repeat=4)))
    effects = [[-40, -20, -20], [-50, 30, -10], [-15, -10, 30], [-90, 0, 0]]
    table = (np.array([245, 128, 128]) + inks @ effects).astype(np.uint8).tobytes()
    ramp, identity = bytes(range(256)), struct.pack(">9i", *np.eye(3, dtype=int).ravel() << 16)
    tag = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 9, 0]) + identity + ramp * 4 + table + ramp * 3
    head = struct.pack(">I4xI12s12x4s", 144 + len(tag), 0x02100000, b"prtrCMYKLab ", b"acsp")
    return head.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(tag)) + tag


def test_cmyk_becomes_srgb_through_its_profile(cuimg, rng):
    file = saved(picture(rng, 700, 500, "CMYK"), "JPEG", icc_profile=ink_profile())
    expected = ImageCms.profileToProfile(
        Image.open(io.BytesIO(file)),
        io.BytesIO(ink_profile()),
        ImageCms.createProfile("sRGB"),
        outputMode="RGB",
    )
    [(actual, warnings)] = convert_with_warnings(cuimg, [file], "--threads", "1")
    assert not warnings
    assert np.abs(actual.astype(int) - expected).max() <= 2
    assert np.abs(actual.astype(int) - pillow_pixels(file)).mean() > 10
    result = Image.open(convert(cuimg, file, "png", "--threads", "3"))
    assert "icc_profile" not in result.info
    assert_same(np.asarray(result), actual)


def test_converted_cmyk_no_longer_names_its_profile(cuimg, rng):
    xmp = b'<x photoshop:ICCProfile="SWOP" dc:rights="Mine"/>'
    file = saved(picture(rng, 9, 9, "CMYK"), "JPEG", icc_profile=ink_profile(), xmp=xmp)
    assert Image.open(convert(cuimg, file, "jpg")).info["xmp"] == b'<x dc:rights="Mine"/>'


def test_the_header_of_cmyk_plans_as_its_pixels_do(cuimg, rng):
    picture(rng, 9, 9, "CMYK").save(cuimg.folder / "a.jpg", icc_profile=ink_profile())
    assert cuimg("srgb", "a.jpg", "b.png", "--dry-run").stdout == b"a.jpg -> b.png\n"
    assert b"ICC profile" in cuimg("info", "a.jpg").stdout


def test_cmyk_with_a_damaged_profile_is_converted_without_it(cuimg, rng):
    file = saved(
        picture(rng, 9, 9, "CMYK"), "JPEG", icc_profile=ink_profile().replace(b"mft1", b"????")
    )
    [(actual, warnings)] = convert_with_warnings(cuimg, [file])
    assert "profile" in warnings
    assert_same(actual, pillow_pixels(file))


@pytest.mark.parametrize(("progressive", "frame"), [(False, b"\xff\xc0"), (True, b"\xff\xc2")])
def test_promise_beyond_the_file(cuimg, rng, progressive, frame):
    file = bytearray(saved(picture(rng, 8, 8), "JPEG", progressive=progressive))
    struct.pack_into(">HH", file, file.index(frame) + 5, 60_000, 60_000)
    assert "the header promises 60000x60000" in refusal(cuimg, file)


def test_endless_scans_are_refused(cuimg):
    file = saved(Image.new("L", (8, 8)), "JPEG", progressive=True)
    # Without its point transform, the first scan is one that may be repeated.
    start = file.index(b"\xff\xda")
    scan = file[start : file.index(b"\xff\xc4", start)]
    scan = scan[:9] + b"\0" + scan[10:]
    assert "500 scans" in refusal(cuimg, file[:start] + scan * 600 + b"\xff\xd9")


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(("quality", "subsampling"), [(None, 2), (10, 2), (95, 0)])
def test_writes_the_pixels_that_pillow_would(cuimg, rng, mode, quality, subsampling):
    image = Image.fromarray(noise(rng, 403, 301, len(mode)))
    options = ["--quality", str(quality)] if quality else []
    ours = convert(cuimg, saved(image, "PPM"), "JPEG", *options).read_bytes()
    theirs = saved(image, "JPEG", quality=quality or 92, subsampling=subsampling)
    assert_same(pillow_pixels(ours), pillow_pixels(theirs))
