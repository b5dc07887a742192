"""Each allocation and each read fails in turn while a TIFF is read and written, libtiff's too."""

import os

import numpy as np
import pytest
from emulation import needs_emulator
from test_faults import assert_every_fault_is_handled, assert_explained, runs_with_each_fault
from test_large_files import LARGE
from test_tiff_pages import stack_of
from tiffs import DOUBLE, LZW, assemble, page

pytestmark = needs_emulator


def test_tiff_without_memory(cuimg, monkeypatch):
    # libtiff loses what it had taken when it runs out of memory while it opens a file.
    (cuimg.folder / "leaks").write_text("leak:libtiff.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", "suppressions=leaks:print_suppressions=0")
    (cuimg.folder / "in").mkdir()
    tags = {315: b"Ann Other", 33922: (DOUBLE, range(6))}
    picture = page(np.eye(4, dtype=np.uint8), tags, bits=1, compression=LZW)
    (cuimg.folder / "in" / "scan.tif").write_bytes(assemble(picture))
    assert_every_fault_is_handled(cuimg, "memory", "flip=h", "--threads", "1")


def test_a_read_error_is_blamed_on_the_input(cuimg):
    """A file of this size is read while its result is written."""
    path = cuimg.folder / "in" / "stack.tif"
    path.parent.mkdir()
    pixels = np.zeros((300, 300), np.uint8)
    path.write_bytes(assemble(page(pixels, bits=4), page(pixels)))
    os.truncate(path, LARGE)
    args = ("copy", "in/stack.tif", "out.tif", "-f", "--threads", "1")
    for device in ("cpu", "cuda"):
        for result in runs_with_each_fault(cuimg, "read", (*args, "--device", device), lambda: 0):
            assert_explained(result, "read")
            assert result.stderr.startswith("cuimg: in/stack.tif: "), result.story


@pytest.mark.parametrize("options", ["--format tif", "--pages"])
def test_pages_side_by_side_on_a_full_disk(cuimg, rng, options):
    (cuimg.folder / "in").mkdir()
    (cuimg.folder / "in" / "a.tif").write_bytes(assemble(*stack_of(rng, 3)))
    assert_every_fault_is_handled(cuimg, "disk", "invert", *options.split(), "--threads", "3")
