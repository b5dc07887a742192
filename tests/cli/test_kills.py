"""Runs that are cut short at each call that changes the disk, or overtaken there by another."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess

import pytest
from interference import DISKS, RunEndedError, interfering, paused
from trees import RECORD, await_tick, make_tree, snapshot, statuses

NAMES = ["a.ppm", "sub/b.ppm"]


def all_skipped(cuimg, *words):
    return set(statuses(cuimg(*words, "--resume", "--json").stdout).values()) == {"skipped"}


@pytest.mark.parametrize(
    ("target", "disk"), [*(("out", disk) for disk in DISKS), ("in", "local"), ("in", "nfs")]
)
def test_the_same_command_finishes_after_a_kill_at_any_call(cuimg, tmp_path, target, disk):
    make_tree(tmp_path / "start" / "in", NAMES)
    cuimg("invert", "start/in", "unbroken")
    cuimg("flip=h", "start/in/a.ppm", "start/out/")
    work = tmp_path / "work"
    words = ["invert", "work/in", f"work/{target}", "--resume", "--threads", "1"]
    words += ["--overwrite"] * (target == "in")
    for turn in itertools.count(1):
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(tmp_path / "start", work)
        first = cuimg(*words, status=None, env=interfering(f"change:{turn}", disk=disk))
        cuimg(*words, env=interfering(disk=disk))
        assert snapshot(work / target) == snapshot(tmp_path / "unbroken"), turn
        if first.returncode != -signal.SIGKILL:
            break
        if disk != "bucket":
            assert [name for name in os.listdir(work / target) if name[0] == "."] == [RECORD], turn
    assert first.returncode == 0 and turn > 3 * len(NAMES)


@pytest.mark.parametrize("host", ["one", "two"])
@pytest.mark.parametrize("earlier", [1, 5], ids=["compacting", "appending"])
def test_a_run_that_is_overtaken_while_it_merges_loses_no_entry(cuimg, tmp_path, host, earlier):
    make_tree(tmp_path, ["slow.ppm", "quick.ppm", *(f"in/{i}.ppm" for i in range(earlier))])
    words = ["invert", "in", "slow.ppm", "quick.ppm", "out"]
    first_of_merging = 9
    with contextlib.suppress(RunEndedError):
        for turn in itertools.count(first_of_merging):
            shutil.rmtree(tmp_path / "out", ignore_errors=True)
            cuimg("invert", "in", "out", env=interfering(later=True))
            machine = {"disk": "nfs", "later": True, "host": "one"}
            with paused(cuimg, "invert slow.ppm out", f"change:{turn}", **machine) as slow:
                other = interfering(**machine | {"host": host})
                report = statuses(cuimg(*words, "--resume", "--json", env=other).stdout)
                assert [name for name in report if report[name] != "skipped"] == ["quick.ppm"]
            assert slow.returncode == 0
            assert all_skipped(cuimg, *words), turn
    assert turn > first_of_merging + 4


def test_a_draft_that_is_still_linked_to_its_output_is_not_in_the_way(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.ppm"])
    cuimg("copy", "in", "out", status=-signal.SIGKILL, env=interfering("remove:1", disk="nfs"))
    assert (tmp_path / "out" / "a.ppm").stat().st_nlink == 2
    await_tick(tmp_path)
    cuimg("invert", "in", "out", "--resume")
    assert list(snapshot(tmp_path / "out")) == ["a.ppm"]


def test_the_log_of_a_run_at_work_is_left_to_it(cuimg, tmp_path):
    make_tree(tmp_path, ["in/a.ppm", "in/b.ppm", "x.ppm", "y.ppm"])
    cuimg("invert", "x.ppm", "out/")
    with paused(cuimg, "invert in out", "create:3"):
        cuimg("invert", "x.ppm", "y.ppm", "out", "-f")
    assert all_skipped(cuimg, "invert", "in", "x.ppm", "y.ppm", "out")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_that_can_be_caught_leaves_no_draft(cuimg, tmp_path, number):
    make_tree(tmp_path / "in", NAMES)
    cuimg(
        *["invert", "in", "out", "--threads", "1"],
        status=-number,
        env=interfering("write:4", number, disk="nfs"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert list(snapshot(tmp_path / "out")) == ["a.ppm"]
    assert "--resume" in cuimg.error("invert", "in", "out", status=2)


def test_a_signal_ends_a_run_that_waits_for_input(cuimg, tmp_path):
    os.mkfifo(tmp_path / "slow.png")
    with (
        subprocess.Popen([cuimg.path, "gray", "slow.png", "out.png"], cwd=tmp_path) as process,
        open(tmp_path / "slow.png", "wb"),
    ):
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["slow.png"]
