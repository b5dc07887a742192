"""What says how colours are meant is part of the picture."""

import io
import struct
import zlib

import numpy as np
import pytest
from files import saved
from marked import KINDS, PICTURE, SOURCES, TARGETS, exif, opened, quietly, run
from PIL import ImageCms
from pngs import chunks_of, make_png

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
D65 = (0.3127, 0.3290)
BT709 = [D65, (0.64, 0.33), (0.30, 0.60), (0.15, 0.06)]
P3 = [D65, (0.68, 0.32), (0.265, 0.69), (0.15, 0.06)]
BT2020 = [D65, (0.708, 0.292), (0.170, 0.797), (0.131, 0.046)]
ADOBE = [D65, (0.64, 0.33), (0.21, 0.71), (0.15, 0.06)]
DISPLAY_P3, PQ = (b"cICP", b"\x0c\x0d\0\1"), (b"cICP", b"\x09\x10\0\1")


def gama(exponent):
    return b"gAMA", struct.pack(">I", round(100_000 / exponent))


def chrm(points):
    return b"cHRM", struct.pack(">8I", *np.rint(np.ravel(points) * 100_000).astype(int))


def iccp(profile):
    return b"iCCP", b"name\0\0" + zlib.compress(profile)


def tagged(*chunks, picture=PICTURE):
    return make_png(np.asarray(picture), extra=chunks)


def profile_of(file):
    return opened(file).info.get("icc_profile")


def srgb_light(x):
    return np.where(x < 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4)


def to_xyz(points):
    white, *primaries = [np.array([x, y, 1 - x - y]) / y for x, y in points]
    return np.transpose(primaries) * np.linalg.solve(np.transpose(primaries), white)


def assert_describes(profile, points, light, picture=PICTURE):
    """Little CMS's way to sRGB through the profile is the one that the numbers give."""
    samples = np.asarray(picture.convert("RGB")) / 255
    linear = light(samples) @ np.linalg.solve(to_xyz(BT709), to_xyz(points)).T
    expected = np.interp(linear, srgb_light(np.arange(256) / 255), np.arange(256))
    found = ImageCms.profileToProfile(
        picture, io.BytesIO(profile), SRGB, outputMode="RGB", flags=ImageCms.Flags.NOOPTIMIZE
    )
    assert np.abs(np.asarray(found) - expected).max() < 1.5


@pytest.mark.parametrize(
    ("chunks", "points", "light"),
    [
        ([DISPLAY_P3], P3, srgb_light),
        ([DISPLAY_P3, iccp(SRGB.tobytes()), gama(1)], P3, srgb_light),
        ([(b"cICP", b"\x09\x08\0\1")], BT2020, lambda x: x),
        ([gama(1.8)], BT709, lambda x: x**1.8),
        ([gama(2.2), chrm(ADOBE)], ADOBE, lambda x: x**2.2),
        ([chrm(P3)], P3, srgb_light),
    ],
)
def test_tags_become_a_profile(cuimg, chunks, points, light):
    profile = profile_of(quietly(cuimg, tagged(*chunks), "jpg"))
    assert_describes(profile, points, light)
    assert struct.unpack(">6H", profile[24:36]) == (2000, 1, 1, 0, 0, 0)
    assert profile_of(quietly(cuimg, tagged(*chunks), "jpg", "--strip")) == profile
    assert profile_of(quietly(cuimg, tagged(*chunks), "jpg", "--strip=all")) is None
    assert "colour" in run(cuimg, tagged(*chunks), "ppm")[1]


def test_gray_gets_a_gray_profile(cuimg):
    gray = PICTURE.convert("L")
    profile = profile_of(quietly(cuimg, tagged(gama(1), picture=gray), "jpg"))
    assert_describes(profile, BT709, lambda x: x, gray)


@SOURCES
@TARGETS
def test_strip_keeps_a_wide_gamut(cuimg, source, target):
    profile = profile_of(quietly(cuimg, tagged(DISPLAY_P3), "jpg"))
    assert ImageCms.getProfileDescription(io.BytesIO(profile)).strip() == "Display P3"
    file = saved(PICTURE, KINDS[source], icc_profile=profile)
    assert profile_of(quietly(cuimg, file, target, "--strip")) == profile


@pytest.mark.parametrize(
    "chunks",
    [
        [(b"sRGB", b"\0"), gama(1)],
        [gama(2.2), chrm(BT709)],
        [(b"cICP", b"\1\x0d\0\1")],
        [iccp(SRGB.tobytes())],
    ],
)
def test_srgb_needs_no_description(cuimg, chunks):
    file = tagged(*chunks)
    assert chunks_of(quietly(cuimg, file, "png", "--strip"))[1:-2] == []
    assert profile_of(quietly(cuimg, file, "jpg", steps="gray")) is None
    quietly(cuimg, file, "ppm")


@pytest.mark.parametrize(
    ("light", "kept"), [(srgb_light, False), (lambda x: x**2.2, True), (lambda x: x, True)]
)
def test_a_profile_is_judged_by_its_curves(cuimg, light, kept):
    table = np.rint(light(np.linspace(0, 1, 1024)) * 65535).astype(">u2").tobytes()
    curve = b"curv" + struct.pack(">II", 0, 1024) + table
    profile = bytearray(SRGB.tobytes())
    for name in [b"rTRC", b"gTRC", b"bTRC"]:
        struct.pack_into(">II", profile, profile.index(name) + 4, len(profile), len(curve))
    profile += curve
    struct.pack_into(">I", profile, 0, len(profile))
    output = quietly(cuimg, tagged(iccp(profile)), "png", "--strip")
    assert profile_of(output) == (profile if kept else None)


def test_what_no_profile_can_say_is_a_warning(cuimg):
    for chunk in [PQ, chrm([(0.3, 0.3)] * 4)]:
        output, warnings = run(cuimg, tagged(chunk), "jpg")
        assert (profile_of(output), chunk[0].decode() in warnings) == (None, True)
    stand_in = SRGB.tobytes()
    assert profile_of(quietly(cuimg, tagged(PQ, iccp(stand_in)), "jpg")) == stand_in


def test_adobe_rgb_in_exif_outlives_the_exif(cuimg):
    file = saved(PICTURE, "JPEG", exif=exif({0x8769: {0xA001: 0xFFFF, 0xA005: {1: "R03"}}}))
    assert profile_of(quietly(cuimg, file, "jpg")) is None
    profile = profile_of(quietly(cuimg, file, "jpg", "--strip"))
    assert_describes(profile, ADOBE, lambda x: x ** (563 / 256))
