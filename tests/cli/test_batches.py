"""Walking trees, lists of inputs, reports and shards."""

import json
import os
import resource
import subprocess

import pytest
from PIL import Image
from trees import hash_path, is_gray_of, make_tree, names_in, picture, snapshot, statuses

MANY = [f"d{i % 3}/{i}.png" for i in range(40)]


def test_a_tree_is_mirrored(cuimg, tmp_path):
    names = ["a.png", "b.PNG", "x/c.pnm", "x/y/z/d.png"]
    make_tree(tmp_path / "in", names)
    cuimg("gray", "in", "new/out")
    assert names_in(tmp_path / "new" / "out") == names
    assert all(is_gray_of(tmp_path / "new/out" / n, tmp_path / "in" / n) for n in names)


def test_named_files_keep_only_their_last_component(cuimg, tmp_path):
    make_tree(tmp_path, ["x/a.png", "y/.b.png", "tree/sub/c.png"])
    cuimg("gray", "x/a.png", "y/.b.png", "tree/", "out")
    assert names_in(tmp_path / "out") == [".b.png", "a.png", "sub/c.png"]


def test_what_is_walked_and_what_is_passed_over(cuimg, tmp_path):
    root = tmp_path / "in"
    make_tree(tmp_path, ["in/a.png", "in/.hidden.png", "in/.git/b.png", "far/c.png"])
    picture(root / "scan.001", kind="PNG")
    (root / "._a.png").write_text("a resource fork")
    (root / "labels.txt").write_text("cat")
    (root / "file-link.png").symlink_to("../far/c.png")
    (root / "directory-link").symlink_to("../far")
    (root / "loop").symlink_to(".")
    os.mkfifo(root / "pipe")
    assert b"4 passed over" in cuimg("gray", "in", "out", "-v").stderr
    assert names_in(tmp_path / "out") == ["a.png", "file-link.png", "scan.001"]
    assert is_gray_of(tmp_path / "out" / "scan.001", root / "scan.001")


def test_format_changes_only_an_images_extension(cuimg, tmp_path):
    picture(tmp_path / "in" / "a.b.PPM")
    picture(tmp_path / "in" / "v1.2" / "scan.001", kind="PPM")
    cuimg("gray", "in", "out", "--format", "png")
    assert names_in(tmp_path / "out") == ["a.b.png", "v1.2/scan.001.png"]
    with Image.open(tmp_path / "out" / "a.b.png") as image:
        assert image.format == "PNG"


def test_an_output_inside_the_input_is_not_walked(cuimg, tmp_path):
    picture(tmp_path / "in" / "a.png")
    for _ in range(2):
        cuimg("gray", "in", "in/../in/out", "-f")
    assert names_in(tmp_path / "in") == ["a.png", "out/a.png"]


def test_names_are_literal_bytes(cuimg, tmp_path):
    stems = ["a b", "%d%s%n", "x[0]", "-dash", "new\nline", 'q"\\', "é", "\udcff\udcc0", "n" * 251]
    names = sorted(f"{stem}.png" for stem in stems)
    make_tree(tmp_path / "in", names)
    cuimg("gray", "in", "out")
    report = cuimg("gray", "in", "out", "-f", "--report", "-").stdout
    assert names_in(tmp_path / "out") == names
    assert statuses(report) == {f"in/{name}": "ok" for name in names}


def test_bad_files_fail_alone(cuimg, tmp_path):
    root = tmp_path / "in"
    make_tree(root, ["a.png", "z.png"])
    (root / "cut.png").write_bytes((root / "a.png").read_bytes()[:60])
    (root / "empty.png").touch()
    (root / "dangling.png").symlink_to("nowhere")
    picture(root / "sub" / "foreign", kind="QOI")
    bad = ["in/cut.png", "in/dangling.png", "in/empty.png", "in/sub/foreign", "missing.png"]
    result = cuimg("gray", "in", "missing.png", "out", "--report", "report", status=3)
    assert sorted(os.listdir(tmp_path / "out")) == [".cuimg", "a.png", "z.png"]
    lines = [json.loads(line) for line in (tmp_path / "report").read_text().splitlines()]
    failures = sorted((n["input"], n["error"]) for n in lines if n["status"] == "failed")
    assert [name for name, _ in failures] == bad
    said = sorted(result.stderr.decode().splitlines())
    assert said == [f"cuimg: {name}: {error}" for name, error in failures]
    made = {"input": "in/a.png", "output": "out/a.png", "status": "ok", "error": None}
    assert made | {"warnings": [], "transform": [[1, 0, 0], [0, 1, 0]]} in lines


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read any directory")
def test_a_closed_directory_is_a_failure(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "closed/b.png"])
    (tmp_path / "in" / "closed").chmod(0)
    line = cuimg.error("gray", "in", "out", status=3)
    (tmp_path / "in" / "closed").chmod(0o700)
    assert line == "cuimg: in/closed: cannot open: Permission denied"
    assert names_in(tmp_path / "out") == ["a.png"]


