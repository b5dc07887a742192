"""What --resume skips, makes again and refuses."""

import os
import random
import shutil
import signal
import subprocess

import pytest
from interference import interfering, paused
from trees import (
    RECORD,
    await_tick,
    hash_path,
    is_gray_of,
    make_tree,
    picture,
    refused,
    rewrite_unseen,
    set_date,
    snapshot,
    statuses,
)

NAMES = ["a.png", "b.png", "sub/c.png"]


def redone(cuimg, steps, *options, source="in", target="out", **settings):
    words = [steps, source, target, "--resume", "--json", *options]
    report = statuses(cuimg(*words, **settings).stdout)
    assert set(report.values()) <= {"ok", "skipped"}
    return sorted(n.removeprefix(f"{source}/") for n, status in report.items() if status == "ok")


def changed(cuimg, steps, folder="in"):
    return redone(cuimg, steps, "--overwrite", source=folder, target=folder)


@pytest.fixture
def tree(tmp_path):
    make_tree(tmp_path / "in", NAMES)
    return tmp_path / "in"


@pytest.fixture
def out(cuimg, tree):
    cuimg("gray", "in", "out")
    return cuimg.folder / "out"


def test_only_what_is_missing_or_stale_is_redone(cuimg, tree, out):
    assert redone(cuimg, "gray", "--threads", "3", "--device", "cpu") == []
    (out / "a.png").unlink()
    (out / "b.png").write_bytes(b"")
    picture(tree / "sub" / "c.png", seed=9)
    set_date(tree / "sub" / "c.png", 0)
    assert redone(cuimg, "gray") == NAMES
    cuimg("gray", "in", "fresh")
    assert snapshot(out) == snapshot(cuimg.folder / "fresh")
    assert sorted(os.listdir(out)) == [RECORD, "a.png", "b.png", "sub"]


@pytest.mark.parametrize(
    "change",
    [
        "copy",
        "gray --compression 1",
        "gray --quality 50",
        "gray --quality keep",
        "gray --subsampling 444",
        "gray --progressive",
        "gray --strip",
        "gray --strip=all",
        "gray --strip=gps",
        "gray --no-orient",
        "gray --first-frame",
        "gray --seed 1",
    ],
)
def test_another_recipe_redoes_everything(cuimg, out, change):
    assert redone(cuimg, *change.split()) == NAMES
    assert redone(cuimg, *change.split()) == []


def test_a_matrix_counts_by_its_content(cuimg, tmp_path, tree):
    for name, text in [("kernel", "1 2 1\n"), ("same", "1 2 1\n"), ("older", "1 4 1\n")]:
        (tmp_path / name).write_text(text)
    cuimg("convolve=kernel", "in", "out")
    assert redone(cuimg, "convolve=same") == []
    set_date(tmp_path / "older", 0)
    (tmp_path / "older").rename(tmp_path / "kernel")
    assert redone(cuimg, "convolve=kernel") == NAMES


def test_random_steps_are_drawn_anew_for_another_relative_path(cuimg, tree):
    cuimg("flip=h:chance=0.5", "in/sub", "out/sub")
    assert redone(cuimg, "flip=h:chance=0.5") == NAMES
    assert redone(cuimg, "flip=h:chance=0.5") == []


def test_a_cut_output_is_not_taken_for_the_work_of_a_killed_run(cuimg, out):
    (out / "a.png").write_bytes((out / "a.png").read_bytes()[:-1])
    words = ["gray", "in", "out", "-f", "--threads", "1"]
    cuimg(*words, status=-signal.SIGKILL, env=interfering("rename:1"))
    assert "out/a.png already" in refused(cuimg, "gray in out --resume")


def test_an_input_that_is_edited_during_the_run_is_made_again(cuimg, tree):
    with paused(cuimg, "gray in out", "name:1", later=True):
        await_tick(tree)
        picture(tree / "a.png", seed=9)
    assert redone(cuimg, "gray") == ["a.png"]


@pytest.mark.parametrize("has_record", [False, True])
def test_a_file_of_the_users_is_not_replaced_then_or_later(cuimg, tmp_path, tree, has_record):
    make_tree(tmp_path, ["x.png", "out/a.png"])
    set_date(tmp_path / "out" / "a.png", 0)
    if has_record:
        cuimg("gray", "x.png", "out/")
    for _ in range(2):
        line = refused(cuimg, "gray in out --resume")
        assert "out/a.png already exists, and no batch record" in line and "--overwrite" in line


def test_overwrite_then_replaces_just_the_strange_files(cuimg, out):
    rewrite_unseen(out / "b.png", (out / "b.png").read_bytes()[:-1] + b"!")
    assert "out/b.png" in refused(cuimg, "gray in out --resume")
    assert redone(cuimg, "gray", "--overwrite") == ["b.png"]


def test_an_output_that_is_edited_during_the_run_is_kept(cuimg, out):
    with paused(cuimg, "copy in out --resume", "create:1") as run:
        (out / "b.png").write_text("mine")
    assert (run.returncode, (out / "b.png").read_text()) == (3, "mine")


