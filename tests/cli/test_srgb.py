"""The step srgb, judged by Little CMS."""

import io

import numpy as np
import pytest
from files import assert_same, convert, refusal, saved
from marked import PICTURE, exif, jpeg_with, opened, quietly, segments_of
from pictures import LAYOUTS, noise
from PIL import Image, ImageCms
from pngs import chunks_of, make_png
from profiles import (
    DISPLAY_P3,
    PROPHOTO,
    SRGB_CURVE,
    formula,
    gray_profile,
    lcms_srgb,
    listed,
    matrix_profile,
    profile,
    table_profile,
)
from skimage.color import deltaE_cie76, rgb2lab
from test_colour import DISPLAY_P3 as P3_CODE_POINTS
from test_colour import PQ, SRGB, gama, iccp, tagged

RAMP = np.linspace(0, 1, 1024)
P3 = matrix_profile(DISPLAY_P3, formula(*SRGB_CURVE))
COLOUR_PROFILES = [
    P3,
    matrix_profile(PROPHOTO, formula(1.8)),
    matrix_profile(DISPLAY_P3, listed(RAMP**2), formula(1), listed(0.02 + 0.98 * RAMP**2.4)),
    SRGB.tobytes(),
]
GRAY_PROFILES = [gray_profile(formula(1.8)), gray_profile(listed(RAMP**1.5))]


def with_profile(pixels, icc):
    return make_png(pixels, extra=[iccp(icc)])


def converted(cuimg, file, steps="srgb"):
    return np.atleast_3d(np.load(convert(cuimg, file, "npy", steps=steps)))


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_curves_and_matrices_are_within_1(cuimg, rng, dtype, channels):
    pixels = np.atleast_3d(noise(rng, 300, 20, channels, dtype))
    pixels[:5] //= 40
    white, colours = np.iinfo(dtype).max, 1 if channels < 3 else 3
    for icc in GRAY_PROFILES if colours == 1 else COLOUR_PROFILES:
        result = converted(cuimg, with_profile(pixels.squeeze(), icc))
        expected = lcms_srgb(icc, pixels[..., :colours] / white).clip(0, 1) * white
        assert np.abs(result[..., :colours] - expected).max() < 1
        assert_same(result[..., colours:], pixels[..., colours:])


def test_against_pillow(cuimg, rng):
    image = Image.fromarray(noise(rng, 99, 99, 3))
    expected = np.asarray(ImageCms.profileToProfile(image, io.BytesIO(P3), SRGB), int)
    assert np.abs(converted(cuimg, saved(image, "PNG", icc_profile=P3)) - expected).max() <= 1


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_tables_are_within_1_delta_e(cuimg, rng, dtype):
    pixels, white = noise(rng, 200, 50, 3, dtype), np.iinfo(dtype).max
    pixels[:5] //= 20
    result = converted(cuimg, with_profile(pixels, table_profile()))
    expected = lcms_srgb(table_profile(), pixels / white).clip(0, 1)
    assert deltaE_cie76(rgb2lab(result / white), rgb2lab(expected)).max() < 1


def test_floats_are_not_clamped(cuimg, rng):
    pixels = noise(rng, 200, 20, 3, np.uint16)
    brighter = "depth=float,levels=0..0.25,srgb"
    for icc in (P3, matrix_profile(PROPHOTO, formula(1))):
        result = converted(cuimg, with_profile(pixels, icc), brighter)
        assert result.min() < -0.1
        np.testing.assert_allclose(result, lcms_srgb(icc, pixels / 65535 * 4), atol=1e-3)
    by_list, by_formula = (
        converted(cuimg, with_profile(pixels[..., 0], gray_profile(curve)), brighter)
        for curve in (listed(RAMP**1.5), formula(1.5))
    )
    np.testing.assert_allclose(by_list, by_formula, atol=2e-3)


def test_profile_for_other_channels(cuimg):
    ramp = np.arange(256, dtype=np.uint8)[None]
    expected = converted(cuimg, with_profile(ramp, GRAY_PROFILES[0]))
    as_rgb = converted(cuimg, with_profile(ramp, GRAY_PROFILES[0]), "rgb,srgb")
    assert_same(as_rgb, expected.repeat(3, 2))
    neutrals = with_profile(np.dstack([ramp] * 3), COLOUR_PROFILES[1])
    assert np.abs(converted(cuimg, neutrals, "gray,srgb") - expected.astype(int)).max() <= 1