def test_a_directory_too_deep_for_a_path_fails_alone(cuimg, tmp_path, monkeypatch):
    picture(tmp_path / "in" / "a.png")
    monkeypatch.chdir(tmp_path / "in")
    for _ in range(17):
        os.mkdir("d" * 255)
        os.chdir("d" * 255)
    assert "too long" in cuimg.error("gray", "in", "out", status=3)
    assert names_in(tmp_path / "out") == ["a.png"]


def test_a_deep_tree_is_walked_whole_with_few_descriptors(cuimg, tmp_path):
    names = ["d/" * depth + "a.png" for depth in range(0, 400, 57)]
    make_tree(tmp_path / "in", names)
    cuimg(
        *["gray", "in", "out", "--threads", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
    )
    assert names_in(tmp_path / "out") == sorted(names)


@pytest.mark.parametrize(("source", "cause"), [("in", "no image found"), ("ni", "No such file")])
def test_no_image_is_a_failure_that_creates_nothing(cuimg, tmp_path, source, cause):
    (tmp_path / "in").mkdir()
    assert cause in cuimg.error("gray", source, "out", status=3)
    assert os.listdir(tmp_path) == ["in"]


def test_a_dry_run_lists_the_plan_in_order_and_writes_nothing(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["b.ppm", "a/z.png", "a.png"])
    words = ["gray", "in", "out", "--format", "pgm", "--dry-run", "--report", "report"]
    assert cuimg(*words).stdout.decode().splitlines() == [
        "in/a.png -> out/a.pgm",
        "in/b.ppm -> out/b.pgm",
        "in/a/z.png -> out/a/z.pgm",
    ]
    assert list(statuses(cuimg(*words, "--json").stdout).values()) == ["planned"] * 3
    assert os.listdir(tmp_path) == ["in"]


LISTED = "in/a b.png\nin/é.png\n"


@pytest.mark.parametrize(
    "saved",
    [
        LISTED.encode(),
        LISTED.strip().encode(),
        LISTED.replace("\n", "\r\n").encode("utf-8-sig"),
        LISTED.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + LISTED).encode("utf-16-be"),
        LISTED.replace("\n", "\r").encode(),
        LISTED.replace("\n", " \t\n\n  \n").encode(),
        '"in\\a b.png"\r\n"in\\é.png"\r\n'.encode(),
    ],
)
def test_a_list_is_read_as_people_save_it(cuimg, tmp_path, saved):
    make_tree(tmp_path / "in", ["a b.png", "é.png", "unlisted.png"])
    cuimg("gray", "--files-from", "-", "out", input=saved)
    assert names_in(tmp_path / "out") == ["in/a b.png", "in/é.png"]


@pytest.mark.parametrize(
    ("line", "outputs"),
    [
        ("in/x/a.png\nin/y/a.png", ["in/x/a.png", "in/y/a.png"]),
        ("./in/x/a.png", ["in/x/a.png"]),
        ("in//x///a.png\nin/y//", ["in/x/a.png", "in/y/a.png"]),
        ("in/./x/a.png", ["x/a.png"]),
        ("../{name}/in/x/../y/a.png", ["y/a.png"]),
        ("{root}/in/x/a.png", ["{root}/in/x/a.png"]),
        ("in/x\nin/y/", ["in/x/a.png", "in/y/a.png"]),
        ("in/.", ["x/a.png", "y/a.png"]),
    ],
)
def test_listed_files_keep_their_paths_inside_the_output(cuimg, tmp_path, line, outputs):
    make_tree(tmp_path, ["in/x/a.png", "in/y/a.png", "named/z.png"])
    listed = line.format(root=tmp_path, name=tmp_path.name).encode()
    cuimg("gray", "named/z.png", "--files-from", "-", "out", input=listed)
    expected = [name.format(root=tmp_path).lstrip("/") for name in outputs]
    assert names_in(tmp_path / "out") == sorted([*expected, "z.png"])


