"""libwebp misreports some failed allocations, as damage or as success."""

from emulation import needs_emulator
from pictures import noise
from PIL import Image
from test_faults import assert_every_fault_is_handled

pytestmark = needs_emulator


def test_each_allocation_fails(cuimg, rng):
    """Alpha goes through the lossless codec."""
    (cuimg.folder / "in").mkdir()
    Image.fromarray(noise(rng, 9, 7, 4)).save(cuimg.folder / "in/a.webp")
    assert_every_fault_is_handled(cuimg, "memory", "copy", "--threads", "1")
