"""A want of memory is never taken for damaged metadata, or for a profile that is not sRGB."""

import pytest
from emulation import needs_emulator
from marked import exif, jpeg_with
from test_colour import DISPLAY_P3, SRGB, iccp, tagged
from test_faults import assert_every_fault_is_handled
from test_metadata import PHOTOSHOP, data_set, resource
from test_xmp import extended, packet

pytestmark = needs_emulator

JPEG = jpeg_with(
    (0xE1, exif({0x10F: "Maker"})),
    *extended(packet("<dc:long>" + "x" * 70_000 + "</dc:long>")),
    (0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Studio"))),
    (0xFE, b"words"),
)


@pytest.mark.parametrize(
    "file", [JPEG, tagged(DISPLAY_P3, iccp(SRGB.tobytes()))], ids=["text", "colour"]
)
def test_each_allocation_fails(cuimg, file):
    (cuimg.folder / "in").mkdir()
    (cuimg.folder / "in" / "a.png").write_bytes(file)
    options = ["--format", "jpg", "--device", "cpu", "--threads", "1"]
    assert_every_fault_is_handled(cuimg, "memory", "copy", *options)
