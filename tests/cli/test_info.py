"""info, on files that Pillow wrote."""

import json
import resource
import subprocess

import pytest
from pictures import noise
from PIL import Image, ImageCms, PngImagePlugin


def info(cuimg, *args, status=0, **options):
    result = cuimg("info", "--json", *args, status=status, **options)
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize(
    ("mode", "name", "expected"),
    [
        ("RGBA", "a.png", {"format": "png", "channels": 4, "depth": 8, "palette": False}),
        ("I;16", "a.png", {"channels": 1, "depth": 16, "maxval": 65535, "stored_bits": 16}),
        ("1", "a.png", {"channels": 1, "depth": 8, "stored_bits": 1}),
        ("P", "a.png", {"channels": 3, "palette": True}),
        ("RGB", "a.jpg", {"channels": 3, "icc": False, "exif": False, "dpi_x": None}),
        ("L", "a.pgm", {"channels": 1, "maxval": 255, "orientation": 1}),
    ],
)
def test_layout(cuimg, tmp_path, mode, name, expected):
    Image.new(mode, (5, 3)).save(tmp_path / name)
    (found,) = info(cuimg, "-", input=(tmp_path / name).read_bytes())
    assert found.items() >= {"file": "-", "ok": True, "width": 5, "height": 3, **expected}.items()


def test_metadata(cuimg, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    text = PngImagePlugin.PngInfo()
    text.add_text("Title", "a")
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Image.new("RGB", (5, 3)).save(
        tmp_path / "a.png", exif=exif, icc_profile=profile, dpi=(300, 150), pnginfo=text
    )
    (found,) = info(cuimg, "a.png")
    assert found.items() >= {"orientation": 6, "icc": True, "exif": True, "text": True}.items()
    assert (found["dpi_x"], found["dpi_y"]) == pytest.approx((300, 150), abs=0.02)
    assert cuimg("info", "a.png").stdout == (
        b"a.png: png 5x3 RGB 8-bit, orientation 6, 300x150 dpi, ICC profile, EXIF, text\n"
    )


def test_check_finds_the_damaged_files_of_a_tree(cuimg, tmp_path, rng):
    for name in ["cut.jpg", "flipped.png", "good.jpg", "good.png"]:
        Image.fromarray(noise(rng, 64, 64, 3)).save(tmp_path / name)
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:-500])
    flipped = bytearray((tmp_path / "flipped.png").read_bytes())
    flipped[-500] ^= 1
    (tmp_path / "flipped.png").write_bytes(flipped)
    (tmp_path / "notes.txt").write_text("no image")
    assert [found["ok"] for found in info(cuimg, ".", "--check", status=3)] == [0, 0, 1, 1]
    result = cuimg("info", ".", "--check", "-q", status=3)
    assert result.stdout == b""
    assert [line.split(b": ")[1] for line in result.stderr.splitlines()] == [
        b"./cut.jpg",
        b"./flipped.png",
    ]


@pytest.mark.parametrize("command", ["info", "stats"])
def test_nothing_to_read(cuimg, command):
    assert "no image" in cuimg.error(command, ".", status=3)
    assert "none.png" in cuimg.error(command, "none.png", status=3)


@pytest.mark.parametrize("words", ["info --check a", "stats a", "stats --rows a", "compare a b"])
def test_warnings_are_said_once_and_listed_for_each_file(cuimg, tmp_path, words):
    for side in "ab":
        (tmp_path / side).mkdir()
        for name in "123":
            Image.new("L", (1, 1)).save(tmp_path / side / f"{name}.png")
    for name in ["a/1.png", "a/3.png"]:
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[: -len(b"....IEND....")])
    result = cuimg(*words.split(), "--json")
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [len(line["warnings"]) for line in lines[:3]] == [1, 0, 1]
    first, count = result.stderr.decode().splitlines()
    assert first.startswith("cuimg: a/1.png: warning: ")
    assert count.endswith(": 1 more file")


@pytest.mark.parametrize("words", ["info", "stats", "compare big.pgm"])
def test_a_large_file_is_refused_by_its_header(cuimg, tmp_path, words):
    with (tmp_path / "big.pgm").open("wb") as file:
        file.write(b"P5 50000 50000 255\n")
        file.truncate(file.tell() + 50000**2)
    message = cuimg.error(
        *words.split(),
        *["big.pgm", "--max-pixels", "1000", "--threads", "1"],
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20)),
    )
    assert "--max-pixels" in message
    assert message.count("big.pgm") == 1


def test_cmyk_xmp_iptc_and_gps_are_named(cuimg, tmp_path):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0)}
    notice = b"\x1c\x02\x74\0\x03(c)"
    iptc = b"Photoshop 3.0\08BIM\x04\x04\0\0" + len(notice).to_bytes(4, "big") + notice
    Image.new("CMYK", (5, 3)).save(
        tmp_path / "a.jpg",
        exif=exif,
        xmp=b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>',
        extra=b"\xff\xed" + (len(iptc) + 2).to_bytes(2, "big") + iptc,
    )
    Image.new("RGB", (5, 3)).save(tmp_path / "b.jpg")
    rich, plain = info(cuimg, "a.jpg", "b.jpg")
    for key in ["cmyk", "xmp", "iptc", "gps"]:
        assert (rich[key], plain[key]) == (True, False), key
    assert cuimg("info", "a.jpg").stdout.endswith(b"stored as CMYK, EXIF, XMP, IPTC, GPS\n")


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (b"text", b"not an image"),
        (b"....ftypheic", b"HEIC"),
        (b"P5 99999 99999 255 ", b"--max-pixels"),
    ],
)
def test_a_long_pipe_is_judged_by_its_start(cuimg, start, cause):
    words = [cuimg.path, "info", "-"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as info:
        with pytest.raises(BrokenPipeError):
            for piece in [start] + [bytes(1 << 20)] * 64:
                info.stdin.write(piece)
        assert cause in info.stderr.read()
