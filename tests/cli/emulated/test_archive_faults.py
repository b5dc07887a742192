"""Whichever call fails, an archive or a tile is right or absent, and the failure is told."""

import tarfile

import pytest
from emulation import needs_emulator
from test_faults import assert_every_fault_is_handled, filter_with_each_fault
from trees import make_tree

pytestmark = needs_emulator


@pytest.fixture
def shard(tmp_path):
    """The options that add an archive, which becomes one again, to the inputs in in/."""
    make_tree(tmp_path / "in", ["a.ppm"])
    (tmp_path / "in" / "a.txt").write_text("label")
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "in", "")
    (tmp_path / "list").write_text("a.tar.gz\n")
    return ("--files-from", "list", "--threads", "1")


@pytest.mark.parametrize(("kind", "device"), [("disk", "cpu"), ("cuda", "cuda")])
def test_tiles_as_files_and_in_an_archive(cuimg, shard, kind, device):
    assert_every_fault_is_handled(cuimg, kind, "tile=5x7", *shard, "--device", device)


def test_a_read_of_an_archive_fails(cuimg, shard):
    (cuimg.folder / "in" / "a.txt").unlink()  # if it cannot be read, it may be an image
    assert_every_fault_is_handled(cuimg, "read", "invert", *shard, "--device", "cpu")


def test_tiles_as_files_without_memory(cuimg):
    make_tree(cuimg.folder / "in", ["a.ppm"])
    assert_every_fault_is_handled(cuimg, "memory", "tile=5x7", "--threads", "1", "--device", "cpu")


def test_an_archive_without_memory_is_whole_or_absent(cuimg, shard):
    """Only that, since libarchive ends the process when it cannot get a few bytes for a string."""
    runs = list(filter_with_each_fault(cuimg, "memory", "tile=5x7", *shard, "--device", "cpu"))
    assert any("not written" in run.stderr for run in runs)