def test_a_listed_name_that_exists_is_not_tidied(cuimg, tmp_path):
    names = [" a.png", '"b.png"', "-", "c\\d.png"]
    for name in [*names, "a.png", "b.png"]:
        picture(tmp_path / name, kind="PNG")
    cuimg("gray", "--files-from", "-", "out", input="\n".join(names).encode())
    assert names_in(tmp_path / "out") == names


def test_a_list_separated_by_nul(cuimg, tmp_path):
    make_tree(tmp_path, ["a\n.png", "b.png", "c.png"])
    (tmp_path / "list").write_bytes(b"a\n.png\0b.png\0")
    assert "-0" in cuimg.error("gray", "--files-from", "list", "out", status=2)
    cuimg("gray", "c.png", "--files-from", "list", "-0", "out")
    assert names_in(tmp_path / "out") == ["a\n.png", "b.png", "c.png"]


def test_shards_at_once_cover_the_tree_exactly_once(cuimg, tmp_path):
    make_tree(tmp_path / "in", MANY)
    cuimg("gray", "in", "whole")
    shards = [
        subprocess.Popen(
            [cuimg.path, "gray", "in", "in/out", "--shard", f"{i}/4", "--report", "-"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
        )
        for i in range(4)
    ]
    for i, shard in enumerate(shards):
        made = statuses(shard.communicate()[0])
        assert made == {f"in/{name}": "ok" for name in MANY if hash_path(name) % 4 == i}
        assert made and shard.returncode == 0
    assert snapshot(tmp_path / "in" / "out") == snapshot(tmp_path / "whole")
    again = cuimg("gray", "in", "in/out", "--resume", "--report", "-")
    assert set(statuses(again.stdout).values()) == {"skipped"}


def test_an_empty_share_is_no_error(cuimg, tmp_path):
    picture(tmp_path / "in" / "a.png")
    cuimg("gray", "in", "out", "--shard", f"{1 - hash_path('a.png') % 2}/2")
    assert names_in(tmp_path / "out") == []


def test_threads_and_few_descriptors_change_nothing(cuimg, tmp_path):
    make_tree(tmp_path / "in", MANY)
    cuimg("gray", "in", "one", "--threads", "1")
    cuimg(
        *["gray", "in", "many", "--threads", "8"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16)),
    )
    assert snapshot(tmp_path / "many") == snapshot(tmp_path / "one")


def test_a_report_that_cannot_be_written_is_a_failure(cuimg, tmp_path):
    picture(tmp_path / "in" / "a.png")
    line = cuimg.error("gray", "in", "out", "--report", "/dev/full", status=3)
    assert line == "cuimg: /dev/full: cannot write: No space left on device"


def test_a_large_file_on_standard_input_is_judged_by_its_header(cuimg, tmp_path):
    with open(tmp_path / "large.pgm", "w+b", buffering=0) as file:
        file.write(b"P5 5000 5000 255\n")
        file.truncate(file.tell() + 5000 * 5000)
        file.seek(0)
        cuimg("copy", "-", "a.png", "--max-pixels", "100", stdin=file, status=3)
        assert file.tell() < 1 << 20
        file.seek(0)
        cuimg("crop=2x2+0+4998", "-", "a.png", stdin=file)


def test_a_picture_and_its_mask_get_the_same_random_crop(cuimg, tmp_path):
    for name in ("cat/0", "cat/1"):
        picture(tmp_path / "images" / f"{name}.ppm", size=(40, 30))
        picture(tmp_path / "masks" / f"{name}.png", size=(40, 30))
    for tree in ("images", "masks"):
        cuimg("crop=random", tree, f"{tree}-out", "--format", "npy")
    crops = snapshot(tmp_path / "images-out")
    assert crops == snapshot(tmp_path / "masks-out")
    assert crops["cat/0.npy"] != crops["cat/1.npy"]
