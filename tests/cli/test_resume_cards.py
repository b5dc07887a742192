"""Removable media, which take turns at one mount point."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from trees import await_tick, is_gray_of, picture, refused


@pytest.fixture
def card(tmp_path):
    """A path on another file system than the test's, and one that knows when files were made."""
    if not Path("/dev/shm").is_dir():
        pytest.skip("there is no /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as volume:
        birth = int(subprocess.check_output(["stat", "--format=%W", volume]))
        if birth == 0 or Path(volume).stat().st_dev == tmp_path.stat().st_dev:
            pytest.skip("/dev/shm cannot stand in for a card")
        yield Path(volume) / "DCIM"


@pytest.mark.parametrize(("output", "kept"), [("out", "out/a.png"), ("out.tar", "out.tar")])
def test_another_card_at_the_same_place_loses_no_picture(cuimg, card, output, kept):
    picture(card / "a.png", seed=1)
    cuimg("gray", card, output, "--resume")
    shutil.rmtree(card)
    await_tick(card.parent)
    picture(card / "a.png", seed=2)
    assert f"{kept} already exists" in refused(cuimg, f"gray {card} {output} --resume")


def test_an_edit_on_the_same_card_is_made_again(cuimg, tmp_path, card):
    for seed in (1, 2):
        picture(card / "new.png", seed)
        (card / "new.png").replace(card / "a.png")
        cuimg("gray", card, "out", "--resume")
        assert is_gray_of(tmp_path / "out/a.png", card / "a.png")
