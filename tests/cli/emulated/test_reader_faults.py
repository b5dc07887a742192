"""Each allocation fails in turn within the libraries that read the rarer kinds of file."""

import numpy as np
from emulation import needs_emulator
from files import saved
from PIL import Image
from pngs import make_png
from test_faults import assert_every_fault_is_handled
from test_jpeg import END, ink_profile

pytestmark = needs_emulator


def test_rare_files_without_memory(cuimg):
    folder = cuimg.folder / "in"
    folder.mkdir()
    inks = saved(Image.new("CMYK", (8, 8), (9, 99, 199, 9)), "JPEG", icc_profile=ink_profile())
    (folder / "padded.jpg").write_bytes(inks[: -len(END)] + bytes(99) + END)
    (folder / "interlaced.png").write_bytes(make_png(np.eye(9, dtype=np.uint8), interlaced=True))
    assert_every_fault_is_handled(cuimg, "memory", "copy", "--format", "npy", "--threads", "1")
