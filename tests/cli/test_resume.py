"""Runs that are cut short, and carried on."""

import os
import random
import signal
import subprocess

import pytest
from trees import RECORD, age, hash_path, make_tree, picture, snapshot, statuses

NAMES = ["a.png", "b.png", "sub/c.png"]


def redone(cuimg, steps, *options):
    report = statuses(cuimg(steps, "in", "out", "--resume", "--report", "-", *options).stdout)
    assert set(report.values()) <= {"ok", "skipped"}
    return sorted(name.removeprefix("in/") for name, status in report.items() if status == "ok")


def age_everything(folder):
    for path in folder.rglob("*"):
        age(path, 10)


def test_only_what_is_missing_or_stale_is_redone(cuimg, tmp_path):
    make_tree(tmp_path / "in", [*NAMES, "d.png"])
    assert len(redone(cuimg, "gray")) == 4
    age_everything(tmp_path)
    recorded = (tmp_path / "out" / RECORD).stat().st_mtime_ns
    assert redone(cuimg, "gray", "--threads", "3", "--device", "cpu") == []
    (tmp_path / "out" / "a.png").unlink()
    (tmp_path / "out" / "d.png").write_bytes(b"")
    picture(tmp_path / "in" / "sub" / "c.png", seed=9)
    assert redone(cuimg, "gray") == ["a.png", "d.png", "sub/c.png"]
    assert (tmp_path / "out" / RECORD).stat().st_mtime_ns == recorded
    cuimg("gray", "in", "fresh")
    assert snapshot(tmp_path / "out") == snapshot(tmp_path / "fresh")


@pytest.mark.parametrize(
    "change",
    [
        "copy",
        "gray --compression 1",
        "gray --quality 50",
        "gray --strip",
        "gray --no-orient",
        "gray --first-frame",
    ],
)
def test_another_recipe_redoes_everything(cuimg, tmp_path, change):
    make_tree(tmp_path / "in", NAMES)
    cuimg("gray", "in", "out")
    assert redone(cuimg, *change.split()) == NAMES
    assert redone(cuimg, *change.split()) == []


def test_a_change_of_recipe_is_seen_by_later_shards(cuimg, tmp_path):
    make_tree(tmp_path / "in", NAMES)
    for steps in ["gray", "copy"] * 3:
        shares = [redone(cuimg, steps, "--shard", f"{i}/3") for i in range(3)]
        assert sorted(name for share in shares for name in share) == NAMES


def test_a_changed_matrix_redoes_everything(cuimg, tmp_path):
    make_tree(tmp_path / "in", NAMES)
    (tmp_path / "kernel").write_text("1 2 1\n")
    cuimg("convolve=kernel", "in", "out")
    age_everything(tmp_path)
    assert redone(cuimg, "convolve=kernel") == []
    (tmp_path / "kernel").write_text("1 4 1\n")
    assert redone(cuimg, "convolve=kernel") == NAMES


def test_without_the_record_nothing_is_replaced_then_or_later(cuimg, tmp_path):
    make_tree(tmp_path, ["out/a.png", "in/a.png", "in/b.png"])
    age(tmp_path / "out" / "a.png", 100)
    before = snapshot(tmp_path)
    for _ in range(2):
        assert "no batch record" in cuimg.error("gray", "in", "out", "--resume", status=2)
    assert snapshot(tmp_path) == before


def test_a_record_is_no_leave_to_replace_inputs(cuimg, tmp_path):
    make_tree(tmp_path / "in", NAMES)
    cuimg("gray", "in", "out")
    assert "--overwrite" in cuimg.error("copy", "out", "out", "--resume", status=2)


def test_the_same_command_resumes_with_its_report(cuimg, tmp_path):
    make_tree(tmp_path / "in", NAMES)
    for status in ["ok", "skipped"]:
        cuimg("gray", "in", "out", "--resume", "--report", "out/report")
        assert list(statuses((tmp_path / "out" / "report").read_bytes()).values()) == [status] * 3


def test_each_shard_clears_up_only_its_own_drafts(cuimg, tmp_path):
    make_tree(tmp_path / "in", NAMES)
    cuimg("gray", "in", "out")
    draft = tmp_path / "out" / "sub" / f".cuimg-draft-{hash_path('c.png'):x}-1-2"
    draft.write_text("half a file")
    owner = hash_path("sub/c.png") % 2
    redone(cuimg, "gray", "--shard", f"{1 - owner}/2")
    assert draft.exists()
    redone(cuimg, "gray", "--shard", f"{owner}/2")
    assert not draft.exists()


def interrupt(cuimg, words, number, after_files):
    """Sends the signal once so many files were made. Returns the exit code."""
    command = [cuimg.path, *words, "--threads", "3", "--report", "-"]
    with subprocess.Popen(
        command,
        cwd=cuimg.folder,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        for line in process.stdout:
            after_files -= b'"ok"' in line
            if after_files == 0:
                process.send_signal(number)
                break
        process.communicate()
    return process.returncode


def slow_tree(root):
    """Files that each take several writes and some milliseconds."""
    make_tree(root, [f"d{i % 4}/{i}.ppm" for i in range(60)], size=(400, 300))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_run_that_is_killed_and_resumed_equals_an_unbroken_one(cuimg, tmp_path, number):
    slow_tree(tmp_path / "in")
    options = ["--format", "png", "--compression", "1", "--resume"]
    cuimg("copy", "in", "unbroken", *options)
    unbroken = snapshot(tmp_path / "unbroken")
    moments = random.Random(number)
    codes = []
    while 0 not in codes:
        codes.append(
            interrupt(cuimg, ["copy", "in", "out", *options], number, moments.randint(1, 9))
        )
        for name, contents in snapshot(tmp_path / "out").items():
            if number != signal.SIGKILL or ".cuimg-draft-" not in name:
                assert contents == unbroken[name]
    assert set(codes) == {-number, 0}
    assert snapshot(tmp_path / "out") == unbroken


def test_resuming_in_place_changes_each_file_exactly_once(cuimg, tmp_path):
    slow_tree(tmp_path / "in")
    cuimg("invert", "in", "unbroken")
    moments = random.Random(1)
    words = ["invert", "in", "in", "-f", "--resume"]
    while interrupt(cuimg, words, signal.SIGKILL, moments.randint(1, 9)) != 0:
        pass
    assert snapshot(tmp_path / "in") == snapshot(tmp_path / "unbroken")


def test_a_signal_ends_a_run_that_waits_for_input(cuimg, tmp_path):
    os.mkfifo(tmp_path / "slow.png")
    with (
        subprocess.Popen([cuimg.path, "gray", "slow.png", "out.png"], cwd=tmp_path) as process,
        open(tmp_path / "slow.png", "wb"),
    ):
        process.terminate()
        assert process.wait(10) == -signal.SIGTERM
    assert os.listdir(tmp_path) == ["slow.png"]
