"""Options, messages, exit codes and the standard streams."""

import contextlib
import io
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from PIL import Image
from trees import is_gray_of, make_tree, picture, snapshot


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "usage: cuimg STEPS INPUT... OUTPUT"),
        ("gray in.png", "usage: cuimg STEPS INPUT... OUTPUT"),
        ("compare in.png", "usage: cuimg compare A B"),
        ("compar in.png out.png", "did you mean 'compare'"),
        ("grey missing.png out.png", "did you mean 'gray'"),
        ("gray in.png out.png --treads 2", "did you mean '--threads'"),
        ("gray in.png out.png --threads", "--threads needs a value"),
        ("gray in.png out.png --threads 0", "from 1 to"),
        ("gray in.png out.png --threads 1.5", "whole number"),
        ("gray in.png out.png --resume=yes", "takes no value"),
        ("gray in.png out.png --device gpu", "auto, cpu, cuda or cuda:N"),
        ("gray in.png out.png --device cuda:", "auto, cpu, cuda or cuda:N"),
        ("gray in.png out.png --shard 2/2", "I from 0 to N-1"),
        ("gray in.png out.png --shard 4294967296/2", "I from 0 to N-1"),
        ("gray in.png out.png --gpu-memory 1X", "a size such as"),
        ("gray in.png out.png --quality 101", "from 1 to 100"),
        ("gray in.png out.png --format heic", "png"),
        ("gray in.png out.png --max-diff 1", "does not apply"),
        ("gray in.png out.png -q 80", "write --quality 80"),
        ("gray in.png out.png --strip gps", "write --strip=gps"),
        ("in.png out.jpg", "the step copy"),
        ("gray in.png out.png -0", "--files-from"),
        ("gray -in.png out.png", "put -- before"),
        ("gray in.png out.xyz", "out.xyz: the extension names no format"),
        ("gray in.png in.png out.png", "need a directory"),
        ("gray . -", "need a directory"),
        ("gray - out/", "standard input"),
        ("gray in.png - --report -", "cannot share"),
    ],
)
def test_wrong_usage_is_explained_and_writes_nothing(cuimg, tmp_path, words, cause):
    picture(tmp_path / "in.png")
    assert cause in cuimg.error(*words.split(), status=2)
    assert os.listdir(tmp_path) == ["in.png"]


@pytest.mark.parametrize(
    "words",
    [
        "-q --threads=2 gray in.png out.png",
        "gray --device cpu in.png -fq out.png",
        "gray in.png out.png --gpu-memory 1.5GiB --max-pixels 1e9",
        "-- gray in.png out.png",
    ],
)
def test_options_stand_anywhere_and_success_is_silent(cuimg, tmp_path, words):
    picture(tmp_path / "in.png")
    result = cuimg(*words.split(), env={**os.environ, "POSIXLY_CORRECT": "1"})
    assert (result.stdout, result.stderr) == (b"", b"")
    assert is_gray_of(tmp_path / "out.png", tmp_path / "in.png")


def test_two_dashes_end_the_options(cuimg, tmp_path):
    picture(tmp_path / "-f.png")
    cuimg("gray", "--", "-f.png", "--out.png")
    assert is_gray_of(tmp_path / "--out.png", tmp_path / "-f.png")


def test_version(cuimg):
    assert re.fullmatch(rb"cuimg \d+\.\d+\.\d+\n", cuimg("--version").stdout)


@pytest.mark.parametrize(("options", "kind"), [([], "PPM"), (["--format", "png"], "PNG")])
def test_standard_streams_keep_the_format_unless_told(cuimg, tmp_path, options, kind):
    pixels = picture(tmp_path / "in.ppm", size=(400, 300))
    result = cuimg("copy", "-", "-", *options, input=(tmp_path / "in.ppm").read_bytes())
    image = Image.open(io.BytesIO(result.stdout))
    assert image.format == kind
    assert np.array_equal(image, pixels)


def test_a_damaged_file_sends_nothing_down_the_pipe(cuimg, tmp_path):
    picture(tmp_path / "in.png", size=(600, 600))
    damaged = bytearray((tmp_path / "in.png").read_bytes())
    damaged[-100] ^= 1
    result = cuimg("copy", "-", "-", input=damaged, status=3)
    assert result.stdout == b""
    assert result.stderr.startswith(b"cuimg: standard input: ")


@pytest.mark.parametrize("words", ["gray in.png -", "gray in.png out.png --dry-run"])
def test_a_full_standard_output_is_an_error(cuimg, tmp_path, words):
    picture(tmp_path / "in.png")
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [cuimg.path, *words.split()], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 3
    assert b"standard output: cannot write: No space left" in result.stderr


def test_messages_escape_what_would_steer_a_terminal(cuimg):
    line = cuimg.error("gray", b"a\n\x1b[2J\xff\xc2\x9b\xc3\xa9.png", "out.png", status=3)
    assert r"a\x0a\x1b[2J\xff\xc2\x9bé.png: cannot open: No such file" in line


