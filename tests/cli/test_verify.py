"""verify and devices, with a GPU and without."""

import json
import os

import numpy as np
import pytest
from pictures import noise


@pytest.mark.parametrize("command", ["devices", "verify smooth a.npy", "stats a.npy --device cuda"])
def test_without_a_gpu_the_cause_is_named(cuimg, tmp_path, command):
    if "emulated" in cuimg.path.name:
        pytest.skip("the emulator cannot be hidden")
    np.save(tmp_path / "a.npy", np.zeros((2, 2), np.uint8))
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    line = cuimg.error(*command.split(), status=4, env=hidden)
    assert any(word in line for word in ("driver", "CUDA"))


def test_usage_is_checked_before_the_gpu(cuimg):
    assert "'smooth'" in cuimg.error("verify", "smoth", "a.png", status=2)
    assert "--device cpu" in cuimg.error("verify", "smooth", "a.png", "--device", "cpu", status=2)


@pytest.mark.usefixtures("needs_gpu")
def test_devices_lists_a_usable_gpu(cuimg):
    gpus = [json.loads(line) for line in cuimg("devices", "--json").stdout.splitlines()]
    assert [gpu["index"] for gpu in gpus] == list(range(len(gpus)))
    assert any(gpu["usable"] and gpu["name"] and gpu["memory_bytes"] > 0 for gpu in gpus)


@pytest.mark.usefixtures("needs_gpu")
def test_verify_reports_each_file_and_writes_nothing(cuimg, tmp_path, rng):
    np.save(tmp_path / "a.npy", noise(rng, 40, 30, 3))
    np.save(tmp_path / "b.npy", noise(rng, 9, 50, 2, np.uint16))
    np.save(tmp_path / "float.npy", noise(rng, 9, 9, 1, np.float32))
    (tmp_path / "torn.pgm").write_bytes(b"P5 9 9 255 x")
    result = cuimg("verify", "gray,smooth,resize=50%", ".", "--json", status=3)
    *files, summary = map(json.loads, result.stdout.splitlines())
    assert [(found["a"], found["max_diff"]) for found in files] == [
        ("./a.npy", 0),
        ("./b.npy", 0),
        ("./float.npy", 0),
        ("./torn.pgm", None),
    ]
    assert (summary["pairs"], summary["different"], summary["failed"]) == (4, 0, 1)
    assert cuimg("verify", "smooth", "a.npy").stdout == b"a.npy: equal\n"
    assert len(list(tmp_path.iterdir())) == 4
