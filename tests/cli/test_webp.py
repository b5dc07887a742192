"""Reading and writing WebP, and the settings that only some formats use."""

import struct

import numpy as np
import pytest
from files import assert_same, decode, refusal, saved
from marked import PICTURE, exif, opened, quietly, run
from pictures import noise
from PIL import Image
from pillow_judge import assert_cuts_show, assert_read_as_pillow, outside_files, pillow_pixels
from pngs import make_png
from test_colour import SRGB, gama, tagged
from test_large_files import capped  # noqa: F401

XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"> </x:xmpmeta>'
ORIENTATION, ARTIST, X_RESOLUTION, Y_RESOLUTION = 0x112, 0x13B, 0x11A, 0x11B


def webp(pixels, **options):
    return saved(Image.fromarray(pixels), "WEBP", **options)


def animation(rng, **options):
    first = np.zeros((12, 14, 4), np.uint8)
    first[4:9, 2:11] = noise(rng, 9, 5, 4) | 1
    second = Image.fromarray(noise(rng, 14, 12, 4))
    return webp(first, save_all=True, append_images=[second], **options)


def test_reading(cuimg, rng):
    files = [
        webp(noise(rng, *size, channels), lossless=lossless, method=0)
        for size in [(1, 1), (37, 18)]
        for channels in (3, 4)
        for lossless in (False, True)
    ]
    files += [saved(PICTURE, "WEBP", exif=exif({ORIENTATION: turn})) for turn in (3, 6)]
    files += [webp(np.tile(noise(rng, 700, 8, 3), (90, 1, 1)), method=0)]
    assert_read_as_pillow(cuimg, files, "webp", "--threads", "1")


@pytest.mark.parametrize("lossless", [False, True])
def test_animation(cuimg, rng, lossless):
    file = animation(rng, lossless=lossless)
    for kept in (file, file[:-9]):
        assert "animated; --first-frame" in refusal(cuimg, kept)
        assert_same(decode(cuimg, kept, "--first-frame"), pillow_pixels(file))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_keeps_hidden_samples_too(cuimg, rng, channels):
    pixels = noise(rng, 21, 13, channels)
    pixels[3:9, ..., -1] = 0
    written = opened(quietly(cuimg, make_png(pixels), "webp", "--lossless"))
    assert written.convert("RGBA").tobytes() == Image.fromarray(pixels).convert("RGBA").tobytes()


def test_lossy_follows_the_quality_and_keeps_alpha(cuimg, rng):
    pixels = np.dstack([noise(rng, 48, 32, 1)] * 3 + [noise(rng, 48, 32, 1) | 1])
    for quality in (20, 60, 95):
        ours = pillow_pixels(quietly(cuimg, make_png(pixels), "webp", "--quality", str(quality)))
        theirs = pillow_pixels(webp(pixels, quality=quality))
        assert_same(ours[..., 3], pixels[..., 3])
        assert np.std(ours - pixels.astype(int)) == pytest.approx(
            np.std(theirs - pixels.astype(int)), rel=0.1
        )


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("options", [[], ["--lossless"]])
def test_metadata(cuimg, rng, channels, options):
    tags = exif({ORIENTATION: 6, ARTIST: "Ann"})
    file = webp(noise(rng, 9, 5, channels), exif=tags, xmp=XMP, icc_profile=SRGB.tobytes())
    written = quietly(cuimg, file, "webp", *options)
    image = opened(written)
    assert (image.size, len(image.getbands())) == ((5, 9), channels)
    assert dict(image.getexif()) == {ORIENTATION: 1, ARTIST: "Ann"}
    assert (image.info["xmp"], image.info["icc_profile"]) == (XMP, SRGB.tobytes())
    assert struct.unpack_from("<I", written, 4) == (len(written) - 8,)
    bare = quietly(cuimg, file, "webp", "--strip", *options)
    assert not any(name in bare for name in (b"EXIF", b"XMP ", b"ICCP"))
    assert_same(pillow_pixels(written), pillow_pixels(bare))


def test_resolution_travels_in_exif(cuimg):
    written = quietly(cuimg, saved(PICTURE, "JPEG", dpi=(300, 150)), "webp")
    tags = opened(written).getexif()
    assert (tags[X_RESOLUTION], tags[Y_RESOLUTION]) == (300, 150)
    assert opened(quietly(cuimg, written, "jpg")).info["dpi"] == (300, 150)


def test_gray_gets_a_profile_for_rgb(cuimg):
    written = quietly(cuimg, tagged(gama(1.0), picture=PICTURE.convert("L")), "webp")
    assert opened(written).info["icc_profile"][16:20] == b"RGB "


def test_what_webp_cannot_hold(cuimg, rng):
    def message(pixels, *options):
        return refusal(cuimg, make_png(pixels), *options, extension="webp")

    assert "depth=8" in message(noise(rng, 2, 2, 3, np.uint16), "--lossless")
    assert "16383" in message(noise(rng, 16384, 1, 1))
    assert "labels" in message(noise(rng, 2, 2, 1), "--labels")


def test_damage(cuimg, rng):
    for lossless in (False, True):
        file = webp(noise(rng, 9, 9, 4), lossless=lossless, xmp=XMP)
        assert_cuts_show(cuimg, file, "webp", 12)
        assert "after its pixels" in run(cuimg, file[:-9], "png")[1]
    file = webp(noise(rng, 9, 9, 3))
    assert "damaged" in refusal(cuimg, file[:23] + b"bad" + file[26:])


def test_oversized(capped):  # noqa: F811
    start = b"RIFF" + struct.pack("<I8sIBI", 92, b"WEBPVP8L", 80, 0x2F, (1 << 28) - 1)
    assert "memory" in capped(start, 100, "copy", "in", "out.png")


@pytest.mark.parametrize(
    ("extension", "options", "unused"),
    [
        ("png", "--quality 92 --lossless --compression 1", "quality, lossless"),
        ("jpg", "--quality 9 --progressive --compression 1", "compression"),
        ("webp", "--quality 9 --subsampling 444 --progressive", "subsampling, progressive"),
        ("webp", "--quality 9 --lossless", "quality"),
        ("webp", "--quality keep", "quality keep"),
    ],
)
def test_unused_setting_is_a_warning(cuimg, extension, options, unused):
    warnings = run(cuimg, saved(PICTURE, "PNG"), extension, *options.split())[1]
    assert warnings.endswith(f".{extension} file: {unused}")


def test_resume_tells_lossless_from_lossy(cuimg):
    PICTURE.save(cuimg.folder / "in.png")
    for options in ([], ["--lossless"]):
        cuimg("copy", "in.png", "out/", "--format", "webp", "--resume", *options)
    cuimg("compare", "in.png", "out/in.webp")


def test_outside_files(cuimg, test_data):
    assert_read_as_pillow(cuimg, outside_files(test_data, "webp"), "webp", "--first-frame")
