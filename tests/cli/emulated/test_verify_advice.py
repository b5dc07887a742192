"""verify needs a GPU, so its messages never advise doing without one."""

import pytest
from emulation import environment, needs_emulator
from trees import make_tree

pytestmark = needs_emulator


@pytest.mark.parametrize("machine", ["no-driver", "no-device", "no-memory"])
def test_verify_advises_no_device_that_it_refuses(cuimg, machine):
    make_tree(cuimg.folder, ["a.png"])
    options = {"status": 4, "env": environment(CUIMG_TEST_MACHINE=machine)}
    assert "--device" in cuimg.error("stats", "a.png", "--device", "cuda", **options)
    assert "--device" not in cuimg.error("verify", "gray", "a.png", **options)
