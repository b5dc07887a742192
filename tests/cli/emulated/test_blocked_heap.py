"""A successful allocation may leave ENOMEM in errno, which is no failure."""

import pytest
from emulation import environment, needs_emulator
from pictures import noise
from PIL import Image
from tiffs import EXTRA_SAMPLES, LZW, assemble, page
from trees import snapshot

pytestmark = needs_emulator


@pytest.mark.parametrize("output", ["webp", "webp --lossless", "tif", "png", "jpg"])
def test_the_outputs_are_the_same(cuimg, rng, output):
    folder = cuimg.folder / "in"
    folder.mkdir()
    for name, channels in {"a.webp": 4, "b.png": 4, "c.jpg": 3, "d.gif": 3}.items():
        Image.fromarray(noise(rng, 9, 7, channels)).save(folder / name)
    # libtiff warns that nothing describes the fourth sample.
    picture = page(noise(rng, 9, 7, 4), {EXTRA_SAMPLES: None}, compression=LZW)
    (folder / "e.tif").write_bytes(assemble(picture))
    steps = "flatten" if output == "jpg" else "copy"
    options = ("--format", *output.split())
    cuimg(steps, "in", "plain", *options)
    cuimg(steps, "in", "blocked", *options, env=environment(CUIMG_TEST_MACHINE="blocked-heap"))
    assert snapshot(cuimg.folder / "blocked") == snapshot(cuimg.folder / "plain")
