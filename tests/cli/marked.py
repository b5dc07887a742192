"""Makes files with metadata, and takes the results apart."""

import io
import json
import struct

import numpy as np
import pytest
from files import convert, saved
from PIL import Image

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
