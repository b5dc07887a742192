"""Whichever call fails, an archive or a tile is right or absent, and the failure is told."""

import tarfile

import pytest
from emulation import needs_emulator
from test_faults import assert_every_fault_is_handled
from trees import make_tree

pytestmark = needs_emulator


@pytest.mark.parametrize("kind", ["memory", "disk", "cuda"])
def test_tiles_from_an_archive_to_an_archive(cuimg, tmp_path, kind):
    make_tree(tmp_path / "in", ["a.ppm"])
    (tmp_path / "in" / "a.txt").write_text("label")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "in", "")
    (tmp_path / "list").write_text("a.tar.gz\n")
    device = "cuda" if kind == "cuda" else "cpu"
    options = ("--files-from", "list", "--threads", "1", "--device", device)
    assert_every_fault_is_handled(cuimg, kind, "tile=5x7", *options)
