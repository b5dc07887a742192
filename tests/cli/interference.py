"""Runs the command under tests/faults/preload.c, which stops or kills it at a chosen call."""

import atexit
import contextlib
import functools
import os
import shutil
import signal
import subprocess
import tempfile

from conftest import ROOT

DISKS = ["local", "nfs", "bucket"]


@functools.cache
def library():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    source, path = ROOT / "tests" / "faults" / "preload.c", f"{folder}/preload.so"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", source, "-o", path], check=True)
    return path


def interfering(at=None, number=signal.SIGKILL, disk="local", later=False, host=None):
    """An environment in which the signal comes `at` a call such as "write:3"."""
    settings = {
        "LD_PRELOAD": library(),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "CUIMG_TEST_SIGNAL": at and f"{at}:{int(number)}",
        "CUIMG_TEST_DISK": disk,
        "CUIMG_TEST_LATER": later and "1",
        "CUIMG_TEST_HOST": host,
    }
    return os.environ | {name: value for name, value in settings.items() if value}


class RunEndedError(Exception):
    """The run made fewer calls of that kind."""


@contextlib.contextmanager
def paused(cuimg, words, at, **settings):
    """Holds a run just before that call. Afterwards the process has a returncode and `errors`."""
    with subprocess.Popen(
        [cuimg.path, *words.split(), "--threads", "1"],
        cwd=cuimg.folder,
        stderr=subprocess.PIPE,
        env=interfering(at, signal.SIGSTOP, **settings),
        text=True,
    ) as process:
        state = os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if state.si_code != os.CLD_STOPPED:
            raise RunEndedError(at)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
            process.errors = process.communicate()[1]
