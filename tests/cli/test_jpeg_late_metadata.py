"""Metadata between a JPEG's scans, or after them."""

import struct

import numpy as np
import pytest
from files import saved
from marked import exif, opened, quietly, run, segments_of
from PIL import Image, IptcImagePlugin
from test_metadata import MAKE, ORIENTATION, PHOTOSHOP, data_set, resource
from test_xmp import MAIN

COMMENT = (0xFE, b"late")
PICTURE = Image.fromarray(np.random.default_rng(1).integers(0, 256, (40, 56, 3), np.uint8))


def with_late(file, *segments):
    """Puts (marker, data) pairs before the last of several scans, or else after the only one."""
    place = file.rindex(b"\xff\xda" if file.count(b"\xff\xda") > 1 else b"\xff\xd9")
    parts = [struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments]
    return file[:place] + b"".join(parts) + file[place:]


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("coding", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_it_is_carried_and_turns_nothing(cuimg, request, coding, device):
    if device == "cuda":
        request.getfixturevalue("needs_gpu")
    plain = saved(PICTURE, "JPEG", comment="early", **coding)
    file = with_late(
        plain,
        (0xE1, exif({MAKE: "Maker", ORIENTATION: 6})),
        (0xE1, MAIN + b'<x dc:rights="Ann Other"/>'),
        (0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Studio"))),
        COMMENT,
    )
    output = quietly(cuimg, file, "jpg", "--device", device)
    made = opened(output)
    assert np.array_equal(made, opened(quietly(cuimg, plain, "jpg")))
    assert dict(made.getexif()) == {MAKE: "Maker", ORIENTATION: 1}
    assert segments_of(output, MAIN) == [b'<x dc:rights="Ann Other"/>']
    assert IptcImagePlugin.getiptcinfo(made)[2, 116] == b"Studio"
    assert [data for name, data in made.applist if name == "COM"] == [b"early", b"late"]


@pytest.mark.parametrize(
    "late", [(0xE1, exif({MAKE: "Second"})), (0xE2, b"ICC_PROFILE\0\1\1Second")]
)
def test_a_profile_or_a_second_of_a_kind_is_a_warning(cuimg, late):
    file = with_late(saved(PICTURE, "JPEG", exif=exif({MAKE: "First"})), late)
    output, warnings = run(cuimg, file, "jpg")
    assert b"First" in output and b"Second" not in output
    assert "follows the JPEG's first scan" in warnings


def test_that_of_a_picture_after_the_end_is_not_taken(cuimg):
    file = saved(PICTURE, "JPEG")
    assert b"late" not in quietly(cuimg, file + with_late(file, COMMENT), "jpg")
