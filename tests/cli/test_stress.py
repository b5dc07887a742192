"""Runs that lack memory or descriptors, and runs whose surroundings change under them."""

import contextlib
import os
import subprocess

from trees import is_gray_of, make_tree, names_in, snapshot


@contextlib.contextmanager
def held_up(cuimg, *args):
    """A run whose first input is a pipe. It has planned and begun, and goes on after the block."""
    pipe = cuimg.folder / "first.png"
    os.mkfifo(pipe)
    words = [cuimg.path, args[0], pipe.name, *args[1:], "--threads", "1"]
    picture = (cuimg.folder / "in" / "a.png").read_bytes()
    with subprocess.Popen(words, cwd=cuimg.folder, stderr=subprocess.PIPE, text=True) as run:
        with pipe.open("wb") as feed:
            yield run
            feed.write(picture)
        run.errors = run.communicate()[1].splitlines()


def test_runs_share_an_output_only_with_one_recipe(cuimg, tmp_path):
    make_tree(tmp_path, ["in/a.png", "more/b.png"])
    with held_up(cuimg, "gray", "in", "out") as run:
        before = snapshot(tmp_path / "out")
        assert "another run" in cuimg.error("invert", "in", "out", "--resume", status=2)
        assert snapshot(tmp_path / "out") == before
        cuimg("gray", "more", "out")
    assert run.returncode == 0
    cuimg("copy", "in", "out", "--resume")
    assert not is_gray_of(tmp_path / "out" / "a.png", tmp_path / "in" / "a.png")


def test_files_that_vanish_shrink_or_appear_fail_alone(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "b.png", "c.png", "d.png"])
    with held_up(cuimg, "gray", "in", "out") as run:
        (tmp_path / "in" / "a.png").unlink()
        os.truncate(tmp_path / "in" / "b.png", 60)
        (tmp_path / "out" / "c.png").write_text("not ours")
    assert run.returncode == 3
    assert run.errors == [
        "cuimg: in/a.png: cannot open: No such file or directory",
        "cuimg: in/b.png: truncated: the file ends within its IDAT chunk",
        "cuimg: out/c.png: the output exists, and was left as it is",
    ]
    assert names_in(tmp_path / "out") == ["c.png", "d.png", "first.png"]
    assert (tmp_path / "out" / "c.png").read_text() == "not ours"
