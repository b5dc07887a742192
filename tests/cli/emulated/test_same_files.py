"""The GPU gives the CPU's files and the CPU's messages, whatever the input."""

import struct
import zlib

from emulation import needs_emulator
from trees import make_tree, names_in, snapshot

pytestmark = needs_emulator


def assert_same_on_both(cuimg, steps, *options):
    """Returns the lines of errors."""
    said = {}
    for device in ("cpu", "cuda"):
        result = cuimg(steps, "in", device, "--device", device, *options, status=3)
        said[device] = sorted(result.stderr.decode().splitlines())
    assert said["cuda"] == said["cpu"]
    assert snapshot(cuimg.folder / "cuda") == snapshot(cuimg.folder / "cpu")
    return said["cpu"]


def test_outside_files_with_their_metadata(cuimg, test_data):
    (cuimg.folder / "in").symlink_to(test_data / "corpus")
    assert_same_on_both(cuimg, "flip=h", "--first-frame")
    assert len(names_in(cuimg.folder / "cuda")) > 200


def test_a_png_that_is_damaged_under_a_good_crc(cuimg):
    make_tree(cuimg.folder / "in", ["good.png"])
    file = (cuimg.folder / "in" / "good.png").read_bytes()
    start = file.index(b"IDAT") + 4
    stream = file[start : start + struct.unpack(">I", file[start - 8 : start - 4])[0]]
    rows = zlib.decompress(stream)
    damaged = {
        "adler": stream[:-1] + bytes([stream[-1] ^ 1]),
        "cut": stream[:-20],
        "block": stream[:2] + b"\x07" + stream[3:],
        "filter": zlib.compress(b"\x05" + rows[1:]),
        "short": zlib.compress(rows[:-1]),
    }
    for name, data in damaged.items():
        chunk = b"IDAT" + data
        chunk = struct.pack(">I", len(data)) + chunk + struct.pack(">I", zlib.crc32(chunk))
        after = file[start + len(stream) + 4 :]
        (cuimg.folder / "in" / f"{name}.png").write_bytes(file[: start - 8] + chunk + after)
    assert len(assert_same_on_both(cuimg, "gray,smooth")) == len(damaged)
    assert names_in(cuimg.folder / "cuda") == ["good.png"]


def test_verify_takes_every_kind_of_file(cuimg, test_data):
    paths = sorted(test_data.glob("corpus/pngsuite/bas*.png"))
    paths += [test_data / "corpus/ordinary" / name for name in ("tm_feep.pgm", "moz_testorig.jpg")]
    for steps in ("crop=5x5", "crop=5x5,dct"):
        assert cuimg("verify", steps, *paths).stdout.count(b": equal") == len(paths) > 30