def test_a_link_to_an_output_is_skipped_but_not_written_through(cuimg, tmp_path, out):
    (out / "a.png").rename(tmp_path / "treasure.png")
    (out / "a.png").symlink_to("../treasure.png")
    assert redone(cuimg, "gray") == []
    assert "out/a.png" in refused(cuimg, "copy in out --resume")


def test_a_second_card_with_the_same_names_loses_no_picture(cuimg, tmp_path, out):
    picture(tmp_path / "card" / "a.png", seed=9)
    assert "from card/a.png" in refused(cuimg, "gray card out --resume")
    (tmp_path / "current").symlink_to("in")
    assert redone(cuimg, "gray", source="current") == []
    (tmp_path / "current").unlink()
    (tmp_path / "current").symlink_to("card")
    refused(cuimg, "gray current out --resume")


def test_each_tree_may_move_by_itself(cuimg, tmp_path, tree, out):
    (tmp_path / "far").mkdir()
    out.rename(tmp_path / "far" / "out")
    picture(tree / "a.png", seed=9)
    assert redone(cuimg, "gray", target="far/out") == ["a.png"]
    tree.rename(tmp_path / "moved")
    assert redone(cuimg, "gray", source="moved", target="far/out") == []
    picture(tmp_path / "moved" / "b.png", seed=8)
    assert redone(cuimg, "gray", source="moved", target="far/out") == ["b.png"]


def test_runs_over_a_tree_and_over_a_part_of_it_know_of_each_other(cuimg, tree):
    cuimg("gray", "in/sub", "out/sub")
    assert redone(cuimg, "gray") == ["a.png", "b.png"]
    cuimg("gray", "in", "other")
    assert redone(cuimg, "gray", source="in/sub", target="other/sub") == []


def test_in_place_a_result_may_move_into_a_part_that_is_run_by_itself(cuimg, tree):
    changed(cuimg, "invert")
    (tree / "a.png").rename(tree / "sub" / "moved.png")
    assert changed(cuimg, "invert", "in/sub") == []


def test_a_single_file_can_be_resumed(cuimg, tmp_path, tree):
    for expected in (["in/a.png"], []):
        assert redone(cuimg, "gray", source="in/a.png", target="b.png") == expected
    for expected in (["in/a.png"], []):
        assert changed(cuimg, "invert", "in/a.png") == expected
    assert changed(cuimg, "invert") == ["b.png", "sub/c.png"]


def test_a_record_is_no_leave_to_replace_inputs(cuimg, out):
    assert "--overwrite" in refused(cuimg, "copy out out --resume")
    assert changed(cuimg, "gray", "out") == NAMES


def test_another_recipe_in_place_needs_a_run_that_does_not_resume(cuimg, tmp_path, tree):
    cuimg("invert,flip=h", "in", "expected")
    assert changed(cuimg, "invert") == NAMES
    assert "already changed in place" in refused(cuimg, "flip=h in in -f --resume")
    words = ["flip=h", "in", "in", "-f", "--threads", "1"]
    cuimg(*words, status=-signal.SIGKILL, env=interfering("rename:2"))
    assert changed(cuimg, "flip=h") == NAMES[1:]
    assert snapshot(tree) == snapshot(tmp_path / "expected")


@pytest.mark.parametrize("copied", [False, True])
def test_in_place_an_original_may_equal_the_result_of_another(cuimg, tmp_path, copied):
    picture(tmp_path / "in" / "a.png")
    cuimg("invert", "in/a.png", "in/b.png")
    await_tick(tmp_path)
    cuimg("invert", "in/a.png", "in", "-f", "--resume")
    if copied:
        shutil.copytree(tmp_path / "in", tmp_path / "copy")
    assert changed(cuimg, "invert", "copy" if copied else "in") == ["b.png"]


def test_in_place_a_copy_of_a_result_is_not_changed_again(cuimg, tree):
    if subprocess.check_output(["stat", "-c", "%W", tree]).strip() == b"0":
        pytest.skip("the file system does not know when a file was created")
    changed(cuimg, "invert")
    await_tick(tree)
    shutil.copy2(tree / "a.png", tree / "copy.png")
    assert changed(cuimg, "invert") == []


@pytest.mark.parametrize("steps", ["invert", "invert,flip=h:chance=0.5"])
def test_in_place_a_result_under_another_extension_outlives_its_original(cuimg, tree, steps):
    words = [steps, "in", "in", "--format", "tif", "-f", "--resume"]
    cuimg(*words)
    for name in NAMES:
        (tree / name).unlink()
    results = snapshot(tree)
    cuimg(*words)
    assert len(results) == len(NAMES) and snapshot(tree) == results


def test_two_runs_in_place_at_once_change_no_file_twice(cuimg, tmp_path, tree):
    cuimg("invert", "in", "expected")
    with paused(cuimg, "invert in in -f --resume", "create:1") as slow:
        assert changed(cuimg, "invert") == NAMES
    assert slow.returncode == 3
    assert changed(cuimg, "invert") == []
    assert snapshot(tree) == snapshot(tmp_path / "expected")


