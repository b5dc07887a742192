"""Trees of files for the tests of batches."""

import json
import os

import numpy as np
from PIL import Image

RECORD = ".cuimg"


def picture(path, seed=0, size=(9, 7), kind=None):
    """Saves RGB noise, and returns it."""
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, kind)
    return pixels


def make_tree(root, names, size=(9, 7)):
    for seed, name in enumerate(names):
        picture(root / name, seed, size)


def snapshot(root):
    """The bytes of every file below `root`, hidden ones too."""
    return {str(p.relative_to(root)): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def names_in(root):
    return sorted(name for name in snapshot(root) if not name.endswith(RECORD))


def is_gray_of(output, source):
    with Image.open(output) as result, Image.open(source) as original:
        return np.array_equal(result, original.convert("L"))


def statuses(report):
    """From each input in a report's bytes to its status."""
    lines = [json.loads(line) for line in report.decode().splitlines()]
    result = {line["input"]: line["status"] for line in lines}
    assert len(result) == len(lines)
    return result


def age(path, seconds):
    """Moves a file's time into the past."""
    then = path.stat().st_mtime_ns - seconds * 10**9
    os.utime(path, ns=(then, then))


def hash_path(path):
    """The hash that shards and the names of drafts use."""
    value = 0xCBF29CE484222325
    for byte in os.fsencode(path):
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value ^ value >> 32
