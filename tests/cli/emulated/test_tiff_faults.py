"""Each allocation fails in turn while TIFF files are read and written, libtiff's too."""

import numpy as np
from emulation import needs_emulator
from files import saved
from PIL import Image
from test_faults import assert_every_fault_is_handled
from test_tiff_metadata import NORTH_UP, geotiff
from tiffs import LZW, assemble, page

pytestmark = needs_emulator


def test_tiff_without_memory(cuimg):
    folder = cuimg.folder / "in"
    folder.mkdir()
    pixels = np.eye(4, dtype=np.uint8)
    pages = [page(pixels, {315: b"Ann Other"}, compression=LZW, predictor=2), page(pixels)]
    (folder / "pages.tif").write_bytes(assemble(*pages))
    (folder / "map.tif").write_bytes(geotiff(NORTH_UP))
    (folder / "scan.tif").write_bytes(saved(Image.new("1", (9, 9)), "TIFF", compression="group4"))
    assert_every_fault_is_handled(cuimg, "memory", "flip=h", "--threads", "1")
