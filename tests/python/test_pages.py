"""The pages of stacks, against tifffile."""

import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import cuimg

tifffile = pytest.importorskip("tifffile")


@pytest.fixture
def stack():
    """Five pages, which a.tif and a.pgm hold."""
    pixels = np.random.default_rng(1).integers(0, 65536, (5, 8, 9), np.uint16)
    tifffile.imwrite("a.tif", pixels, photometric="minisblack")
    pages = (b"P5 9 8 65535\n" + page.astype(">u2").tobytes() for page in pixels)
    Path("a.pgm").write_bytes(b"".join(pages))
    return pixels


@pytest.mark.parametrize("name", ["a.tif", "a.pgm"])
def test_any_page_is_loaded(stack, name):
    for file in (name, Path(name).read_bytes()):
        pages = pickle.loads(pickle.dumps(cuimg.Pages(file, "invert")))
        assert len(pages) == 5
        assert_array_equal(np.stack(pages), 65535 - stack, strict=True)
        for page in (3, 0, 4, -1, -5):
            assert_array_equal(pages[page], 65535 - stack[page])
            assert_array_equal(cuimg.load(file, page=page), stack[page])
        for page in (5, -6):
            with pytest.raises(cuimg.UsageError, match=f"no page {page} among 5"):
                cuimg.load(file, page=page)
            with pytest.raises(IndexError):
                pages[page]


def test_a_large_tiff_stays_on_disk(stack):
    os.truncate("a.tif", 17 << 20)
    pages = cuimg.Pages("a.tif")
    assert_array_equal(list(pages), stack)
    os.remove("a.tif")
    with pytest.raises(FileNotFoundError, match=r"^a.tif: .*at index 2"):
        pages[2]


def test_a_cut_stack_gives_the_pages_that_it_has(stack):
    os.truncate("a.pgm", os.path.getsize("a.pgm") - 9)
    assert_array_equal(cuimg.load("a.pgm", page=3), stack[3])
    with pytest.raises(cuimg.CorruptError, match=r"^a.pgm: "):
        list(cuimg.Pages("a.pgm"))


def test_another_image_is_one_page_but_an_animation_is_refused(picture):
    frames = [Image.fromarray(picture()) for _ in range(2)]
    frames[0].save("a.tga")
    assert_array_equal(list(cuimg.Pages("a.tga")), frames[:1])
    frames[0].save("a.gif", append_images=frames[1:])
    with pytest.raises(cuimg.UnsupportedError, match=r"^a.gif: .*first_frame"):
        cuimg.Pages("a.gif")
    with pytest.raises(cuimg.MissingFileError, match=r"^none.tif: "):
        cuimg.Pages("none.tif")
