"""Several outputs for one input: tiles and pages."""

import itertools
import json
import os
import shutil
import signal

import numpy as np
import pytest
from interference import interfering
from PIL import Image
from trees import make_tree, names_in, picture, refused, snapshot


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("needs_gpu")
    return request.param


def offsets(side, size, overlap):
    return [*range(0, side - size, size - overlap), max(side - size, 0)]


def tiles_of(pixels, width, height, overlap):
    places = itertools.product(
        offsets(pixels.shape[0], height, overlap), offsets(pixels.shape[1], width, overlap)
    )
    return {(y, x): pixels[y : y + height, x : x + width] for y, x in places}


def outputs(result, status):
    lines = map(json.loads, result.stdout.splitlines())
    return sorted(line["output"] for line in lines if line["status"] == status)


def save_pages(path, count):
    pages = [np.full((5 + i % 3, 8), i % 256, np.uint8) for i in range(count)]
    path.parent.mkdir(exist_ok=True)
    first, *rest = map(Image.fromarray, pages)
    if path.suffix == ".tif":
        first.save(path, save_all=True, append_images=rest)
    else:
        path.write_bytes(b"".join(b"P5 8 %d 255\n" % len(p) + p.tobytes() for p in pages))
    return pages


@pytest.mark.parametrize(("width", "height", "overlap"), [(16, 12, 0), (20, 9, 5), (200, 30, 3)])
def test_tiles_are_slices_and_their_transforms_say_where(
    cuimg, tmp_path, device, width, height, overlap
):
    pixels = picture(tmp_path / "in" / "sub" / "a.png", size=(113, 30))
    steps = f"flip=h,tile={width}x{height}:overlap={overlap}"
    report = cuimg(steps, "in", "out", "--format", "npy", "--json", "--device", device).stdout
    lines = {line["output"]: line for line in map(json.loads, report.splitlines())}
    expected = tiles_of(pixels[:, ::-1], width, height, overlap)
    assert len(report.splitlines()) == len(expected) == len(names_in(tmp_path / "out"))
    for (y, x), tile in expected.items():
        name = f"out/sub/a_y{y}_x{x}.npy"
        assert np.array_equal(np.load(tmp_path / name), tile)
        assert lines[name]["input"] == "in/sub/a.png"
        assert lines[name]["transform"] == [[-1, 0, 113 - x], [0, 1, -y]]


@pytest.mark.parametrize("name", ["a.tif", "a.pgm"])
def test_each_page_gets_a_file(cuimg, tmp_path, device, name):
    pages = save_pages(tmp_path / "in" / name, 11)
    picture(tmp_path / "in" / "single.png")
    assert "--pages" in cuimg.error("invert", f"in/{name}", "a.npy", status=3)
    cuimg("invert", "in", "out", "--pages", "--format", "npy", "--device", device)
    names = [f"a_p{i + 1:04}.npy" for i in range(len(pages))]
    assert names_in(tmp_path / "out") == [*names, "single.npy"]
    for page, made in zip(pages, names, strict=True):
        assert np.array_equal(np.load(tmp_path / "out" / made), 255 - page)


def test_one_number_is_a_square_tile(cuimg, tmp_path):
    np.save(tmp_path / "a.npy", np.zeros((4, 8), np.uint8))
    cuimg("tile=4", "a.npy", "b.npy")
    assert [np.load(path).shape for path in tmp_path.glob("b_*")] == [(4, 4)] * 2


def test_tiles_of_pages_beside_a_named_output(cuimg, tmp_path):
    save_pages(tmp_path / "a.tif", 2)
    cuimg("tile=8x5", "a.tif", "b.png", "--pages")
    made = ["b_p0001_y0_x0.png", "b_p0002_y0_x0.png", "b_p0002_y1_x0.png"]
    assert names_in(tmp_path) == ["a.tif", *made]


def test_parts_need_a_place_and_an_input_that_can_be_read_twice(cuimg, tmp_path):
    picture(tmp_path / "a.png")
    assert "directory" in cuimg.error("tile=4x4", "a.png", "-", status=3)
    piped = (tmp_path / "a.png").read_bytes()
    assert "pipe" in cuimg.error("tile=4x4", "-", "b.png", input=piped, status=3)
    assert names_in(tmp_path) == ["a.png"]


def test_parts_collide_like_files(cuimg, tmp_path):
    save_pages(tmp_path / "in" / "a.tif", 2)
    picture(tmp_path / "in" / "a_p0002.png")
    assert "both be written to out/a_p0002.png" in refused(
        cuimg, "copy in out --pages --format png"
    )
    picture(tmp_path / "out" / "a_p0002_y3_x5.png")
    assert "a_p0002_y3_x5.png already exists" in refused(cuimg, "tile=4x4 in/a_p0002.png out")
    picture(tmp_path / "out" / "a_p0002.png")
    assert "is also the input" in refused(cuimg, "tile=4x4 out out --overwrite")
    words = "tile=4x4 in/a_p0002.png new/ --report new/a_p0002_y0_x4.png"
    assert "both the report and an output" in refused(cuimg, words)
    make_tree(tmp_path / "twins", ["b.png", "b.ppm"])
    for shard in "01":
        assert "both" in refused(cuimg, f"tile=4x4 twins new --format png --shard {shard}/2")


