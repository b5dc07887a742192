"""A file is judged by its header, and against the memory that the process can have."""

import io
import os
import resource
import struct
import subprocess
import tarfile
from subprocess import PIPE

import numpy as np
import pytest
from files import assert_same, decode, saved
from PIL import Image
from pngs import assemble, header

CAP = 1 << 30
# Above this, a file is loaded in pieces.
LARGE = 17 << 20


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP))


@pytest.fixture
def capped(cuimg):
    """Runs the command within CAP, on a file that is filled up to `size` with a hole."""
    if cuimg("--version", status=None, preexec_fn=cap_memory).returncode != 0:
        pytest.skip("a sanitizer needs more address space")

    def run(start, size, *words, status=3):
        (cuimg.folder / "in").write_bytes(start)
        os.truncate(cuimg.folder / "in", size)
        result = cuimg(*words, status=status, preexec_fn=cap_memory)
        return (result.stdout + result.stderr).decode()

    return run


def jpeg_start(width, height, marker=b"\xff\xc0"):
    file = bytearray(saved(Image.new("L", (8, 8)), "JPEG", progressive=marker != b"\xff\xc0"))
    frame = file.index(b"\0\x0b\x08") - 2
    struct.pack_into(">2s3xHH", file, frame, marker, height, width)
    file[frame + 2 : frame + 5] = b"\0\x0b\x08"
    return bytes(file)


def npy_start(width, height):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": "|u1", "fortran_order": False, "shape": (height, width)}
    )
    return stream.getvalue()


def with_long_header(jpeg):
    return jpeg[:2] + (b"\xff\xef\xff\xff" + bytes(0xFFFD)) * 9 + jpeg[2:]


SIDE = 50_000
STARTS = {
    "pnm": b"P5 50000 50000 255\n",
    "pnm with a long header": b"P5 #" + b"x" * 300_000 + b"\n50000 50000 255\n",
    "npy": npy_start(SIDE, SIDE),
    "jpeg": jpeg_start(SIDE, SIDE),
    "jpeg with a long header": with_long_header(jpeg_start(SIDE, SIDE)),
    "png": assemble([header(SIDE, SIDE)]),
}
COMMANDS = pytest.mark.parametrize("command", ["copy in out.png", "info --check in", "stats in"])


@COMMANDS
@pytest.mark.parametrize("kind", STARTS)
def test_file_larger_than_memory_is_refused_by_its_header(capped, command, kind):
    start, size = STARTS[kind], len(STARTS[kind]) + SIDE * SIDE
    assert "over the limit of 999 pixels" in capped(
        start, size, *command.split(), "--max-pixels", "999"
    )
    assert "can have only 1024 MiB" in capped(start, size, *command.split())


@COMMANDS
def test_large_file_that_is_no_image(capped, command):
    assert "not an image" in capped(b"text", SIDE * SIDE, *command.split())


@pytest.mark.parametrize("kind", [kind for kind in STARTS if kind != "png"])
def test_info_reads_only_the_header(capped, kind):
    size = len(STARTS[kind]) + SIDE * SIDE
    assert "50000x50000" in capped(STARTS[kind], size, "info", "in", status=0)


def test_a_member_larger_than_memory_is_judged_by_its_header(cuimg, capped):
    member = tarfile.TarInfo("a.pgm")
    member.size = len(STARTS["pnm"]) + SIDE * SIDE
    (cuimg.folder / "in.tar").symlink_to("in")
    archive = (member.tobuf() + STARTS["pnm"], (member.size // 512 + 4) * 512)
    assert "50000x50000" in capped(*archive, "info", "in.tar", status=0)
    for command in ["info --check", "stats", "compare in.tar"]:
        words = [*command.split(), "in.tar"]
        assert "over the limit of 999 pixels" in capped(*archive, *words, "--max-pixels", "999")
        assert "can have only 1024 MiB" in capped(*archive, *words)


@COMMANDS
def test_small_file_whose_coefficients_do_not_fit(capped, command):
    file = jpeg_start(65_500, 65_500, marker=b"\xff\xca")
    needed = 8185 if command != "stats in" else 12276
    assert f"needs {needed} MiB of memory" in capped(file, len(file), *command.split())


def test_large_files_with_long_headers_give_their_pixels(cuimg):
    pixels = np.arange(64, dtype=np.uint8).reshape(8, 8)
    jpeg = saved(Image.fromarray(pixels), "JPEG")
    assert_same(decode(cuimg, with_long_header(jpeg) + bytes(LARGE)), decode(cuimg, jpeg))
    # The head ends within the maxval.
    pnm = b"P5 8 8 #".ljust((64 << 10) - 3) + b"\n255\n" + pixels.tobytes()
    assert_same(decode(cuimg, pnm + bytes(LARGE)), pixels)


@pytest.mark.parametrize("kind", [*STARTS, "text"])
def test_endless_pipe_is_refused_by_its_start(cuimg, capped, kind):
    (cuimg.folder / "start").write_bytes(STARTS.get(kind, b"text"))
    with subprocess.Popen(["cat", "start", "/dev/zero"], cwd=cuimg.folder, stdout=PIPE) as feed:
        words = ["copy", "-", "out.png", "--max-pixels", "999"]
        message = cuimg.error(*words, status=3, stdin=feed.stdout, preexec_fn=cap_memory)
    assert ("over the limit of 999 pixels" if kind in STARTS else "not an image") in message


@pytest.mark.parametrize("size", [16 << 20, LARGE])
def test_long_pipe_is_read_to_its_end(cuimg, size):
    pixels = (np.arange(size - 20) % 251).astype(np.uint8).tobytes()
    file = (b"P5 %d 1" % len(pixels)).ljust(16) + b"255\n" + pixels
    assert cuimg("copy", "-", "-", input=file).stdout.endswith(pixels)


def test_large_pages_and_raw_samples_are_read_from_a_member_and_a_pipe(cuimg):
    pixels = (np.arange(LARGE) % 251).astype(np.uint8).tobytes()
    first = b"P5 %d 1024 255\n" % (LARGE // 1024) + pixels
    (cuimg.folder / "a.pgm").write_bytes(first + b"P5 1 1 255\nx")
    with tarfile.open(cuimg.folder / "a.tar", "w") as archive:
        archive.add(cuimg.folder / "a.pgm", "a.pgm")
    table = cuimg("stats", "--pages", "--rows", "a.tar").stdout.decode().splitlines()
    last_row = sum(pixels[-(LARGE // 1024) :])
    assert table[-2:] == [f"a.tar/a.pgm,1,1023,{last_row},,,", "a.tar/a.pgm,2,0,120,,,"]
    raw = f"{LARGE // 1024}x1024:u8"
    cuimg("compare", "-", "a.pgm", "--first-frame", "--raw", raw, input=pixels)
