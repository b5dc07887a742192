"""compare, held against NumPy and scikit-image."""

import json
import os

import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image
from skimage.metrics import peak_signal_noise_ratio, structural_similarity


def compare(cuimg, *args, status, **options):
    result = cuimg("compare", "--json", *args, status=status, **options)
    return [json.loads(line) for line in result.stdout.splitlines()]


def save(folder, **arrays):
    for name, pixels in arrays.items():
        np.save(folder / f"{name}.npy", pixels)


def plant(folder, files):
    """Makes flat 8x8 pictures of the given values."""
    for name, value in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8), value).save(folder / name)


def assert_measured(found, a, b, white):
    a, b = (np.atleast_3d(pixels).astype(np.float64) for pixels in (a, b))
    difference = np.abs(a - b)
    by_pixel = difference.max(axis=2)
    worst_y, worst_x = np.unravel_index(by_pixel.argmax(), by_pixel.shape)
    assert found["max_diff"] == difference.max()
    assert found["differing_pixels"] == np.count_nonzero(by_pixel)
    assert (found["worst_x"], found["worst_y"]) == (worst_x, worst_y)
    assert found["mean_diff"] == pytest.approx(difference.mean(), rel=1e-12)
    psnr = pytest.approx(peak_signal_noise_ratio(a, b, data_range=white), 1e-12) if white else None
    assert found["psnr"] == psnr
    if min(by_pixel.shape) < 7:
        assert found["ssim"] is None
    else:
        expected = structural_similarity(a, b, data_range=white, channel_axis=2)
        assert found["ssim"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("dtype", "channels"), [*LAYOUTS, (np.float32, 1), (np.float32, 3)])
@pytest.mark.parametrize("size", [(1, 1), (6, 50), (7, 7), (259, 131), (520, 9), (8, 4200)])
def test_figures(cuimg, tmp_path, rng, dtype, channels, size):
    a, other = (noise(rng, *size, channels, dtype) for _ in range(2))
    b = np.where(rng.random(a.shape) < 0.1, other, a)
    b[-1] = other[-1]
    save(tmp_path, a=a, b=b)
    (found,) = compare(cuimg, "a.npy", "b.npy", status=1)
    assert (found["a"], found["b"], found["ok"]) == ("a.npy", "b.npy", False)
    assert_measured(
        found, a, b, np.ptp(b.astype(float)) if dtype == np.float32 else np.iinfo(dtype).max
    )


def test_the_first_of_equally_bad_pixels_is_named_on_any_threads(cuimg, tmp_path, rng):
    a = noise(rng, 700, 300, 1) // 2
    b = a + (rng.random(a.shape) < 0.5)
    for y, x in [(20, 3), (10, 600), (10, 690), (200, 0)]:
        b[y, x] = a[y, x] + 9
    save(tmp_path, a=a, b=b)
    one, many = (compare(cuimg, "a.npy", "b.npy", "--threads", n, status=1) for n in "15")
    assert one == many
    assert_measured(one[0], a, b, 255)


def test_pixels_are_compared_rather_than_bytes(cuimg, tmp_path):
    plant(tmp_path, {"a.png": 9, "b.pgm": 9})
    (found,) = compare(cuimg, "a.png", "-", input=(tmp_path / "b.pgm").read_bytes(), status=0)
    assert (found["ok"], found["max_diff"], found["psnr"], found["ssim"]) == (True, 0, None, 1)
    assert cuimg("compare", "a.png", "b.pgm").stdout == b"a.png and b.pgm: equal\n"
    assert cuimg("compare", "a.png", "b.pgm", "-q").stdout == b""


def test_pnm_files_speak_in_their_own_counts(cuimg, tmp_path, rng):
    a = rng.integers(0, 4090, (9, 9))
    b = a + rng.integers(0, 4, a.shape)
    for name, pixels, maxval in [("a", a, 4095), ("b", b, 4095), ("c", a, 65535)]:
        header = b"P5 9 9 %d\n" % maxval
        (tmp_path / f"{name}.pgm").write_bytes(header + pixels.astype(">u2").tobytes())
    assert_measured(compare(cuimg, "a.pgm", "b.pgm", "--max-diff", "3", status=0)[0], a, b, 4095)
    assert "maxval 4095" in compare(cuimg, "a.pgm", "c.pgm", status=1)[0]["error"]


