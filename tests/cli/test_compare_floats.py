"""compare on the arrays that numerical programs make, held against NumPy and scikit-image."""

import numpy as np
import pytest
from PIL import Image
from skimage.metrics import structural_similarity
from test_compare import assert_measured, compare, save


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("types", [("<f8", "<f8"), ("<f4", ">f8"), (">f8", ">f4")])
def test_float64_is_not_rounded(cuimg, tmp_path, rng, types, order):
    exact = rng.normal(0, 50, (19, 270, 3))
    a = np.array(exact + rng.normal(0, 1e-9, exact.shape), types[0], order=order)
    b = exact.astype(types[1])
    save(tmp_path, a=a, b=b)
    (found,) = compare(cuimg, "a.npy", "b.npy", status=1)
    assert_measured(found, a, b, np.ptp(b.astype(float)))


@pytest.mark.parametrize("scale", [2.0**-900, 2.0**-20, 2.0**900])
def test_the_scale_of_floats_changes_no_score(cuimg, tmp_path, rng, scale):
    a, b = rng.random((2, 30, 40))
    save(tmp_path, a=a, b=b, c=a * scale, d=b * scale)
    (plain,) = compare(cuimg, "a.npy", "b.npy", status=1)
    (scaled,) = compare(cuimg, "c.npy", "d.npy", "--min-psnr", "60", status=1)
    assert (scaled["psnr"], scaled["ssim"]) == (plain["psnr"], plain["ssim"])
    assert scaled["range"] == np.ptp(b) * scale


