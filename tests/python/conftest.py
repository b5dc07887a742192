"""Fixtures for the tests of the Python package, which PYTHONPATH or an installation provides."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import cuimg


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def picture():
    """Makes seeded pictures with both slopes and noise."""
    rng = np.random.default_rng(1)

    def make(height=40, width=56, channels=3):
        slope = np.add.outer(np.arange(height) * 2, np.arange(width) * 3)[..., None]
        pixels = (slope + rng.integers(0, 60, (height, width, channels))).astype(np.uint8)
        return pixels[..., 0].copy() if channels == 1 else pixels

    return make


@pytest.fixture
def photos(picture):
    """The paths of eleven files in photos/, of different sizes, in the order of their names."""
    Path("photos").mkdir()
    paths = [f"photos/{i:02}.{'png' if i % 4 == 3 else 'jpg'}" for i in range(11)]
    for i, path in enumerate(paths):
        Image.fromarray(picture(40 + 3 * i, 70 - 2 * i)).save(path)
    return paths


@pytest.fixture
def run_python():
    """Runs a program in a new interpreter, which must end cleanly, and returns what it printed."""

    environment = {**os.environ, "PYTHONPATH": str(Path(cuimg.__file__).parents[1])}

    def run(*arguments):
        result = subprocess.run(
            [sys.executable, *arguments],
            capture_output=True,
            text=True,
            timeout=100,
            env=environment,
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def needs_gpu():
    try:
        cuimg.Loader([], device="cuda").close()
    except cuimg.DeviceError as error:
        pytest.skip(str(error))
