"""Threads, signals, fork() and exit, each in an interpreter of its own."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import cuimg

PRELUDE = "import cuimg, numpy as np, os, signal, sys, threading\n"


def test_cpu_work_starts_no_cuda(photos, run_python):
    program = """
cuimg.apply("gray", cuimg.load("photos/00.jpg"))
cuimg.load_batch("photos", "resize=8x8")
print("libcuda.so" in open("/proc/self/maps").read())"""
    assert run_python("-c", PRELUDE + program) == "False\n"


def test_threads_share_everything(photos):
    def work(i):
        steps = f"resize={8 + i % 3}x8"
        return cuimg.load_batch(photos, steps).images[0], cuimg.load(
            photos[0], steps, threads=i + 1
        )

    with ThreadPoolExecutor(4) as pool:
        for batched, single in pool.map(work, range(24)):
            assert_array_equal(batched, single)


def test_a_call_that_waits_lets_other_threads_run(picture):
    os.mkfifo("pipe")
    pixels = picture()
    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(cuimg.load, "pipe")
        Path("pipe").write_bytes(cuimg.encode(pixels, "png"))
        assert_array_equal(loading.result(), pixels)


def test_everything_works_after_fork(photos, run_python):
    program = """
import warnings
warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
large = np.arange(1 << 20, dtype=np.uint16).reshape(1024, -1)
loader = cuimg.Loader("photos", "resize=8x8", batch_size=2, threads=3)
def work():
    return [cuimg.apply("smooth", large, threads=3).sum(), [b.images.sum() for b in loader],
            cuimg.load_batch("photos", "resize=8x8", threads=3).images.sum()]
expected = work()
kept = next(iter(loader))
if os.fork() == 0:
    sys.exit(work() != expected)
print(os.wait()[1], work() == expected)"""
    assert run_python("-c", PRELUDE + program) == "0 True\n"


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_exit_is_clean_in_the_middle_of_an_epoch(photos, run_python, request, device):
    if device == "cuda":
        request.getfixturevalue("needs_gpu")
    program = f"""
def start():
    return iter(cuimg.Loader(["photos"] * 9, "resize=8x8", batch_size=4, device="{device}"))
batches = start()
kept = next(batches).images.__dlpack__()
running = threading.Event()
def spin(batches):
    try:
        for _ in batches:
            running.set()
    except cuimg.UsageError:
        pass
threading.Thread(target=spin, args=[start()], daemon=True).start()
running.wait()
print("done")"""
    assert run_python("-c", PRELUDE + program) == "done\n"


@pytest.mark.parametrize(
    "call",
    [
        "cuimg.load(dot, slow)",
        "cuimg.apply(slow, np.zeros((1, 1), np.uint8))",
        'cuimg.load_batch([dot] * 10**5, "pad=1000x1000,median=7,resize=1x1")',
    ],
)
def test_a_signal_ends_a_call_that_would_outlast_the_test(run_python, call):
    program = f"""
dot, slow = b"P5 1 1 255 x", "pad=60000x60000" + ",median=7" * 20 + ",resize=1x60000"
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    {call}
except KeyboardInterrupt:
    print("interrupted")"""
    assert run_python("-c", PRELUDE + program) == "interrupted\n"


def test_ctrl_c_leaves_a_batch_that_can_be_resumed(run_python):
    Path("in").mkdir()
    for i in range(2000):
        Path(f"in/{i}.pgm").write_bytes(b"P5 1 1 255 x")
    program = """
import glob
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
def interrupt():
    while not glob.glob("out/*.pgm"):
        pass
    signal.raise_signal(signal.SIGINT)
threading.Thread(target=interrupt).start()
arguments = "pad=3000x3000,median=7,median=7,resize=1x1", "in", "out"
try:
    cuimg.convert(*arguments, device="cpu", threads=2)
except KeyboardInterrupt:
    left = cuimg.convert(*arguments, resume=True, dry_run=True)
    print(0 < left.up_to_date == len(glob.glob("out/*.pgm")) < 2000)"""
    assert run_python("-c", PRELUDE + program) == "True\n"
