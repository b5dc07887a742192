"""Writes ICC profiles, and asks the system's Little CMS what they mean, in float64."""

import ctypes
import ctypes.util
import functools
import struct

import numpy as np

# The XYZ of red, green and blue, in the light of D50.
DISPLAY_P3 = [(0.51512, 0.2412, -0.00105), (0.29198, 0.69225, 0.04189), (0.1571, 0.06657, 0.78407)]
PROPHOTO = [(0.79767, 0.28804, 0), (0.13519, 0.71188, 0), (0.03134, 0.00009, 0.82491)]
D50 = (0.9642, 1, 0.8249)
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)


def fixed(numbers):
    return np.rint(np.ravel(numbers) * 65536).astype(">i4").tobytes()


def words(fractions):
    return np.rint(np.ravel(fractions) * 65535).astype(">u2").tobytes()


def formula(*numbers):
    return b"para" + struct.pack(">4xH2x", 0 if len(numbers) == 1 else 3) + fixed(numbers)


def listed(values):
    return b"curv" + struct.pack(">4xI", len(values)) + words(values)


def profile(space, tags):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50)} | tags
    table, data, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, start + len(data), len(tag))
        data += tag + bytes(-len(tag) % 4)
    fields = (start + len(data), 0x2400000, b"mntr" + space + b"XYZ ", b"acsp", fixed(D50))
    return struct.pack(">I4xI12s12x4s28x12s48x", *fields) + table + data


def matrix_profile(colorants, *curves):
    tags = {}
    for c, name in enumerate([b"r", b"g", b"b"]):
        tags[name + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(colorants[c])
        tags[name + b"TRC"] = curves[c % len(curves)]
    return profile(b"RGB ", tags)


def gray_profile(curve):
    return profile(b"GRAY", {b"kTRC": curve})


def table_profile():
    """A scanner's, whose channels leak into each other."""
    rgb = np.stack(np.meshgrid(*[np.linspace(0, 1, 9)] * 3, indexing="ij"), -1)
    xyz = (0.8 * rgb + 0.2 * rgb * np.roll(rgb, 1, -1)) @ DISPLAY_P3
    head = b"mft2" + struct.pack(">4x3Bx", 3, 3, 9) + fixed(np.eye(3)) + struct.pack(">HH", 256, 2)
    tables = words([np.linspace(0, 1, 256) ** 2] * 3) + words(xyz.clip(0) / 2) + words([0, 1] * 3)
    return profile(b"RGB ", {b"A2B0": head + tables})


@functools.cache
def lcms():
    library = ctypes.CDLL(ctypes.util.find_library("lcms2"))
    for name in ["cmsOpenProfileFromMem", "cmsCreate_sRGBProfile", "cmsCreateTransform"]:
        getattr(library, name).restype = ctypes.c_void_p
    return library


def lcms_srgb(icc, samples):
    """The unclamped sRGB of HxWx1 or HxWx3 samples whose white is 1."""
    gray_doubles, rgb_doubles, perceptual, unoptimised = 0x430008, 0x440018, 0, 0x100
    pointer = ctypes.c_void_p
    transform = lcms().cmsCreateTransform(
        pointer(lcms().cmsOpenProfileFromMem(icc, len(icc))),
        gray_doubles if samples.shape[2] == 1 else rgb_doubles,
        pointer(lcms().cmsCreate_sRGBProfile()),
        rgb_doubles,
        perceptual,
        unoptimised,
    )
    assert transform
    samples = np.ascontiguousarray(samples, float)
    result = np.empty((*samples.shape[:2], 3))
    lcms().cmsDoTransform(pointer(transform), samples.ctypes, result.ctypes, result.size // 3)
    return result[..., : samples.shape[2]]
