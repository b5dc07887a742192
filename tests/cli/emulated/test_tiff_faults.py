"""Each allocation fails in turn while a TIFF is read and written, libtiff's too."""

import numpy as np
from emulation import needs_emulator
from test_faults import assert_every_fault_is_handled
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