def test_ssim_survives_an_offset_and_an_outlier(cuimg, tmp_path, rng):
    a, b = rng.integers(0, 256, (2, 40, 40)).astype(float)
    wild = a.copy()
    wild[0, 0] = 1e30
    save(tmp_path, a=a + 2.0**40, b=b + 2.0**40, wild=wild, tame=b)
    # The judge is given numbers that it can square, and that have the same effect.
    expected = structural_similarity(a + 2.0**17, b + 2.0**17, data_range=255)
    (found,) = compare(cuimg, "a.npy", "b.npy", status=1)
    assert found["ssim"] == pytest.approx(expected, abs=1e-6)
    wild[0, 0] = 1e6
    expected = structural_similarity(wild, b, data_range=255)
    (found,) = compare(cuimg, "wild.npy", "tame.npy", status=1)
    assert found["ssim"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_range_that_is_given(cuimg, tmp_path, rng, dtype):
    a, b = rng.integers(0, 4096, (2, 20, 20)).astype(dtype)
    save(tmp_path, a=a, b=b)
    assert_measured(compare(cuimg, "a.npy", "b.npy", "--range", "5000", status=1)[0], a, b, 5000)


def test_a_flat_reference_gives_no_score_to_pass(cuimg, tmp_path, rng):
    save(tmp_path, a=rng.random((9, 9)) * 1e-9, b=np.zeros((9, 9)))
    cuimg("compare", "a.npy", "b.npy", "--min-psnr", "0", status=1)
    cuimg("compare", "a.npy", "b.npy", "--min-ssim", "-1", status=1)
    cuimg("compare", "a.npy", "b.npy", "--min-psnr", "60", "--range", "1")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_nan_and_infinity_differ_from_all_but_their_like(cuimg, tmp_path, rng, dtype):
    b = rng.random((150, 300, 2)).astype(dtype)
    b[1, 1], b[2, 2] = (np.nan, np.inf), (-np.inf, 0)
    a = b + dtype(0.001)
    a[1, 1, 0] = -np.nan
    save(tmp_path, a=a, b=b)
    (found,) = compare(cuimg, "a.npy", "b.npy", "--max-diff", "0.01", "--min-ssim", ".9", status=0)
    assert (found["non_finite"], found["non_finite_x"]) == (0, None)
    assert found["range"] == np.ptp(b[np.isfinite(b)].astype(float))

    a[30, 5], a[20, 290, 1], a[140, 0, 0] = np.nan, np.inf, np.inf
    b[140, 0, 0], b[141, 0, 0] = -np.inf, np.inf
    save(tmp_path, a=a, b=b)
    (found,) = compare(cuimg, "a.npy", "b.npy", "--rtol", "1e300", "--diff", "map.png", status=1)
    assert (found["non_finite"], found["non_finite_x"], found["non_finite_y"]) == (5, 290, 20)
    assert Image.open(tmp_path / "map.png").getpixel((290, 20)) == (255, 255, 255)
    assert (
        b"in 5 samples, the first at 290,20" in cuimg("compare", "a.npy", "b.npy", status=1).stdout
    )


@pytest.mark.parametrize(("atol", "rtol"), [(0, 1e-5), (1e-4, 1e-5), (0, 1e-3), (2e-6, 0)])
def test_rtol_is_allclose(cuimg, tmp_path, rng, atol, rtol):
    b = rng.normal(0, 10, (40, 280, 3))
    a = (b * (1 + rng.normal(0, 1e-5, b.shape))).astype(np.float32)
    save(tmp_path, a=a, b=b)
    close = np.isclose(a.astype(float), b, rtol=rtol, atol=atol)
    options = ["--rtol", str(rtol), *(["--max-diff", str(atol)] if atol else [])]
    (found,) = compare(cuimg, "a.npy", "b.npy", *options, status=0 if close.all() else 1)
    assert found["pixels_beyond"] == np.count_nonzero(~close.all(axis=2))


def test_a_border_is_left_out_of_everything_but_places(cuimg, tmp_path, rng):
    a, b = rng.random((2, 20, 300))
    a[1, 9], b[9, -2] = np.nan, 1e9
    save(tmp_path, a=a, b=b)
    (found,) = compare(cuimg, "a.npy", "b.npy", "--ignore-border", "2", "--diff", "m.png", status=1)
    found["worst_x"] -= 2
    found["worst_y"] -= 2
    assert_measured(found, a[2:-2, 2:-2], b[2:-2, 2:-2], np.ptp(b[2:-2, 2:-2]))
    with Image.open(tmp_path / "m.png") as heat_map:
        assert (heat_map.size, heat_map.getbbox()) == ((300, 20), (2, 2, 298, 18))
    (found,) = compare(cuimg, "a.npy", "a.npy", "--ignore-border", "10", status=1)
    assert "leaves nothing" in found["error"]


@pytest.mark.parametrize(
    ("layout", "dtype", "shape"),
    [("9x8:u8", "u1", (8, 9)), ("9x8x3:u16", "u2", (8, 9, 3)), ("9x8x2:f32", "f4", (8, 9, 2))],
)
def test_raw_buffers(cuimg, tmp_path, rng, layout, dtype, shape):
    a, b = rng.integers(0, 256, (2, *shape)).astype(dtype)
    a.view(np.uint8).flat[:3] = list(b"\xff\xd8\xff")
    a.tofile(tmp_path / "a.bin")
    b.tofile(tmp_path / "b")
    save(tmp_path, b=b)
    options = ["--raw", layout, "--range", "255"]
    for operands in [("a.bin", "b.npy"), ("a.bin", "b"), ("-", "b")]:
        (found,) = compare(cuimg, *operands, *options, input=a.tobytes(), status=1)
        assert_measured(found, a, b, 255)
    (tmp_path / "a.bin").write_bytes(a.tobytes()[:-1])
    assert f"takes {a.nbytes}" in cuimg.error("compare", "a.bin", "b", *options, status=3)


@pytest.mark.parametrize("layout", ["9x8", "9:u8", "0x8:u8", "9x8x5:u8", "9x8:i16"])
def test_a_wrong_raw_layout(cuimg, layout):
    assert "--raw: expected" in cuimg.error("compare", "a", "b", "--raw", layout, status=2)
