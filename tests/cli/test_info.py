"""info, on files that Pillow wrote."""

import json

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
