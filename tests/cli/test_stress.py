"""Runs that lack memory or descriptors, and runs whose surroundings change under them."""

import contextlib
import os
import resource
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


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def test_fewer_descriptors_than_threads(cuimg, tmp_path):
    make_tree(tmp_path / "in", [f"{i}.ppm" for i in range(24)], size=(500, 400))
    cuimg("median=5", "in", "one", "--threads", "1")
    cuimg("median=5", "in", "many", "--threads", "16", preexec_fn=limit(resource.RLIMIT_NOFILE, 6))
    assert snapshot(tmp_path / "many") == snapshot(tmp_path / "one")


def test_a_memory_cap_with_room_for_one_file_is_enough(cuimg, tmp_path):
    """Each file holds 48 MB for flip."""
    make_tree(tmp_path / "in", [f"{i}.ppm" for i in range(8)])
    words = ["resize=4000x4000:filter=nearest,flip=v,crop=9x9+0+0", "--device", "cpu", "in"]
    cuimg(*words, "one", "--threads", "1")
    cuimg(*words, "many", "--threads", "4", preexec_fn=limit(resource.RLIMIT_DATA, 100 << 20))
    assert snapshot(tmp_path / "many") == snapshot(tmp_path / "one")


def test_a_small_address_space_means_fewer_threads(cuimg, tmp_path):
    """Their stacks and heaps would leave nothing for the pictures."""
    make_tree(tmp_path, ["a.ppm"])
    words = ["copy", "a.ppm", "b.ppm", "--timing", "--device", "cpu"]
    assert b"cpu, 1 thread" in cuimg(*words, preexec_fn=limit(resource.RLIMIT_AS, 256 << 20)).stderr


def test_a_report_into_a_closed_pipe_costs_no_image(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "b.png"])
    reader, writer = os.pipe()
    os.close(reader)
    words = [cuimg.path, "gray", "in", "out", "--report", "-"]
    result = subprocess.run(words, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert result.returncode == 3
    assert result.stderr == b"cuimg: standard output: cannot write: Broken pipe\n"
    assert names_in(tmp_path / "out") == ["a.png", "b.png"]