def test_untagged_pictures_stay_and_a_second_step_does_nothing(cuimg):
    for file in (tagged(), tagged(gama(2.2)), saved(PICTURE.convert("1"), "PNG")):
        assert quietly(cuimg, file, "png", steps="srgb") == quietly(cuimg, file, "png")
    file = tagged(iccp(P3))
    assert_same(converted(cuimg, file, "srgb,srgb"), converted(cuimg, file))


@pytest.mark.parametrize(
    ("chunks", "icc"),
    [([P3_CODE_POINTS, iccp(COLOUR_PROFILES[1])], P3), ([iccp(P3), gama(1)], P3)],
)
def test_the_description_is_used_and_goes(cuimg, chunks, icc):
    file = quietly(cuimg, tagged(*chunks), "png", steps="srgb")
    assert {name for name, _ in chunks_of(file)} == {b"IHDR", b"IDAT", b"IEND"}
    expected = lcms_srgb(icc, np.asarray(PICTURE) / 255).clip(0, 1) * 255
    assert np.abs(np.asarray(opened(file)) - expected).max() < 1


def test_adobe_rgb_leaves_exif_and_xmp(cuimg):
    tags = exif({0x13E: (0.313, 0.329), 0x8769: {0xA001: 0xFFFF, 0xA500: 2.2, 0xA005: {1: "R03"}}})
    xmp = b'<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description '
    xmp += (
        b'xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:ICCProfile="Adobe" p:City="Oslo"/></r:RDF>'
    )
    prefix = b"http://ns.adobe.com/xap/1.0/\0"
    file = jpeg_with((0xE1, tags), (0xE1, prefix + xmp))
    assert (converted(cuimg, file) != converted(cuimg, file, "copy")).any()
    output = quietly(cuimg, file, "jpg", steps="srgb")
    found = opened(output).getexif()
    assert (set(found), set(found.get_ifd(0x8769))) == ({0x8769}, {0xA001, 0xA005})
    assert (found.get_ifd(0x8769)[0xA001], found.get_ifd(0xA005)) == (1, {1: "R98"})
    assert segments_of(output, prefix) == [xmp.replace(b' p:ICCProfile="Adobe"', b"")]
    assert_same(converted(cuimg, output), converted(cuimg, output, "copy"))


def test_each_file_of_a_batch_has_its_own_profile(cuimg):
    """More than the cache has room for."""
    (cuimg.folder / "in").mkdir()
    ramp = np.arange(256, dtype=np.uint8)[None]
    profiles = [gray_profile(formula(1 + i * 7 % 260 / 100)) for i in range(270)]
    for i, icc in enumerate(profiles):
        (cuimg.folder / f"in/{i}.png").write_bytes(with_profile(ramp, icc))
    cuimg("srgb", "in", "out", "--format", "npy", "--threads", "3")
    for i, icc in enumerate(profiles):
        expected = lcms_srgb(icc, ramp[..., None] / 255)[..., 0] * 255
        assert np.abs(np.load(cuimg.folder / f"out/{i}.npy") - expected).max() < 1


def test_refusals(cuimg):
    assert "srgb: cuimg has no ICC profile for cICP" in refusal(cuimg, tagged(PQ), steps="srgb")
    assert "profile is damaged" in refusal(cuimg, tagged(iccp(profile(b"RGB ", {}))), steps="srgb")


def assert_same_on_the_gpu(cuimg, rng):
    (cuimg.folder / "in").mkdir()
    for i, icc in enumerate([P3, COLOUR_PROFILES[2], table_profile()]):
        for dtype, channels in [(np.uint8, 3), (np.uint16, 4), (np.uint8, 2)]:
            file = with_profile(noise(rng, 37, 5, channels, dtype), icc)
            (cuimg.folder / f"in/{i}-{channels}.png").write_bytes(file)
    for name, steps in [("counts", "srgb"), ("floats", "depth=float,levels=0.1..0.9,srgb")]:
        for device in ("cpu", "cuda"):
            cuimg(steps, "in", f"{name}-{device}", "--format", "npy", "--device", device)
        cuimg("compare", f"{name}-cpu", f"{name}-cuda")


@pytest.mark.usefixtures("needs_gpu")
def test_the_gpu_gives_the_same(cuimg, rng):
    assert_same_on_the_gpu(cuimg, rng)
