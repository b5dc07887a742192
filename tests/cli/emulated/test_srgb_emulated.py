"""srgb on the emulated GPU, and with each allocation failing in turn."""

from emulation import needs_emulator
from marked import PICTURE
from test_colour import iccp, tagged
from test_faults import assert_every_fault_is_handled
from test_srgb import P3, assert_same_on_the_gpu

pytestmark = needs_emulator


def test_the_gpu_gives_the_same(cuimg, rng):
    assert_same_on_the_gpu(cuimg, rng)


def test_without_memory(cuimg):
    (cuimg.folder / "in").mkdir()
    (cuimg.folder / "in/a.png").write_bytes(tagged(iccp(P3)))
    PICTURE.save(cuimg.folder / "in/b.gif", comment="for giflib too")
    assert_every_fault_is_handled(cuimg, "memory", "srgb", "--threads", "1")
