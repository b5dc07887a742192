"""A header that promises too much is refused before memory or time is spent on it."""

import io
import resource
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

SIDE = 60_000  # gigabytes, yet within the default limit on pixels


def png(interlace=0, colour_type=2, side=SIDE, depth=8, stream_size=100_000):
    def chunk(kind, data):
        return (
            struct.pack(">I4s", len(data), kind) + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", side, side, depth, colour_type, 0, 0, interlace)
    palette = chunk(b"PLTE", bytes(3)) if colour_type == 3 else b""
    pixels = chunk(b"IDAT", zlib.compress(bytes(stream_size), 1))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + palette + pixels + chunk(b"IEND", b"")


def jpeg(progressive):
    file = io.BytesIO()
    Image.new("RGB", (16, 16)).save(file, "JPEG", progressive=progressive)
    return file.getvalue().replace(
        struct.pack(">BHH", 8, 16, 16), struct.pack(">BHH", 8, SIDE, SIDE)
    )


def npy():
    file = io.BytesIO()
    header = {"descr": "<u2", "fortran_order": False, "shape": (SIDE, SIDE)}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + bytes(1000)


FILES = {
    "plain.png": png(),
    "interlaced.png": png(interlace=1),
    "palette.png": png(colour_type=3),
    "baseline.jpg": jpeg(progressive=False),
    "progressive.jpg": jpeg(progressive=True),
    "binary.ppm": b"P6 %d %d 255\n" % (SIDE, SIDE) + bytes(1000),
    "text.pgm": b"P2 %d %d 255\n" % (SIDE, SIDE) + b"1 " * 1000,
    "bits.pbm": b"P4 %d %d\n" % (SIDE, SIDE) + bytes(1000),
    "array.npy": npy(),
}


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


def refusal(cuimg, *args):
    return cuimg.error(*args, "--threads", "2", status=3, preexec_fn=cap_memory_and_time)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("command", ["rotate=90 {} out.npy", "compare {0} {0}", "info --check {}"])
def test_more_than_the_file_holds(cuimg, name, command):
    (cuimg.folder / name).write_bytes(FILES[name])
    message = refusal(cuimg, *command.format(name).split())
    assert name in message
    assert "memory" not in message
    assert [path.name for path in cuimg.folder.iterdir()] == [name]


def test_more_than_max_pixels(cuimg):
    """The file is honest: it does hold 576 million pixels."""
    side = 24_000
    bomb = png(colour_type=0, side=side, depth=1, stream_size=side * (1 + side // 8))
    (cuimg.folder / "bomb.png").write_bytes(bomb)
    message = refusal(
        cuimg, "rotate=90", "bomb.png", "out.npy", "--max-pixels", str(side * side - 1)
    )
    assert "--max-pixels" in message
