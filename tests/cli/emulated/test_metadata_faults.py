"""A want of memory is never taken for damaged metadata."""

from emulation import needs_emulator
from marked import PHOTOSHOP, data_set, exif, jpeg_with, resource
from test_faults import assert_every_fault_is_handled
from test_xmp import MAIN

pytestmark = needs_emulator


def test_each_allocation_fails(cuimg):
    file = jpeg_with(
        (0xE1, exif({0x10F: "Maker"})),
        (0xE1, MAIN + b'<x tiff:Orientation="3"/>'),
        (0xED, PHOTOSHOP + resource(0x404, data_set(116, b"Studio"))),
        (0xFE, b"words"),
    )
    (cuimg.folder / "in").mkdir()
    (cuimg.folder / "in" / "a.jpg").write_bytes(file)
    options = ["--format", "png", "--device", "cpu", "--threads", "1"]
    assert_every_fault_is_handled(cuimg, "memory", "copy", *options)
