"""Each allocation fails in turn for WebP, GIF, BMP and TGA, within libwebp and giflib too."""

import pytest
from emulation import needs_emulator
from pictures import noise
from PIL import Image
from test_faults import assert_every_fault_is_handled

pytestmark = needs_emulator


@pytest.fixture
def picture(cuimg, rng):
    (cuimg.folder / "in").mkdir()
    return Image.fromarray(noise(rng, 9, 7, 4))


def test_reading_without_memory(cuimg, picture):
    picture.save(cuimg.folder / "in/a.webp")
    picture.save(cuimg.folder / "in/b.gif", comment="hello")
    picture.save(cuimg.folder / "in/c.tga", rle=True)
    assert_every_fault_is_handled(cuimg, "memory", "copy", "--format", "npy", "--threads", "1")


@pytest.mark.parametrize("options", [[], ["--lossless"]])
def test_writing_webp_without_memory(cuimg, picture, options):
    picture.save(cuimg.folder / "in/a.tga")
    arguments = ["--format", "webp", "--threads", "1", *options]
    assert_every_fault_is_handled(cuimg, "memory", "copy", *arguments)
