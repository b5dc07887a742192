"""The samples' reference results, and the page of the manual that shows them."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

SAMPLES = ROOT / "samples"
REFERENCES = json.loads((SAMPLES / "references.json").read_text())
PAGE = ROOT / "docs/steps.md"


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_results_equal_the_references(cuimg, tmp_path, request, device):
    if device == "cuda":
        request.getfixturevalue("needs_gpu")
    cuimg.folder = SAMPLES
    for name, (steps, source) in REFERENCES.items():
        cuimg(steps, source, tmp_path / name, "--device", device)
        result, reference = Image.open(tmp_path / name), Image.open(SAMPLES / "reference" / name)
        assert result.mode == reference.mode, name
        assert np.array_equal(result, reference), name


def test_the_page_of_steps_is_current(cuimg):
    script = [sys.executable, ROOT / "tools/make_steps_page.py", cuimg.path]
    made = subprocess.run(script, capture_output=True, check=True, text=True).stdout
    assert PAGE.read_text() == made, "run tools/make_steps_page.py > docs/steps.md"


def test_the_gallery_shows_every_step_that_makes_one_picture():
    shown = {
        re.split(r"\W", step)[0] for steps, _ in REFERENCES.values() for step in steps.split(",")
    }
    assert shown | {"tile"} == set(re.findall(r"^### (\w+)$", PAGE.read_text(), re.MULTILINE))
