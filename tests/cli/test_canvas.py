"""pad, rotate and warp, against NumPy, SciPy and OpenCV."""

import json

import cv2
import numpy as np
import pytest
from pictures import LAYOUTS, noise
from scipy import ndimage

ALL_LAYOUTS = [*LAYOUTS, (np.float32, 1), (np.float32, 3), (np.float32, 4)]
NUMPY_MODES = {"constant": "constant", "mirror": "reflect", "replicate": "edge"}
SCIPY_MODES = {"constant": "grid-constant", "mirror": "mirror", "replicate": "nearest"}
PERSPECTIVE = np.array([[0.9, -0.2, 7.3], [0.13, 1.1, -4.6], [0.0011, -0.0023, 1]])


def white_of(dtype):
    return 1 if dtype == np.float32 else np.iinfo(dtype).max


def planes(pixels):
    return np.moveaxis(np.atleast_3d(pixels).astype(np.float64), 2, 0)


def keys_cubic(plane, y, x, border):
    margin = 2 + int(max(np.abs(x).max(), np.abs(y).max()))
    padded = np.pad(plane, margin + 2, NUMPY_MODES[border])

    def taps(at):
        for tap in np.floor(at) + np.arange(-1, 3).reshape(4, 1, 1):
            d = np.abs(at - tap)
            near, far = np.polyval([1.25, -2.25, 0, 1], d), np.polyval([-0.75, 3.75, -6, 3], d)
            yield tap.astype(int) + margin + 2, np.where(d <= 1, near, far)

    return sum(a * b * padded[i, j] for i, a in taps(y) for j, b in taps(x))


def warped(pixels, matrix, size, name="bilinear", border="constant"):
    """In float64, unrounded, with one plane for each channel."""
    y, x = np.indices(size[::-1])
    u, v, w = np.tensordot(np.linalg.inv(matrix), [x, y, np.ones_like(x)], 1)

    def sample(plane):
        if name == "bicubic":
            return keys_cubic(plane, v / w, u / w, border)
        order = int(name == "bilinear")
        return ndimage.map_coordinates(plane, [v / w, u / w], None, order, SCIPY_MODES[border])

    source = planes(pixels)
    if len(source) % 2 or name == "nearest":
        return np.array([sample(plane) for plane in source])
    alpha = sample(source[-1])
    colours = [sample(plane * source[-1]) / np.where(alpha > 0, alpha, np.inf) for plane in source]
    return np.array([*colours[:-1], alpha])


def assert_close(result, expected):
    white = white_of(result.dtype)
    if result.dtype != np.float32:
        expected = np.floor(expected.clip(0, white) + 0.5)
    errors = np.abs(planes(result) - expected)
    if len(expected) % 2 == 0:
        errors[:-1] *= expected[-1] > white / 20  # a colour that hardly shows is ill-conditioned
    assert errors.max() <= (3e-5 if result.dtype == np.float32 else 1)


def turn(degrees, size, new_size):
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    matrix = np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])
    matrix[:2, 2] = np.subtract(new_size, 1) / 2 - matrix[:2, :2] @ np.subtract(size, 1) / 2
    return matrix


@pytest.mark.parametrize(("dtype", "channels"), ALL_LAYOUTS)
def test_pad_equals_numpy(cuimg, rng, dtype, channels):
    pixels = noise(rng, 21, 6, channels, dtype)
    for border, mode in NUMPY_MODES.items():
        expected = np.pad(pixels, [(17, 8), (50, 3), (0, 0)][: pixels.ndim], mode)
        assert np.array_equal(cuimg.apply(f"pad=74x31+50+17:border={border}", pixels), expected)


@pytest.mark.parametrize("border", NUMPY_MODES)
def test_a_tall_pad_goes_through_in_bands(cuimg, rng, border):
    pixels = noise(rng, 2000, 700, 1)
    expected = np.pad(pixels, [(250, 251), (0, 1)], NUMPY_MODES[border])
    assert np.array_equal(
        cuimg.apply(f"pad=2001x1201:border={border}", pixels, "--threads=1"), expected
    )


