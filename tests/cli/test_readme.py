"""The README's first examples work as they stand."""

import re
import shlex

from conftest import ROOT


def test_the_examples_succeed(cuimg, tmp_path):
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    examples = re.findall(
        r"^cuimg (\S+ samples/.*|compare .*)$", (ROOT / "README.md").read_text(), re.M
    )
    assert len(examples) == 4
    for example in examples:
        cuimg(*shlex.split(example))
