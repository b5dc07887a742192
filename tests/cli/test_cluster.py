"""The job scripts that can run without a scheduler."""

import os
import subprocess
from types import SimpleNamespace

from conftest import ROOT
from trees import make_tree, snapshot, statuses

NAMES = [f"{i}.png" for i in range(12)]


def run_script(cuimg, name, *args, **variables):
    path = f"{cuimg.path.parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [ROOT / "samples" / "cluster" / name, *args, "gray", "in put", "out", "--json"],
        cwd=cuimg.folder,
        capture_output=True,
        env={**os.environ, "PATH": path, **variables},
    )


def test_a_process_for_each_device_covers_the_tree_and_passes_on_a_failure(cuimg, tmp_path):
    make_tree(tmp_path / "in put", NAMES)
    cuimg("gray", "in put", "whole")
    (tmp_path / "in put" / "bad.png").touch()
    result = run_script(cuimg, "each-gpu.sh", DEVICES="cpu cpu cpu")
    assert result.returncode == 3
    assert sorted(statuses(result.stdout).values()) == ["failed"] + ["ok"] * len(NAMES)
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "whole")


def test_the_tasks_of_an_array_cover_the_tree_once(cuimg, tmp_path):
    make_tree(tmp_path / "in put", NAMES)
    tasks = [run_script(cuimg, "slurm-array.sh", "3", SLURM_ARRAY_TASK_ID=i) for i in "012"]
    assert statuses(b"".join(task.stdout for task in tasks)) == {f"in put/{n}": "ok" for n in NAMES}


def test_the_devices_share_all_cores_whatever_openmp_is_told(tmp_path):
    stand_in = tmp_path / "cuimg"
    stand_in.write_text('#!/bin/sh\necho "$@"\n')
    stand_in.chmod(0o755)
    command = SimpleNamespace(path=stand_in, folder=tmp_path)
    result = run_script(command, "each-gpu.sh", DEVICES="cpu", OMP_NUM_THREADS="1")
    assert f"--threads {len(os.sched_getaffinity(0))} ".encode() in result.stdout
