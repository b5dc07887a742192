"""An output is whole or absent, and nothing is replaced unasked."""

import errno
import os
import resource
import shutil
import stat
import struct
import subprocess

import pytest
from interference import interfering, paused
from trees import await_tick, is_gray_of, make_tree, picture, refused, rewrite_unseen, snapshot


def test_a_glob_of_two_files_does_not_destroy_the_second(cuimg, tmp_path):
    make_tree(tmp_path, ["a.png", "b.png"])
    assert "--overwrite" in refused(cuimg, "gray a.png b.png")
    assert "--overwrite" in refused(cuimg, "gray a.png b.png --resume")
    cuimg("gray", "a.png", "b.png", "--overwrite")
    assert is_gray_of(tmp_path / "b.png", tmp_path / "a.png")


def test_one_existing_output_stops_the_whole_batch(cuimg, tmp_path):
    make_tree(tmp_path, ["in/a.png", "in/z/z.png", "out/z/z.png"])
    assert "out/z/z.png already exists" in refused(cuimg, "gray in out")


def test_an_empty_file_is_replaced_and_keeps_its_mode(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    (tmp_path / "out.png").touch(0o600)
    cuimg("gray", "in.png", "out.png")
    assert is_gray_of(tmp_path / "out.png", tmp_path / "in.png")
    assert stat.S_IMODE((tmp_path / "out.png").stat().st_mode) == 0o600


def test_a_new_file_follows_the_umask(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    cuimg("gray", "in.png", "out.png", umask=0o027)
    assert stat.S_IMODE((tmp_path / "out.png").stat().st_mode) == 0o640


@pytest.mark.parametrize("operands", ["d/a.png d/a.png", "d/a.png ./d/", "d d"])
def test_a_file_is_its_own_output_only_when_asked(cuimg, tmp_path, operands):
    picture(tmp_path / "original.png")
    picture(tmp_path / "d" / "a.png")
    (tmp_path / "d" / "a.png").chmod(0o604)
    assert "--overwrite" in refused(cuimg, f"gray {operands}")
    cuimg("gray", *operands.split(), "-f")
    assert is_gray_of(tmp_path / "d" / "a.png", tmp_path / "original.png")
    assert stat.S_IMODE((tmp_path / "d" / "a.png").stat().st_mode) == 0o604


def test_a_failure_leaves_the_old_output(cuimg, tmp_path):
    picture(tmp_path / "out.png")
    picture(tmp_path / "in.png", size=(600, 600))
    damaged = bytearray((tmp_path / "in.png").read_bytes())
    damaged[-100] ^= 1
    (tmp_path / "in.png").write_bytes(damaged)
    before = snapshot(tmp_path)
    assert cuimg.error("copy", "in.png", "out.png", "-f", status=3).startswith("cuimg: in.png: ")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "words",
    [
        "gray in out --format png -f",
        "gray in/a.png other/a.png out -f",
        "gray in other out",
        "gray in/a.png in/a.png out",
        *(f"gray in out --format png --shard {i}/3" for i in range(3)),
    ],
)
def test_two_inputs_never_share_an_output(cuimg, tmp_path, words):
    make_tree(tmp_path, ["in/a.png", "in/a.ppm", "other/a.png"])
    assert "would both be written to out/a.png" in refused(cuimg, words)


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_sameness_goes_by_the_file_and_not_its_name(cuimg, tmp_path, link):
    make_tree(tmp_path, ["in/a.png", "in/b.png", "twice/a.png"])
    (tmp_path / "out").mkdir()
    link(tmp_path / "in" / "b.png", tmp_path / "out" / "a.png")
    assert "is also the input in/b.png" in refused(cuimg, "gray in out -f")
    link(tmp_path / "twice" / "a.png", tmp_path / "twice" / "b.png")
    assert "would both be written" in refused(cuimg, "gray in twice -f")


def test_an_output_in_the_tree_above_is_not_another_input(cuimg, tmp_path):
    make_tree(tmp_path, ["d/d/a.png", "d/a.png"])
    assert "is also the input d/a.png" in refused(cuimg, "gray d . -f")


@pytest.mark.parametrize(
    ("words", "role"),
    [
        ("gray in out -f --report in/a.png", "an input"),
        ("gray in out -f --report ./out//a.png", "an output"),
        ("gray in out -f --report out/.cuimg", "the batch record"),
        ("gray --files-from list out -f --report list", "the list of inputs"),
        ("matmul:left=m.npy in/a.png m.npy -f", "an output"),
        ("matmul:left=m.npy in/a.png out.npy -f --report m.npy", "a step's file"),
    ],
)
def test_side_files_replace_nothing_that_is_in_use(cuimg, tmp_path, words, role):
    picture(tmp_path / "in" / "a.png")
    (tmp_path / "list").write_text("in/a.png\n")
    (tmp_path / "m.npy").write_text("1 1 1 1 1 1 1\n")
    assert f"and {role}" in refused(cuimg, words)


@pytest.mark.parametrize("words", ["--report notes", "--report notes --resume"])
def test_a_report_replaces_nothing_unasked(cuimg, tmp_path, words):
    picture(tmp_path / "in" / "a.png")
    (tmp_path / "notes").write_text("mine")
    assert "--overwrite" in refused(cuimg, f"gray in out {words}")


def test_a_strange_file_in_the_place_of_the_record_is_kept(cuimg, tmp_path):
    picture(tmp_path / "in" / "a.png")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / ".cuimg").write_text("cuimg batch record 99\n")
    assert "not a batch record" in refused(cuimg, "gray in out --resume")