@pytest.mark.parametrize(
    ("option", "dtype", "channels", "fill"),
    [
        ("color=727272", np.uint8, 1, 114),
        ("color=ff8000", np.uint8, 1, [255, 128, 0]),
        ("color=ff8000", np.uint16, 4, [65535, 128 * 257, 0, 65535]),
        ("color=ff3300", np.float32, 3, np.float32([1, 0.2, 0])),
        ("value=1000", np.uint16, 2, [1000, 65535]),
        ("value=-2.5", np.float32, 1, -2.5),
    ],
)
def test_fills(cuimg, rng, option, dtype, channels, fill):
    pixels = noise(rng, 40, 40, channels, dtype)
    for steps in ("pad=50x50", "rotate=45"):
        assert np.array_equal(cuimg.apply(f"{steps}:{option}", pixels)[0, -1], fill)


def test_a_value_is_in_the_counts_of_a_pnm_file(cuimg, tmp_path):
    (tmp_path / "in.pgm").write_bytes(b"P5 1 1 15 \x03")
    cuimg("pad=2x1:value=5", "in.pgm", "out.png")
    assert cv2.imread(tmp_path / "out.png", cv2.IMREAD_UNCHANGED).tolist() == [[51, 85]]


@pytest.mark.parametrize(("dtype", "channels"), ALL_LAYOUTS)
@pytest.mark.parametrize("name", ["nearest", "bilinear", "bicubic"])
def test_warp_is_within_1_of_float64(cuimg, tmp_path, rng, dtype, channels, name):
    np.save(tmp_path / "m.npy", PERSPECTIVE)
    pixels = noise(rng, 90, 50, channels, dtype)
    border = list(NUMPY_MODES)[(channels + len(name)) % 3]
    result = cuimg.apply(f"warp=m.npy:size=131x70:filter={name}:border={border}", pixels)
    assert_close(result, warped(pixels, PERSPECTIVE, (131, 70), name, border))


def test_warp_reads_matrices_as_opencv_does(cuimg, tmp_path, rng):
    pixels = cv2.GaussianBlur(noise(rng, 90, 50, 3), None, 2)
    for rows, judge in ((2, cv2.warpAffine), (3, cv2.warpPerspective)):
        np.savetxt(tmp_path / "m.txt", PERSPECTIVE[:rows])
        expected = judge(pixels, PERSPECTIVE[:rows], (90, 50), borderMode=cv2.BORDER_REPLICATE)
        result = cuimg.apply("warp=m.txt:border=replicate", pixels)
        assert np.abs(result.astype(int) - expected).max() <= 1


def test_a_horizon_may_cross_the_result(cuimg, tmp_path, rng):
    matrix = np.linalg.inv([[1, 0.1, -20], [0.1, -1, 17], [0, -1 / 20.3, 1]])
    np.save(tmp_path / "m.npy", matrix)
    pixels = noise(rng, 60, 40, 1)
    assert_close(cuimg.apply("warp=m.npy", pixels), warped(pixels, matrix, (60, 40)))


@pytest.mark.parametrize("name", ["nearest", "bilinear", "bicubic"])
def test_a_whole_shift_changes_no_sample(cuimg, tmp_path, rng, name):
    (tmp_path / "m.txt").write_text("3 0 6\n0 3 3\n0 0 3\n")
    pixels = noise(rng, 70, 9, 3, np.float32)
    expected = np.pad(pixels, [(1, 0), (2, 0), (0, 0)])[:9, :70]
    assert np.array_equal(cuimg.apply(f"warp=m.txt:filter={name}", pixels), expected)


@pytest.mark.parametrize(("degrees", "border"), [(1.5, "mirror"), (-33, "constant")])
def test_rotate_stays_exact_far_from_the_origin(cuimg, rng, degrees, border):
    size = (6000, 120) if degrees > 0 else (120, 6000)
    pixels = noise(rng, *size, 1, np.uint16)
    result = cuimg.apply(f"rotate={degrees}:border={border}", pixels, "--threads=1")
    assert_close(result, warped(pixels, turn(degrees, size, size), size, border=border))


