"""Fixtures for the tests that run the command as a user would.

CUIMG names the command (build/cuimg by default). CUIMG_TEST_DATA names a folder of outside
pictures, with corpus/ and images/ in it; the tests that need it are skipped without it.
"""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


class Command:
    """Runs cuimg in the test's own folder."""

    path = Path(os.environ.get("CUIMG", ROOT / "build" / "cuimg")).resolve()

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *args, status=0, **options):
        """Asserts the exit status, unless that is None. Output and errors come back as bytes."""
        result = subprocess.run(
            [self.path, *args], cwd=self.folder, capture_output=True, check=False, **options
        )
        assert status is None or result.returncode == status, result.stderr
        return result

    def error(self, *args, status, **options):
        """The one line that a failing run prints."""
        lines = self(*args, status=status, **options).stderr.decode(errors="replace").splitlines()
        assert len(lines) == 1, lines
        return lines[0]

    def apply(self, steps, pixels, *options):
        """The array that the steps make of an HxW or HxWxC array."""
        np.save(self.folder / "apply-in.npy", pixels)
        self(steps, "apply-in.npy", "apply-out.npy", "-f", *options)
        return np.load(self.folder / "apply-out.npy")


@pytest.fixture
def cuimg(tmp_path):
    return Command(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def test_data():
    if "CUIMG_TEST_DATA" not in os.environ:
        pytest.skip("CUIMG_TEST_DATA is not set")
    return Path(os.environ["CUIMG_TEST_DATA"]).resolve()


@pytest.fixture
def needs_gpu(cuimg):
    if cuimg("devices", status=None).returncode != 0:
        pytest.skip("no usable GPU")