def test_a_dry_run_lists_the_parts_and_no_file_that_cannot_be_read(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png"])
    (tmp_path / "in" / "bad.png").write_bytes(b"no picture")
    for steps in ("tile=5x7", "copy"):
        plan = cuimg(steps, "in", "missing.png", "out", "--dry-run", "--json", status=3)
        assert not (tmp_path / "out").exists()
        run = cuimg(steps, "in", "missing.png", "out", "--json", status=3)
        assert outputs(plan, "planned") == outputs(run, "ok") != []
        assert sorted(plan.stderr.splitlines()) == sorted(run.stderr.splitlines())
        shutil.rmtree(tmp_path / "out")


def test_resuming_makes_only_the_parts_that_need_it(cuimg, tmp_path):
    make_tree(tmp_path / "in", ["a.png", "b.png"])
    words = ("tile=5x4", "in", "out", "--resume", "--json")
    assert len(outputs(cuimg(*words), "ok")) == 8
    (tmp_path / "out" / "a_y3_x0.png").unlink()
    assert outputs(cuimg(*words), "ok") == ["out/a_y3_x0.png"]
    picture(tmp_path / "in" / "b.png", seed=9)
    assert [name[:5] for name in outputs(cuimg(*words), "ok")] == ["out/b"] * 4
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    assert len(outputs(cuimg("tile=5x4", "in", "copy", "--resume", "--json"), "skipped")) == 8
    picture(tmp_path / "out" / "b_y0_x4.png")
    assert "b_y0_x4.png" in refused(cuimg, "tile=5x4 in out --resume")


def test_a_cut_last_page_fails_each_time(cuimg, tmp_path):
    save_pages(tmp_path / "a.pgm", 3)
    os.truncate(tmp_path / "a.pgm", (tmp_path / "a.pgm").stat().st_size - 5)
    for _ in range(2):
        assert "a.pgm" in cuimg.error("copy", "a.pgm", "out/", "--pages", "--resume", status=3)


@pytest.mark.parametrize("disk", ["local", "nfs"])
def test_the_same_command_finishes_after_a_kill_at_any_call(cuimg, tmp_path, disk):
    save_pages(tmp_path / "a.pgm", 2)
    words = ["tile=8x5", "a.pgm", "--pages", "--resume", "--threads", "1"]
    cuimg(*words, "unbroken/")
    for turn in itertools.count(1):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        first = cuimg(*words, "out/", status=None, env=interfering(f"change:{turn}", disk=disk))
        cuimg(*words, "out/", env=interfering(disk=disk))
        assert snapshot(tmp_path / "out") == snapshot(tmp_path / "unbroken"), turn
        if first.returncode != -signal.SIGKILL:
            break
    assert first.returncode == 0 and turn > 9


def test_tiles_beside_a_named_output_can_be_resumed_as_an_afterthought(cuimg, tmp_path):
    picture(tmp_path / "a.ppm")
    words = ("tile=3x7", "a.ppm", "t.png", "--threads", "1")
    cuimg(*words, status=-signal.SIGKILL, env=interfering("name:2"))
    again = cuimg(*words, "--resume", "--json")
    assert outputs(again, "skipped") == ["t_y0_x0.png"]
    assert outputs(again, "ok") == ["t_y0_x3.png", "t_y0_x6.png"]


@pytest.mark.parametrize("steps", ["tile=5x7", "invert"])
def test_a_run_that_writes_beside_its_inputs_can_be_resumed(cuimg, tmp_path, steps):
    make_tree(tmp_path / "in", ["a.ppm", "sub/b.ppm"])
    words = (steps, "in", "in", "--format", "png", "--resume", "--json")
    made = outputs(cuimg(*words), "ok")
    (tmp_path / made[0]).unlink()
    again = cuimg(*words)
    assert (outputs(again, "ok"), outputs(again, "skipped")) == (made[:1], made[1:])
    other = cuimg("flip=h", "in", "in", "--resume", "--overwrite", "--json")
    assert set(made) < set(outputs(other, "ok")), "to another recipe they are inputs"


@pytest.mark.parametrize("steps", ["resize=50%,pad=40x40", "crop=random,tile=8x8"])
def test_a_resumed_report_keeps_every_transform(cuimg, steps):
    def transforms(*options):
        lines = map(json.loads, cuimg(steps, "in", "out", "--json", *options).stdout.splitlines())
        return {line["output"]: line["transform"] for line in lines}

    (cuimg.folder / "in").mkdir()
    for side in (30, 50):
        np.save(cuimg.folder / "in" / f"{side}.npy", np.zeros((side, 40), np.uint8))
    planned, made = transforms("--dry-run"), transforms()
    assert all(made.values())
    assert planned == made == transforms("--resume")
