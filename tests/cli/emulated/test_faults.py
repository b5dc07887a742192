"""Each allocation, read, write, thread and CUDA call of a run fails in turn.

The sanitizers end the command with a status of their own on a leak or a bad access.
"""

import itertools
import re
import shutil

import pytest
from emulation import environment, needs_emulator
from trees import make_tree, snapshot

pytestmark = needs_emulator

STEPS = "gray,smooth,resize=50%,normalize"
ONE_OF_EACH = ["a.png", "b.jpg", "sub/c.ppm"]

# The exit codes that each kind of fault may give, and what the message must say.
FAULTS = {
    "memory": ({3}, "memory"),
    "read": ({3}, "Input/output error"),
    "disk": ({3}, "No space left on device"),
    "thread": ({3}, "thread"),
    "cuda": ({3, 4}, "GPU|CUDA"),
}


def runs_with_each_fault(cuimg, kind, args, before_each, **settings):
    """Yields a result for the first call of that kind failing, then the second, and so on."""
    witness = cuimg.folder / "witness"
    for turn in itertools.count(1):
        before_each()
        env = environment(CUIMG_FAULT=f"{kind}:{turn}", CUIMG_FAULT_WITNESS=witness, **settings)
        result = cuimg(*args, status=None, env=env, timeout=60, text=True)
        if not witness.exists():
            assert result.returncode == 0, result.stderr
            assert turn > 1, f"the run makes no call of the kind {kind}"
            return
        witness.unlink()
        result.story = f"CUIMG_FAULT={kind}:{turn} gave {result.returncode}: {result.stderr}"
        yield result


def assert_explained(result, kind, more_codes=()):
    codes, cause = FAULTS[kind]
    assert result.returncode in {*codes, *more_codes}, result.story
    assert re.search(cause, result.stderr), result.story


def filter_with_each_fault(cuimg, kind, steps, *options, **settings):
    """Filters in/ to out/. Whatever happens, each output is right or absent."""
    out = cuimg.folder / "out"
    cuimg(steps, "in", "out", *options, "--device", "cpu")
    expected = snapshot(out)
    args = (steps, "in", "out", *options)
    for result in runs_with_each_fault(
        cuimg, kind, args, lambda: shutil.rmtree(out, ignore_errors=True), **settings
    ):
        written = snapshot(out)
        assert written.items() <= expected.items(), result.story
        assert result.returncode != 0 or written == expected, result.story
        yield result


def assert_every_fault_is_handled(cuimg, kind, *args, more_codes=()):
    results = list(filter_with_each_fault(cuimg, kind, *args))
    failures = [result for result in results if result.returncode != 0]
    for result in failures:
        assert_explained(result, kind, more_codes)
    assert failures or kind == "thread"


@pytest.mark.parametrize("kind", ["memory", "read", "disk", "thread"])
def test_a_tree_on_the_cpu(cuimg, kind):
    make_tree(cuimg.folder / "in", ONE_OF_EACH, size=(200, 30))
    threads = "3" if kind == "thread" else "1"
    assert_every_fault_is_handled(cuimg, kind, STEPS, "--threads", threads)


@pytest.mark.parametrize("output", ["npy", "bmp", "png --compression 6"])
def test_the_other_writers_without_memory(cuimg, output):
    make_tree(cuimg.folder / "in", ["a.ppm"])
    assert_every_fault_is_handled(cuimg, "memory", "copy", "--format", *output.split())


def test_the_other_steps_without_memory(cuimg):
    make_tree(cuimg.folder / "in", ["a.pgm"])
    (cuimg.folder / "kernel.txt").write_text("1 2 1\n")
    steps = "convolve=kernel.txt,blur=1,median=3,rotate=90,dct,spectrum,threshold=sauvola"
    assert_every_fault_is_handled(cuimg, "memory", steps)


@pytest.mark.parametrize("kind", ["cuda", "memory"])
def test_a_tree_on_the_gpu(cuimg, kind):
    make_tree(cuimg.folder / "in", ["a.png", "b.ppm"], size=(20, 10))
    options = ("--device", "cuda", "--threads", "1")
    assert_every_fault_is_handled(cuimg, kind, STEPS, *options, more_codes={4})


def test_bands_on_the_gpu(cuimg):
    make_tree(cuimg.folder / "in", ["a.ppm"], size=(300, 200))
    options = ("--device", "cuda", "--gpu-memory", "200K")
    assert_every_fault_is_handled(cuimg, "cuda", "smooth", *options)


def test_auto_finishes_on_the_cpu_when_the_gpu_fails(cuimg):
    make_tree(cuimg.folder / "in", [f"{i}.png" for i in range(5)], size=(112, 80))
    options = ("--threads", "1")
    results = list(
        filter_with_each_fault(cuimg, "cuda", "gray", *options, CUIMG_TEST_MACHINE="slow-cpu")
    )
    for result in results:
        assert result.returncode == 0, result.story
    assert any(re.search("GPU failed.*CPU", result.stderr) for result in results)


@pytest.mark.parametrize("kind", ["read", "disk"])
def test_a_file_that_is_its_own_output_is_never_lost(cuimg, kind):
    folder = cuimg.folder / "in"
    make_tree(folder, ["a.ppm"], size=(200, 30))
    original = snapshot(folder)
    cuimg("invert", "in/a.ppm", "out.ppm")
    inverted = {"a.ppm": (cuimg.folder / "out.ppm").read_bytes()}

    def restore():
        (folder / "a.ppm").write_bytes(original["a.ppm"])

    for result in runs_with_each_fault(
        cuimg, kind, ("invert", "in/a.ppm", "in/a.ppm", "-f"), restore
    ):
        assert snapshot(folder) == (original if result.returncode else inverted), result.story
        if result.returncode:
            assert_explained(result, kind)


@pytest.mark.parametrize("kind", ["memory", "read"])
@pytest.mark.parametrize(
    "command", ["compare in in", "stats in", "info --check in", "verify gray in"]
)
def test_a_report_is_right_or_says_why_not(cuimg, command, kind):
    make_tree(cuimg.folder / "in", ["a.ppm", "b.ppm"])
    args = (*command.split(), "--json", "--threads", "1")
    expected = cuimg(*args, text=True).stdout
    for result in runs_with_each_fault(cuimg, kind, args, lambda: None):
        if result.returncode == 0:
            assert result.stdout == expected, result.story
        else:
            assert_explained(result, kind, more_codes={4} if "verify" in command else ())


@pytest.mark.parametrize(
    ("machine", "status", "advice"),
    [
        ("no-driver", 4, "no NVIDIA driver.*install"),
        ("old-driver", 4, "too old.*CUDA 11.4.*update"),
        ("no-device", 4, "no GPU.*nvidia-smi"),
        ("no-kernel-image", 4, "no kernel image.*CMAKE_CUDA_ARCHITECTURES=75"),
        ("no-memory", 4, "out of GPU memory.*--device"),
    ],
)
def test_an_unusable_gpu_is_explained(cuimg, machine, status, advice):
    make_tree(cuimg.folder, ["a.png"])
    env = environment(CUIMG_TEST_MACHINE=machine)
    message = cuimg.error("smooth", "a.png", "b.png", "--device", "cuda", status=status, env=env)
    assert re.search(advice, message)
    assert not (cuimg.folder / "b.png").exists()
    cuimg("smooth", "a.png", "b.png", env=env)