def test_a_file_that_appears_during_the_run_is_kept(cuimg, tmp_path):
    picture(tmp_path / "real.png")
    os.mkfifo(tmp_path / "slow.png")
    command = [cuimg.path, "gray", "slow.png", "out.png"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        with open(tmp_path / "slow.png", "wb") as pipe:  # opens once the plan has been checked
            (tmp_path / "out.png").write_text("mine")
            pipe.write((tmp_path / "real.png").read_bytes())
        assert b"out.png: the output exists" in process.stderr.read()
    assert process.returncode == 3
    assert (tmp_path / "out.png").read_text() == "mine"
    assert len(os.listdir(tmp_path)) == 3


def test_a_link_is_written_through(cuimg, tmp_path):
    make_tree(tmp_path, ["in.png", "far/target.png"])
    (tmp_path / "link.png").symlink_to("far/target.png")
    assert "--overwrite" in refused(cuimg, "gray in.png link.png")
    cuimg("gray", "in.png", "link.png", "-f")
    assert (tmp_path / "link.png").is_symlink()
    assert is_gray_of(tmp_path / "far" / "target.png", tmp_path / "in.png")


def test_a_link_to_nowhere_is_not_replaced_unasked(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    (tmp_path / "link.png").symlink_to("unmounted/target.png")
    assert "--overwrite" in refused(cuimg, "gray in.png link.png")


def test_a_pipe_is_written_to_and_stays_one(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([cuimg.path, "gray", "in.png", "pipe", "-f"], cwd=tmp_path) as process:
        received = (tmp_path / "pipe").read_bytes()
    assert process.returncode == 0
    assert (tmp_path / "pipe").is_fifo()
    assert received == cuimg("gray", "in.png", "-").stdout


def test_a_link_to_standard_output_reaches_the_open_file(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    (tmp_path / "stdout").symlink_to("/proc/self/fd/1")
    with open(tmp_path / "captured", "w+b") as captured:
        subprocess.run(
            [cuimg.path, "gray", "in.png", "stdout"], cwd=tmp_path, stdout=captured, check=True
        )
        captured.seek(0)
        assert captured.read() == cuimg("gray", "in.png", "-").stdout


@pytest.mark.parametrize(
    ("output", "cause"),
    [("missing/out.png", "No such file"), ("in.png/out.png", "Not a directory")],
)
def test_an_unwritable_output_is_named(cuimg, tmp_path, output, cause):
    picture(tmp_path / "in.png")
    assert f"{output}: cannot write: {cause}" in cuimg.error("gray", "in.png", output, status=3)


def test_a_write_that_fails_midway_leaves_nothing(cuimg, tmp_path):
    picture(tmp_path / "in.ppm", size=(600, 600))
    line = cuimg.error(
        *["copy", "in.ppm", "out.ppm"],
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000)),
    )
    assert line == "cuimg: out.ppm: cannot write: File too large"
    assert os.listdir(tmp_path) == ["in.ppm"]


ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"
NOBODY = 65534


def acl(user, rights):
    """Gives the owner everything, one user `rights`, and the group and others nothing."""
    entries = [(1, 6, -1), (2, rights, user), (4, 0, -1), (16, rights, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip(f"the file system has no {name}")


def attributes(path):
    status = path.stat()
    extended = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, status.st_mode, extended


@pytest.mark.parametrize("has_acl", [False, True])
def test_a_replaced_file_keeps_its_attributes_and_gains_none(cuimg, tmp_path, has_acl):
    make_tree(tmp_path, ["in.png", "d/out.png"])
    out = tmp_path / "d" / "out.png"
    set_attribute(out, "user.rating", b"5\0stars")
    set_attribute(out, "user.empty", b"")
    out.chmod(0o440)
    if has_acl:
        set_attribute(out, ACL, acl(1234, 6))
    set_attribute(out.parent, DEFAULT_ACL, acl(4321, 6))
    if os.geteuid() == 0:
        os.chown(out, NOBODY, NOBODY)
    before = attributes(out)
    cuimg("gray", "in.png", "d/out.png", "-f")
    assert is_gray_of(out, tmp_path / "in.png") and attributes(out) == before


@pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("setpriv"), reason="needs root, to give a file away"
)
def test_a_file_whose_owner_cannot_be_kept_is_not_replaced(cuimg, tmp_path):
    make_tree(tmp_path, ["in.png", "out.png"])
    os.chown(tmp_path / "out.png", NOBODY, NOBODY)
    before = snapshot(tmp_path)
    words = ["setpriv", "--bounding-set=-chown", cuimg.path, "gray", "in.png", "out.png", "-f"]
    result = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 3 and "its owner" in result.stderr
    assert snapshot(tmp_path) == before


def save_anew(path, contents):
    path.with_name("saving").write_bytes(contents)
    path.with_name("saving").rename(path)


@pytest.mark.parametrize("source", ["in.png", "out.png"])
@pytest.mark.parametrize(
    ("at", "disk", "save"),
    [
        ("create:1", "local", rewrite_unseen),
        ("write:1", "nfs", save_anew),
        ("rename:1", "local", save_anew),
        ("rename:1", "local", lambda path, contents: path.write_bytes(contents)),
    ],
)
def test_a_file_that_changes_while_it_is_replaced_is_kept(cuimg, tmp_path, source, at, disk, save):
    make_tree(tmp_path, ["in.png", "out.png"])
    newer = (tmp_path / "out.png").read_bytes()[::-1]
    with paused(cuimg, f"gray {source} out.png -f", at, disk=disk) as run:
        await_tick(tmp_path)
        save(tmp_path / "out.png", newer)
    assert run.returncode == 3 and "was changed meanwhile" in run.errors
    assert (tmp_path / "out.png").read_bytes() == newer
    assert len(os.listdir(tmp_path)) == 2


def test_a_batch_opens_no_pipe_or_device(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "b.png"])
    (tmp_path / "out").mkdir()
    os.mkfifo(tmp_path / "out" / "a.png")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "out" / "b.png").symlink_to("../pipe")
    for words in ["gray in out", "gray in out --resume"]:
        assert "out/a.png and 1 more" in refused(cuimg, words)
    assert "out/b.png: the output is not a file" in cuimg.error("gray", "in", "out", "-f", status=3)
    assert is_gray_of(tmp_path / "out" / "a.png", tmp_path / "in" / "a.png")


def test_a_bucket_without_rename_is_written_but_not_in_place(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "sub/b.png"])
    bucket = interfering(disk="bucket")
    for steps in ["copy", "gray"]:
        cuimg(steps, "in", "bucket", "-f", env=bucket)
        cuimg(steps, "in", "local", "-f")
        assert snapshot(tmp_path / "bucket") == snapshot(tmp_path / "local")
    before = snapshot(tmp_path)
    line = cuimg.error("gray", "in/a.png", "in/a.png", "-f", status=3, env=bucket)
    assert "cannot rename" in line and snapshot(tmp_path) == before