@pytest.mark.parametrize(
    ("tolerances", "status"),
    [
        ("", 1),
        ("--max-diff 2", 0),
        ("--max-diff 1.9", 1),
        ("--min-psnr 42", 0),
        ("--min-psnr 43", 1),
        ("--min-ssim 0.999", 0),
        ("--min-ssim 0.9999", 1),
        ("--max-diff 2 --min-psnr 42 --min-ssim 0.999", 0),
        ("--max-diff 2 --min-psnr 43 --min-ssim 0.999", 1),
    ],
)
def test_every_tolerance_must_hold(cuimg, tmp_path, tolerances, status):
    plant(tmp_path, {"a.png": 100, "b.png": 102})
    assert compare(cuimg, "a.png", "b.png", *tolerances.split(), status=status)[0]["ok"] != status


def test_an_ssim_that_cannot_be_measured_passes_only_equal_images(cuimg, tmp_path):
    save(tmp_path, a=np.zeros((3, 3), np.uint8), b=np.ones((3, 3), np.uint8))
    cuimg("compare", "a.npy", "a.npy", "--min-ssim", "0.5")
    cuimg("compare", "a.npy", "b.npy", "--min-ssim", "0.5", status=1)


@pytest.mark.parametrize(
    ("shape", "dtype", "words"),
    [((4, 3), np.uint8, "3x4"), ((3, 4, 3), np.uint8, "RGB"), ((3, 4), np.uint16, "16-bit")],
)
def test_another_shape_is_a_difference(cuimg, tmp_path, shape, dtype, words):
    save(tmp_path, a=np.zeros((3, 4), np.uint8), b=np.zeros(shape, dtype))
    (found,) = compare(cuimg, "a.npy", "b.npy", "--max-diff", "255", status=1)
    assert (found["ok"], found["max_diff"]) == (False, None)
    assert "4x3 gray 8-bit" in found["error"]
    assert words in found["error"]


def test_trees_pair_by_path_and_then_by_stem(cuimg, tmp_path):
    plant(tmp_path / "a", {"x.png": 1, "x.pgm": 2, "d/y.png": 3, "z.png": 4, "two.png": 5})
    plant(tmp_path / "b", {"x.png": 1, "x.jpg": 2, "d/y.pgm": 9, "y.png": 3})
    plant(tmp_path / "b", {"two.jpg": 5, "two.pgm": 5})
    *pairs, summary = compare(cuimg, "a", "b/", status=1)
    assert {(pair["a"], pair["b"]): pair["ok"] for pair in pairs} == {
        ("a/x.png", "b/x.png"): True,
        ("a/x.pgm", "b/x.jpg"): True,
        ("a/d/y.png", "b/d/y.pgm"): False,
        ("a/z.png", None): False,
        (None, "b/y.png"): False,
        ("a/two.png", None): False,
        (None, "b/two.jpg"): False,
        (None, "b/two.pgm"): False,
    }
    assert (summary["pairs"], summary["different"], summary["worst"]) == (8, 6, "a/d/y.png")


def test_a_large_tree_is_reported_in_order_past_a_damaged_file(cuimg, tmp_path):
    names = [f"{i:03}.pgm" for i in range(100)]
    plant(tmp_path / "a", dict.fromkeys(names, 0))
    plant(tmp_path / "b", {name: i * 7 % 100 for i, name in enumerate(names)})
    (tmp_path / "b/050.pgm").write_bytes(b"P5 8 8 255\n")
    result = cuimg("compare", "a", "b", "--threads", "3", status=3)
    *lines, summary = result.stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == [f"a/{n}" for n in names if n != "050.pgm"]
    assert summary == "1 of 100 ok, 98 different, 1 failed; the worst is a/057.pgm"
    assert result.stderr.startswith(b"cuimg: b/050.pgm: ")


