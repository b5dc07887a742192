"""levels, subtract and divide, against NumPy in float64."""

import numpy as np
import pytest
from pictures import LAYOUTS, noise
from PIL import Image
from scipy import ndimage

ALL_LAYOUTS = [*LAYOUTS, (np.float32, 1), (np.float32, 4)]


def white_of(dtype):
    return 1 if dtype == np.float32 else int(np.iinfo(dtype).max)


def colours(pixels):
    pixels = np.atleast_3d(pixels)
    return pixels[..., : 1 if pixels.shape[2] < 3 else 3].astype(np.float64)


def assert_maps_colours(result, pixels, expected, counts=0.53):
    assert result.dtype == pixels.dtype
    if result.dtype == np.float32:
        np.testing.assert_allclose(colours(result), expected, rtol=1e-5, atol=1e-7)
    else:
        assert np.abs(colours(result) - expected.clip(0, white_of(result.dtype))).max() <= counts
    if pixels.ndim == 3 and pixels.shape[2] % 2 == 0:
        assert np.array_equal(result[..., -1], pixels[..., -1])


@pytest.mark.parametrize(("dtype", "channels"), ALL_LAYOUTS)
def test_levels(cuimg, rng, dtype, channels):
    pixels, white = noise(rng, 130, 70, channels, dtype), white_of(dtype)
    for low, high, gamma in [(0.2, 0.8, 1), (-0.13, 1.7, 1), (0.2, 0.6, 10), (0.01, 0.97, 0.1)]:
        low, high = round(low * white, 3), round(high * white, 3)
        share = (colours(pixels) - low) / (high - low)
        expected = white * np.sign(share) * np.abs(share) ** (1 / gamma)
        result = cuimg.apply(f"levels={low}..{high}:gamma={gamma}", pixels)
        assert_maps_colours(result, pixels, expected, 0.7)


def test_levels_keeps_a_narrow_range_exact(cuimg):
    result = cuimg.apply("levels=60000.1..60002.1", np.uint16([[60000, 60001, 60002, 60003]]))
    assert result.tolist() == [[0, 29491, 62258, 65535]]


@pytest.mark.parametrize(("dtype", "channels"), ALL_LAYOUTS)
@pytest.mark.parametrize("like", [True, False])
def test_subtract_and_divide(cuimg, tmp_path, rng, dtype, channels, like):
    other = np.uint16 if dtype == np.uint8 else np.uint8
    pixels = noise(rng, 1100, 5, channels, dtype)
    frame = noise(rng, 1100, 5, channels, dtype) if like else noise(rng, 1100, 5, 1, other)
    frame[2, 7] = 0
    np.save(tmp_path / "frame.npy", frame)
    x, f = colours(pixels), colours(frame)
    dark = f * white_of(dtype) / white_of(frame.dtype)
    assert_maps_colours(cuimg.apply("subtract=frame.npy", pixels), pixels, x - dark)
    flat = x * f.mean() / np.where(f == 0, np.inf, f)
    assert_maps_colours(cuimg.apply("divide=frame.npy", pixels), pixels, flat)


@pytest.mark.parametrize(
    "dark", [np.uint16([[100, 100]]), np.float32([[100, 100]]), np.float32([[100, 100]]) / 65535]
)
def test_a_dark_frame_in_counts_or_in_shares_of_white(cuimg, tmp_path, dark):
    np.save(tmp_path / "dark.npy", dark)
    pixels = np.uint16([[90, 350]])
    assert cuimg.apply("subtract=dark.npy", pixels).tolist() == [[0, 250]]
    kept = cuimg.apply("depth=float,subtract=dark.npy", pixels)
    np.testing.assert_allclose(kept * 65535, [[-10, 250]], rtol=1e-5)


def test_counts_of_a_pnm_file_survive_widening(cuimg, tmp_path):
    (tmp_path / "in.pgm").write_text("P2 2 1 4095 600 1100\n")
    (tmp_path / "dark.pgm").write_text("P2 2 1 4095 100 100\n")
    cuimg("subtract=dark.pgm,levels=0..2000", "in.pgm", "out.png")
    assert np.abs(np.asarray(Image.open(tmp_path / "out.png")) - [16384, 32768]).max() <= 2


def test_the_frame_is_turned_as_the_picture_is(cuimg, tmp_path, rng):
    exif = Image.Exif()
    exif[0x112] = 6
    Image.fromarray(noise(rng, 50, 30, 3)).save(tmp_path / "in.png", exif=exif)
    cuimg("subtract=in.png", "in.png", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), np.zeros((50, 30, 3)))
    cuimg("subtract=in.png", "in.png", "stored.npy", "--no-orient")
    assert np.array_equal(np.load(tmp_path / "stored.npy"), np.zeros((30, 50, 3)))


def test_a_whole_calibration(cuimg, tmp_path, rng):
    dark = rng.integers(90, 110, (60, 80), np.uint16)
    flat = rng.integers(20000, 30000, (60, 80), np.uint16)
    pixels = rng.integers(0, 600, (60, 80), np.uint16)
    Image.fromarray(dark).save(tmp_path / "dark.png")
    Image.fromarray(flat).save(tmp_path / "flat.png")
    steps = "subtract=dark.png,divide=flat.png,median=3,levels=0..4000,depth=16"
    even = (pixels - dark.astype(float)) * flat.mean() / flat
    expected = ndimage.median_filter(even, 3, mode="nearest").clip(0) * 65535 / 4000
    half_an_input_count = 0.5 * 65535 / 4000
    assert np.abs(cuimg.apply(steps, pixels) - expected).max() <= half_an_input_count + 1


@pytest.mark.parametrize(
    ("steps", "status", "cause"),
    [
        ("levels=9..9", 2, "LOW below HIGH"),
        ("levels=200", 2, "LOW..HIGH"),
        ("levels=0..1e300", 2, "float32"),
        ("subtract=absent.png", 2, "absent.png"),
        ("subtract=cut.npy", 2, "cut.npy"),
        ("divide=black.npy", 2, "mean of 0"),
        ("subtract=black.npy", 3, "black.npy is 3x2, and the image 4x4"),
        ("divide=colour.npy", 3, "in colour"),
    ],
)
def test_refusals(cuimg, tmp_path, rng, steps, status, cause):
    np.save(tmp_path / "in.npy", noise(rng, 4, 4, 1))
    np.save(tmp_path / "black.npy", np.zeros((2, 3), np.uint8))
    np.save(tmp_path / "colour.npy", noise(rng, 4, 4, 3))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "in.npy").read_bytes()[:-3])
    assert cause in cuimg.error(steps, "in.npy", "out.npy", status=status)