def test_expand_keeps_the_corners(cuimg, rng):
    pixels = noise(rng, 100, 40, 4)
    result = cuimg.apply("rotate=150:expand=yes", pixels)
    assert result.shape == (85, 107, 4)
    assert_close(result, warped(pixels, turn(150, (100, 40), (107, 85)), (107, 85)))


def test_right_angles_are_exact(cuimg, rng):
    pixels = noise(rng, 9, 5, 2)
    for degrees in (0, -90, 90.0, -180, 360):
        assert np.array_equal(
            cuimg.apply(f"rotate={degrees}", pixels), np.rot90(pixels, -degrees // 90)
        )
    kept = cuimg.apply("rotate=90:expand=no", pixels[..., 0])
    assert np.array_equal(kept, np.pad(np.rot90(pixels[:, 2:7, 0], -1), [(0, 0), (2, 2)]))


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("pad=640", "WxH"),
        ("pad=9x9:color=red", "six hexadecimal"),
        ("pad=9x9:value=3:border=mirror", "give one"),
        ("rotate=1e9", "from -360 to 360"),
        ("warp=square.txt", "2 or 3 rows of 3"),
        ("warp=line.txt", "no inverse"),
        ("warp=line.txt:size=9", "size must be WxH"),
    ],
)
def test_bad_values_are_refused(cuimg, tmp_path, steps, cause):
    (tmp_path / "square.txt").write_text("1 0\n0 1\n")
    (tmp_path / "line.txt").write_text("0.1 0.3 5\n0.3 0.9 7\n")
    assert cause in cuimg.error(steps, "in.png", "out.png", status=2)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("pad=9x3", "does not fit"),
        ("pad=9x9+6+0", "does not fit"),
        ("pad=9x9:value=256", "white, 255"),
        ("pad=9x9:color=ff0000", "cannot hold the colour"),
    ],
)
def test_what_does_not_suit_the_image_is_refused(cuimg, tmp_path, rng, steps, cause):
    np.save(tmp_path / "in.npy", noise(rng, 4, 4, 2))
    assert cause in cuimg.error(steps, "in.npy", "out.npy", status=3)


@pytest.mark.parametrize(
    "steps", ["pad=90x70", "rotate=33:expand=yes", "rotate=-8,pad=99x99+5+9", "warp=m.npy"]
)
def test_the_reported_transform_follows_a_spot(cuimg, tmp_path, steps):
    np.save(tmp_path / "m.npy", [[1.2, 0.3, -4], [-0.1, 0.9, 6]])
    y, x = np.indices((40, 60)) + 0.5
    spot = np.exp(-((x - 21) ** 2 + (y - 15) ** 2) / 18).astype(np.float32)
    result = cuimg.apply(steps, spot, "--report", "report.jsonl")
    transform = json.loads((tmp_path / "report.jsonl").read_text())["transform"]
    centre = np.add(ndimage.center_of_mass(result)[::-1], 0.5)
    np.testing.assert_allclose(np.dot(transform, [21, 15, 1]), centre, atol=0.02)


def test_labels_are_never_mixed(cuimg, tmp_path, rng):
    mask = np.kron(rng.choice(np.uint8([3, 90, 200]), (4, 6)), np.ones((10, 10), np.uint8))
    result = cuimg.apply("rotate=17:value=255,pad=70x70:value=255,close=3", mask, "--labels")
    assert set(np.unique(result)) == {3, 90, 200, 255}
    result = cuimg.apply("rotate=17:filter=bicubic", mask, "--labels")
    assert set(np.unique(result)) == {0, 3, 90, 200}
    for steps in ("pad=70x70:color=808080", "levels=0..9", "clahe"):
        assert "label" in cuimg.error(steps, "apply-in.npy", "out.npy", "--labels", status=3)
