"""verify with a GPU that is unusable, or that gives wrong results."""

import json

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


@pytest.mark.parametrize("count", [1, 3])
def test_verify_finds_one_wrong_bit_on_any_page(cuimg, rng, count):
    pages = [b"P5 9 8 255\n" + rng.bytes(72) for _ in range(count)]
    (cuimg.folder / "a.pgm").write_bytes(b"".join(pages))
    args = ("verify", "smooth", "a.pgm", "--pages", "--json", "--threads", "1")
    assert json.loads(cuimg(*args).stdout)["ok"]
    for page in range(1, count + 1):
        result = cuimg(*args, status=1, env=environment(CUIMG_FAULT=f"bit:{page}"))
        expected = {"ok": False, "page": page, "max_diff": 1, "differing_pixels": 1}
        assert json.loads(result.stdout).items() >= expected.items()