def test_exit_codes_rank_usage_then_device_then_files(cuimg, tmp_path):
    picture(tmp_path / "taken.png")
    cuda = ["--device", "cuda:99"]
    cuimg.error("gray", "missing.png", "taken.png", *cuda, status=2)
    cuimg.error("gray", "missing.png", "out.png", *cuda, status=4)
    cuimg.error("gray", "taken.png", "out/", *cuda, status=4)
    cuimg.error("gray", "missing.png", "out.png", status=3)
    assert os.listdir(tmp_path) == ["taken.png"]


def test_a_small_job_leaves_the_gpu_alone(cuimg, tmp_path):
    make_tree(tmp_path / "in", [f"{i}.png" for i in range(20)])
    said = cuimg("gray", "in", "out", "-v").stderr.decode()
    assert "would not repay its start" in said
    assert "starting the GPU" not in said


def test_timing_names_the_device_and_the_stages_in_order(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    steps = ["gray", "blur=2", "sharpen", "rotate=90", "dct", "spectrum"]
    lines = cuimg(",".join(steps), "in.png", "out.png", "--timing").stderr.decode().splitlines()
    assert lines[0].split()[:2] == ["device", "cpu,"]
    stages = [re.fullmatch(r"(.+?) +\d+\.\d+ ms", line)[1] for line in lines[1:]]
    names = [step.split("=")[0] for step in steps]
    assert stages == ["start-up", "read", "decode", *names, "encode", "write", "wall clock"]


def test_threads_follow_the_affinity(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    one_cpu = {min(os.sched_getaffinity(0))}
    result = cuimg(
        "gray", "in.png", "out.png", "-v", preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)
    )
    assert b"cpu, 1 thread " in result.stderr


def on_terminal(cuimg, *args):
    """What the command shows on a terminal, and its exit code."""
    screen, terminal = pty.openpty()
    code = subprocess.call(
        [cuimg.path, *args],
        cwd=cuimg.folder,
        stdout=terminal,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
    )
    os.write(terminal, b"$")
    shown = b""
    while not shown.endswith(b"$"):
        shown += os.read(screen, 4096)
    os.close(terminal)
    os.close(screen)
    return shown[:-1].decode(), code


def test_a_terminal_gets_progress_and_a_summary(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "b.png", "c.png"])
    (tmp_path / "in" / "labels.txt").write_text("cat")
    shown, _ = on_terminal(cuimg, "gray", "in", "out")
    assert re.search(r"\[#+ *\] \d/3, [\d.]+ files/s, \d:\d\d:\d\d left", shown)
    last_line = shown.split("\x1b[K")[-1]
    assert re.fullmatch(r"cuimg: 3 files written in .*, 1 passed over as not images\r\n", last_line)
    assert on_terminal(cuimg, "gray", "in", "quiet", "-q") == ("", 0)
    assert snapshot(tmp_path / "quiet") == snapshot(tmp_path / "out")


def test_an_image_is_not_written_to_a_terminal(cuimg, tmp_path):
    picture(tmp_path / "in.png")
    shown, code = on_terminal(cuimg, "gray", "in.png", "-")
    assert code == 2
    assert "is a terminal" in shown


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("gary", "gray"),
        ("grayscale", "gray"),
        ("sharp", "sharpen"),
        ("gaussian=2", "blur"),
        ("resize=9x9:fit=contain", "inside"),
        ("identify", "info"),
        ("gray --force", "--overwrite"),
        ("gray --max_pixles", "--max-pixels"),
        ("sepia", None),
        ("xy", None),
        ("resize=9x9:fit=squash", None),
        ("gray --recursive", None),
    ],
)
def test_only_what_is_near_is_suggested(cuimg, words, meant):
    message = cuimg.error(*words.split(), "in.png", "out.png", status=2)
    assert re.findall(r"did you mean '(.*)'", message) == ([meant] if meant else [])


@pytest.mark.parametrize(
    "words", ["stats --rows .", "stats .", "info .", "info --json .", "compare . .", "gray . o/ -v"]
)
def test_no_name_can_steer_a_terminal(cuimg, tmp_path, words):
    (tmp_path / "a\x1b]0;x\x07\x9b.pgm").write_text("P2 1 1 255 7\n")
    (tmp_path / os.fsdecode(b"b\x1b]0;x\x07\x9b.pgm")).write_text("P2 1 1")
    ours, theirs = pty.openpty()
    subprocess.run(
        [cuimg.path, *words.split()], cwd=tmp_path, stdout=theirs, stderr=theirs, check=False
    )
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(ours, 4096):
            shown += piece
    os.close(ours)
    assert b"]0;x" in shown
    assert not re.search(rb"\x1b\]|\x07|\x9b", shown)