def test_the_same_command_resumes_with_its_report(cuimg, tmp_path, tree):
    for status in ["ok", "skipped"]:
        cuimg("gray", "in", "out", "--resume", "--report", "out/report")
        assert list(statuses((tmp_path / "out" / "report").read_bytes()).values()) == [status] * 3


def test_each_shard_clears_up_only_its_own_drafts(cuimg, out):
    draft = out / "sub" / f".cuimg-draft-{hash_path('c.png'):x}-1-2"
    draft.write_text("half a file")
    owner = hash_path("sub/c.png") % 2
    redone(cuimg, "gray", "--shard", f"{1 - owner}/2")
    assert draft.exists()
    redone(cuimg, "gray", "--shard", f"{owner}/2")
    assert not draft.exists()


def test_a_shuffled_list_is_checked_without_reading_or_listing_much(cuimg, tmp_path):
    """The run is killed if it opens or lists anywhere near as often as there are files."""
    names = [f"in/{i % 2}/{i}.png" for i in range(100)]
    make_tree(tmp_path, names)
    random.Random(1).shuffle(names)
    words = ["gray", "--files-from", "-", "out", "--resume", "-v"]
    for limit in [None, "open:25", "list:25"]:
        run = cuimg(*words, input="\n".join(names).encode(), env=interfering(limit, later=True))
        assert (b"100 up to date" if limit else b"100 files written") in run.stderr


def as_version_1(folder, steps, date):
    """Byte for byte what 0.1.0 writes."""
    (folder / RECORD).write_text(
        "cuimg batch record 1\nformat: by extension\nquality: 92\ncompression: fast\nstrip: no\n"
        f"no-orient: no\nfirst-frame: no\nsteps: {steps}\n"
    )
    set_date(folder / RECORD, date)


@pytest.fixture
def old_out(tree, out):
    as_version_1(out, "gray", 2000)
    for name in NAMES:
        set_date(tree / name, 1000)
        set_date(out / name, 3000)
    return out


def test_version_1_keeps_what_it_calls_up_to_date_for_every_shard(cuimg, tmp_path, old_out):
    for i in range(3):
        assert redone(cuimg, "gray", "--shard", f"{i}/3") == []
        assert (old_out / RECORD).read_text().startswith("cuimg batch record 2\n")
    shutil.copytree(old_out, tmp_path / "copy", copy_function=shutil.copy)
    assert redone(cuimg, "gray", target="copy") == []


@pytest.mark.parametrize(("stale", "date"), [("in/a.png", 4000), ("out/a.png", 1500)])
def test_version_1_is_no_leave_to_replace(cuimg, tmp_path, old_out, stale, date):
    refused(cuimg, "copy in out --resume")
    refused(cuimg, "gray in out --resume --seed 1")
    set_date(tmp_path / stale, date)
    assert "out/a.png already" in refused(cuimg, "gray in out --resume")
    assert redone(cuimg, "gray", "--overwrite") == ["a.png"]


def test_what_version_1_kept_is_not_replaced_later_either(cuimg, tree, old_out):
    assert redone(cuimg, "gray") == []
    picture(tree / "a.png", seed=9)
    assert "out/a.png already" in refused(cuimg, "gray in out --resume")
    await_tick(tree)
    make_tree(cuimg.folder, ["in/new.png", "out/new.png"])
    assert "out/new.png already" in refused(cuimg, "gray in/new.png out --resume")


def test_version_1_in_place_is_finished(cuimg, tree):
    as_version_1(tree, "invert", 2000)
    for name, date in zip(NAMES, [3000, 1000, 1000], strict=True):
        set_date(tree / name, date)
    assert "already changed in place" in refused(cuimg, "gray in in -f --resume")
    assert changed(cuimg, "invert") == NAMES[1:]
    assert changed(cuimg, "invert") == []


def test_a_record_that_went_through_windows_still_counts(cuimg, out):
    (out / RECORD).write_bytes((out / RECORD).read_bytes().replace(b"\n", b"\r\n"))
    assert redone(cuimg, "gray") == []


@pytest.mark.parametrize("damage", [(b"a.png", b"e.png"), (b"record 2", b"record 3")])
def test_a_damaged_record_stops_a_run_in_place(cuimg, tree, damage):
    changed(cuimg, "invert")
    (tree / RECORD).write_bytes((tree / RECORD).read_bytes().replace(*damage))
    assert "not known which files" in refused(cuimg, "invert in in -f --resume")


def test_the_record_does_not_grow_with_the_runs(cuimg, tree, out):
    first = (out / RECORD).stat().st_size
    for seed in range(12):
        picture(tree / "a.png", seed)
        cuimg("gray", "in", "out", "-f")
    assert (out / RECORD).stat().st_size < 6 * first
    assert is_gray_of(out / "a.png", tree / "a.png") and redone(cuimg, "gray") == []


def test_another_recipe_may_not_write_at_the_same_time(cuimg, tree):
    with paused(cuimg, "gray in out", "create:1"):
        assert "another run is writing" in refused(cuimg, "copy in out")