def test_odd_names_stay_text(cuimg, tmp_path):
    name = os.fsdecode(b'%s\n"\x1b\xff.png')
    plant(tmp_path, {f"a/{name}": 0, f"b/{name}": 1})
    assert compare(cuimg, "a", "b", status=1)[0]["a"] == f"a/{name}"
    text = cuimg("compare", "a", "b", status=1).stdout.decode()
    assert len(text.splitlines()) == 2
    assert "\x1b" not in text


def test_wrong_operands(cuimg, tmp_path):
    plant(tmp_path, {"a/x.png": 0})
    (tmp_path / "empty").mkdir()
    assert "none.png" in cuimg.error("compare", "a/x.png", "none.png", status=3)
    assert "none" in cuimg.error("compare", "none", "a", status=3)
    assert "no image" in cuimg.error("compare", "empty", "empty", status=3)
    assert "two trees" in cuimg.error("compare", "a", "a/x.png", status=2)
    assert "standard input" in cuimg.error("compare", "-", "-", status=2)
    assert "two files" in cuimg.error("compare", "a", "a", "--raw", "8x8:u8", status=2)
    cuimg("compare", "a", "empty", status=1)


def test_a_heat_map_shows_the_least_difference_and_the_worst(cuimg, tmp_path):
    a = np.zeros((140, 300, 2), np.uint16)
    b = a.copy()
    b[3, 4, 1], b[135, 299, 0], b[135, 0, 0] = 1, 60000, 20000
    save(tmp_path, a=a, b=b)
    cuimg("compare", "a.npy", "b.npy", "--diff", "map.png", status=1)
    expected = np.zeros((140, 300, 3))
    expected[3, 4], expected[135, 299], expected[135, 0] = (0, 0, 255), (255,) * 3, (255, 0, 0)
    assert np.array_equal(Image.open(tmp_path / "map.png"), expected)


def test_heat_maps_of_trees_replace_nothing_unasked(cuimg, tmp_path):
    plant(tmp_path, {"a/x.pgm": 0, "b/x.png": 1, "a/d/y.png": 2, "b/d/y.png": 2, "a/maps/x.png": 7})
    assert "--overwrite" in cuimg.error("compare", "a", "b", "--diff", "a/maps", status=2)
    assert not (tmp_path / "a/maps/d").exists()
    assert len(compare(cuimg, "a", "b", "--diff", "a/maps", "-f", status=1)) == 3
    assert Image.open(tmp_path / "a/maps/x.png").getpixel((0, 0)) == (255, 255, 255)
    assert Image.open(tmp_path / "a/maps/d/y.png").getbbox() is None


def test_a_pipe_among_the_heat_maps_is_not_opened(cuimg, tmp_path):
    plant(tmp_path, {"a/x.png": 0, "b/x.png": 1})
    (tmp_path / "maps").mkdir()
    os.mkfifo(tmp_path / "maps/x.png")
    assert "maps/x.png" in cuimg.error("compare", "a", "b", "--diff", "maps", "-f", status=2)


def test_heat_maps_never_land_on_an_input_or_each_other(cuimg, tmp_path):
    plant(tmp_path, {"a/x.png": 0, "b/x.png": 1})
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps/x.png").hardlink_to(tmp_path / "b/x.png")
    for operands in ["a b --diff maps", "a/x.png b/x.png --diff b/../a/x.png", "a b --diff b"]:
        cuimg.error("compare", *operands.split(), "-f", status=2)
    cuimg.error("compare", "a", "b", "--diff", "new/../b", "-f", status=2)
    with (tmp_path / "b/x.png").open("rb") as piped:
        cuimg.error("compare", "a/x.png", "-", "--diff", "b/x.png", "-f", stdin=piped, status=2)
    assert Image.open(tmp_path / "b/x.png").getpixel((0, 0)) == 1
    plant(tmp_path, {"a/x.pgm": 0, "b/x.pgm": 1})
    assert "two pairs" in cuimg.error("compare", "a", "b", "--diff", "new", status=2)
    assert not (tmp_path / "new").exists()
