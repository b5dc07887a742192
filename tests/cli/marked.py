"""Makes files with metadata, and takes the results apart."""

import io
import json
import struct

import numpy as np
import pytest
from files import convert, saved
from PIL import Image
from pngs import make_png

MAKE, ORIENTATION, X_RESOLUTION, Y_RESOLUTION, UNIT = 0x10F, 0x112, 0x11A, 0x11B, 0x128
EXIF, GPS, TAKEN, NOTE, WIDTH, HEIGHT = 0x8769, 0x8825, 0x9003, 0x927C, 0xA002, 0xA003
FOCAL_X, FOCAL_Y, AREA, LOCATION = 0xA20E, 0xA20F, 0x9214, 0xA214
PHOTOSHOP = b"Photoshop 3.0\0"
KINDS = {"png": "PNG", "jpg": "JPEG"}
SOURCES = pytest.mark.parametrize("source", KINDS)
TARGETS = pytest.mark.parametrize("target", KINDS)
PICTURE = Image.fromarray(np.random.default_rng(1).integers(0, 256, (8, 16, 3), np.uint8))
PREVIEW = saved(Image.new("L", (8, 8)), "JPEG") + b"the unedited picture"


def exif(tags, endian="<"):
    made = Image.Exif()
    made.endian = endian
    made.update(tags)
    return made.tobytes()


def jpeg_with(*segments):
    """PICTURE after these (marker, data) pairs."""
    plain = saved(PICTURE, "JPEG")
    parts = [struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data for marker, data in segments]
    return plain[:2] + b"".join(parts) + plain[2:]


def segments_of(file, prefix):
    """What follows the prefix in each of a JPEG's segments that has it."""
    found = Image.open(io.BytesIO(file)).applist
    return [data.removeprefix(prefix) for _, data in found if data.startswith(prefix)]


def run(cuimg, file, extension, *options, steps="copy"):
    """The output's bytes, and the warnings as one text."""
    report = cuimg.folder / "report"
    output = convert(cuimg, file, extension, "--report", report, *options, steps=steps)
    line = json.loads(report.read_text())
    report.unlink()
    return output.read_bytes(), "\n".join(line["warnings"])


def quietly(cuimg, file, extension, *options, steps="copy"):
    """The output's bytes, which must come without a warning."""
    output, warnings = run(cuimg, file, extension, *options, steps=steps)
    assert warnings == ""
    return output


def opened(file):
    return Image.open(io.BytesIO(file))


def described(cuimg, file):
    (cuimg.folder / "described").write_bytes(file)
    return json.loads(cuimg("info", "described", "--json").stdout)


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def data_set(number, value):
    return struct.pack(">BBBH", 0x1C, 2, number, len(value)) + value


def png_with(*chunks):
    return make_png(np.asarray(PICTURE), extra=chunks)


def directory(*entries):
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + bytes(4)
