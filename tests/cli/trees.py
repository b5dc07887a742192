"""Trees of files for the tests of batches."""

import json
import os
import tempfile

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


def is_record(path):
    return path.name == RECORD or path.name.startswith(f"{RECORD}-log-")


def snapshot(root, with_record=False):
    """The bytes of every file below `root`, hidden ones too. No two runs' records are alike."""
    files = (p for p in root.rglob("*") if p.is_file() and (with_record or not is_record(p)))
    return {str(p.relative_to(root)): p.read_bytes() for p in files}


def names_in(root):
    return sorted(snapshot(root))


def refused(cuimg, words):
    """The message of a run that must stop before it changes anything."""
    before = snapshot(cuimg.folder, with_record=True)
    line = cuimg.error(*words.split(), status=2)
    assert snapshot(cuimg.folder, with_record=True) == before
    return line


def is_gray_of(output, source):
    with Image.open(output) as result, Image.open(source) as original:
        return np.array_equal(result, original.convert("L"))


def statuses(report):
    """From each input in a report's bytes to its status."""
    lines = [json.loads(line) for line in report.decode().splitlines()]
    result = {line["input"]: line["status"] for line in lines}
    assert len(result) == len(lines)
    return result


def set_date(path, seconds):
    os.utime(path, (seconds, seconds))


def await_tick(folder):
    """Returns once the file system's clock has moved on from all that was done so far."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        first = os.fstat(probe.fileno()).st_ctime_ns
        while os.fstat(probe.fileno()).st_ctime_ns == first:
            os.utime(probe.fileno())


def rewrite_unseen(path, contents):
    """Gives a file other bytes, but neither another inode nor another date."""
    before = path.stat()
    await_tick(path.parent)
    path.write_bytes(contents)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def hash_path(path):
    """The hash that shards and the names of drafts use."""
    value = 0xCBF29CE484222325
    for byte in os.fsencode(path):
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value ^ value >> 32
