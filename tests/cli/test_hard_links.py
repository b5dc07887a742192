"""Tars in which a file has several names, judged by the directory that tar was given."""

import io
import json
import os
import subprocess
import tarfile

import numpy as np
import pytest
from PIL import Image
from trees import names_in, snapshot, statuses

LONG = "größe" * 30
# Each file's names, of which tar stores the first with the data.
FILES = [
    ["a.png", "b.png", f"z/{LONG}.png"],
    [".cache/0f3a", "c.png", "d"],
    ["left_out.png", "y.png"],
    ["e.png"],
    [f"f{LONG}.png", "x.png"],
]
LEFT_OUT = ("--exclude", "left_out.png")


def make_linked_tree(root, rng):
    for first, *others in FILES:
        for name in (first, *others):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(0, 256, (7, 9), np.uint8)).save(root / first, "PNG")
        for name in others:
            os.link(root / first, root / name)
    (root / "a.cls").write_text("3")
    os.link(root / "a.cls", root / "b.cls")


def tar(archive, *words):
    subprocess.run(["tar", "-caf", archive, "--sort=name", *words], check=True)


@pytest.mark.parametrize("flavour", ["gnu", "pax"])
@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
def test_a_tar_gives_what_its_directory_gives(cuimg, tmp_path, rng, name, flavour):
    make_linked_tree(tmp_path / "in", rng)
    tar(tmp_path / name, f"--format={flavour}", "-C", tmp_path / "in", ".")
    with tarfile.open(tmp_path / name) as archive:
        assert sum(member.islnk() for member in archive) == 7
    for i, others in enumerate(([], ["--copy-others"])):
        for source, target in (("in", f"expected{i}"), (name, f"out{i}")):
            cuimg("invert", source, target, *LEFT_OUT, *others)
        assert snapshot(tmp_path / f"out{i}") == snapshot(tmp_path / f"expected{i}")
        assert len(names_in(tmp_path / f"out{i}")) == 9 + 2 * i
    cuimg("invert", name, "out.tar", *LEFT_OUT)
    with tarfile.open(tmp_path / "out.tar") as archive:
        made = {member.name: archive.extractfile(member).read() for member in archive}
    assert made == snapshot(tmp_path / "expected1")
    compared = cuimg("compare", "in", name, "--json").stdout.splitlines()
    assert json.loads(compared[-1])["pairs"] == 10


def test_resuming_knows_a_link_by_its_content(cuimg, tmp_path, rng):
    make_linked_tree(tmp_path / "in", rng)
    tar(tmp_path / "a.tgz", "-C", tmp_path / "in", ".")
    cuimg("invert", "a.tgz", "out", "--resume")
    Image.new("L", (3, 3)).save(tmp_path / "in" / ".cache" / "0f3a", "PNG")
    tar(tmp_path / "a.tgz", "-C", tmp_path / "in", ".")
    report = statuses(cuimg("invert", "a.tgz", "out", "--resume", "--json").stdout)
    redone = {path for path, status in report.items() if status != "skipped"}
    assert redone == {"a.tgz/c.png", "a.tgz/d"}


def test_archives_that_are_listed_together_keep_their_own_pictures(cuimg, tmp_path, rng):
    for i in range(12):
        make_linked_tree(tmp_path / "in" / str(i), rng)
        tar(tmp_path / f"{i}.tgz", "-C", tmp_path / "in", str(i))
    cuimg("copy", *(f"{i}.tgz" for i in range(12)), "all.tar", "--threads", "4")
    assert (
        json.loads(cuimg("compare", "in", "all.tar", "--json").stdout.splitlines()[-1])["pairs"]
        == 120
    )


def test_a_file_that_tar_was_given_twice_counts_once(cuimg, tmp_path):
    Image.new("L", (3, 3)).save(tmp_path / "a.png")
    tar(tmp_path / "a.tar", "-C", tmp_path, "a.png", "./a.png")
    with tarfile.open(tmp_path / "a.tar") as archive:
        assert [member.islnk() for member in archive] == [False, True]
    assert statuses(cuimg("copy", "a.tar", "out", "--json").stdout) == {"a.tar/a.png": "ok"}


def test_links_count_towards_a_bomb(cuimg, tmp_path):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("a.bin")
        member.size = 1 << 20
        archive.addfile(member, io.BytesIO(bytes(member.size)))
        for i in range(1024):
            link = tarfile.TarInfo(f"{i}.bin")
            link.type, link.linkname = tarfile.LNKTYPE, member.name
            archive.addfile(link)
    assert "200 times its size" in cuimg.error("copy", "a.tgz", "out.tar", status=3)
