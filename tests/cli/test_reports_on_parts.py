"""info, stats, compare and verify on the pages of stacks and on the members of archives."""

import json
import shutil

import numpy as np
import pytest
import tifffile
from PIL import Image


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def write_stack(path, pages):
    if path.suffix == ".tif":
        tifffile.imwrite(path, np.stack(pages), photometric="minisblack")
    else:
        path.write_bytes(b"".join(b"P5 9 8 255\n" + page.tobytes() for page in pages))


@pytest.fixture
def pages(rng):
    return list(rng.integers(0, 200, (4, 8, 9), np.uint8))


@pytest.mark.parametrize("name", ["a.tif", "a.pgm"])
def test_each_page_is_described_and_measured(cuimg, tmp_path, pages, name):
    write_stack(tmp_path / name, pages)
    assert "--pages" in cuimg.error("stats", name, status=3)
    found = lines(cuimg("info", "--pages", "--check", "--json", name))
    assert [(line["page"], line["width"]) for line in found] == [(1, 9), (2, 9), (3, 9), (4, 9)]
    piped = (tmp_path / name).read_bytes()
    *each, total = lines(cuimg("stats", "--pages", "--json", "-", input=piped))
    assert [line["mean"][0] for line in each] == pytest.approx(np.mean(pages, axis=(1, 2)))
    assert (total["pages"], total["deviation"]) == (4, pytest.approx([np.std(pages)]))
    table = cuimg("stats", "--pages", "--rows", name).stdout.decode().splitlines()
    assert table[0] == "file,page,index,c0,c1,c2,c3"
    assert table[-1] == f"{name},4,7,{pages[3][7].sum()},,,"


def test_a_cut_page_is_named_after_the_whole_ones(cuimg, tmp_path, pages):
    write_stack(tmp_path / "a.pgm", pages)
    (tmp_path / "a.pgm").write_bytes((tmp_path / "a.pgm").read_bytes()[:-9])
    *whole, cut = lines(cuimg("info", "--pages", "--check", "--json", "a.pgm", status=3))
    assert [line["page"] for line in whole] == [1, 2, 3]
    assert not cut["ok"] and cut["error"].startswith("page 4: ")


def test_stacks_are_judged_by_their_worst_page(cuimg, tmp_path, pages):
    write_stack(tmp_path / "a.tif", pages)
    write_stack(tmp_path / "b.pgm", pages)
    assert cuimg("compare", "--pages", "a.tif", "b.pgm").stdout == b"a.tif and b.pgm: equal\n"
    write_stack(tmp_path / "b.pgm", pages[:3])
    said = cuimg("compare", "--pages", "a.tif", "b.pgm", status=1).stdout
    assert said == b"a.tif and b.pgm: page 4: DIFFERENT: no counterpart in b.pgm\n"
    for page, change in [(1, 2), (2, 5), (3, 1)]:
        pages[page][page, 6] += change
    write_stack(tmp_path / "b.pgm", pages)
    words = ["compare", "--pages", "a.tif", "b.pgm", "--json"]
    (found,) = lines(cuimg(*words, "--diff", "map.png", status=1))
    assert [found[key] for key in ("page", "max_diff", "worst_x", "worst_y")] == [3, 5, 6, 2]
    assert np.argwhere(np.asarray(Image.open(tmp_path / "map.png")).any(2)).tolist() == [[2, 6]]
    cuimg(*words, "--max-diff", "5")


def test_a_flat_float_page_does_not_hide_a_later_difference(cuimg, tmp_path):
    stack = np.zeros((3, 8, 9), np.float32)
    stack[1:, 0, 0] = 1
    write_stack(tmp_path / "b.tif", stack)
    stack[2, 4, 4] = 0.25
    write_stack(tmp_path / "a.tif", stack)
    (found,) = lines(cuimg("compare", "--pages", "a.tif", "b.tif", "--json", "--max-diff", "1"))
    assert (found["page"], found["max_diff"]) == (3, 0.25)


@pytest.fixture
def tree(tmp_path, pages):
    (tmp_path / "in").mkdir()
    for name, page in zip(["0.png", "1.tga", "2.pgm"], pages, strict=False):
        Image.fromarray(page).save(tmp_path / "in" / name)
    (tmp_path / "in" / "0.cls").write_text("7")
    return tmp_path / "in"


@pytest.mark.parametrize("kind", ["tar", "gztar", "zip"])
def test_an_archive_is_a_tree(cuimg, tree, pages, kind):
    archive = shutil.make_archive(tree, kind, tree)
    *each, total = lines(cuimg("stats", "--json", archive))
    assert sorted(line["file"] for line in each) == [
        f"{archive}/{name}" for name in ["0.png", "1.tga", "2.pgm"]
    ]
    assert total["mean"] == pytest.approx([np.mean(pages[:3])])
    assert lines(cuimg("compare", "--json", archive, "in"))[-1]["pairs"] == 3
    Image.fromarray(pages[3]).save(tree / "0.png")
    said = cuimg("compare", "in", archive, "--diff", "maps", status=1).stdout
    assert said.endswith(b"2 of 3 ok, 1 different, 0 failed; the worst is in/0.png\n")


def test_a_cut_archive_and_an_empty_member_are_failures(cuimg, tree):
    (tree / "3.png").touch()
    archive = tree.with_suffix(".tar")
    shutil.make_archive(tree, "tar", tree)
    assert "in.tar/3.png: " in cuimg.error("info", "-q", "in.tar", status=3)
    archive.write_bytes(archive.read_bytes()[:2000])
    assert "in.tar: " in cuimg.error("info", "in.tar", status=3)


def test_verify_takes_archives_and_tga(cuimg, needs_gpu, tree):
    archive = shutil.make_archive(tree, "tar", tree)
    assert lines(cuimg("verify", "smooth", "--json", "in", archive))[-1]["pairs"] == 6


@pytest.mark.parametrize("name", ["a.tif", "a.pgm"])
def test_verify_takes_every_page(cuimg, needs_gpu, tmp_path, pages, name):
    write_stack(tmp_path / name, pages)
    assert "--pages" in cuimg.error("verify", "smooth", name, status=3)
    assert cuimg("verify", "smooth", "--pages", name).stdout == f"{name}: equal\n".encode()
    (tmp_path / "b.pgm").write_bytes(b"P5 2 1 255 xxP5 1 1 255 x")
    assert "b.pgm: page 2: " in cuimg.error("verify", "crop=2x1+0+0", "--pages", "b.pgm", status=3)
