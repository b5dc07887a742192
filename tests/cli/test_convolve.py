"""A user's kernel and the Sobel magnitude, against SciPy and OpenCV in float64."""

import cv2
import numpy as np
import pytest
from conftest import ROOT
from pictures import LAYOUTS, noise
from scipy import ndimage

MODES = {"mirror": "mirror", "replicate": "nearest", "skip": "constant"}
SIZES = ((1, 1), (3, 2), (70, 19))


def correlate(pixels, kernel, border):
    kernel = np.reshape(kernel, np.shape(kernel) + (1,) * (pixels.ndim - 2))
    return ndimage.correlate(pixels.astype(float), kernel, mode=MODES[border])


def assert_close(result, exact, pixels):
    """Colour is within 1 of `exact`, without bias, and alpha is that of `pixels`."""
    assert (result.shape, result.dtype) == (pixels.shape, pixels.dtype)
    wanted = np.clip(np.floor(exact + 0.5), 0, np.iinfo(pixels.dtype).max)
    if pixels.ndim == 3 and pixels.shape[2] % 2 == 0:
        assert np.array_equal(result[..., -1], pixels[..., -1])
        result, wanted = result[..., :-1], wanted[..., :-1]
    assert np.abs(result - wanted).max() <= 1
    assert np.count_nonzero(result != wanted) <= 1 + result.size // 20


def convolve(cuimg, pixels, kernel, keys="", *options):
    np.savetxt(cuimg.folder / "kernel.txt", kernel)
    return cuimg.apply(f"convolve=kernel.txt{keys}", pixels, *options)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_convolve_equals_scipy(cuimg, rng, border, dtype, channels):
    for width, height in SIZES:
        pixels = noise(rng, width, height, channels, dtype)
        kernel = rng.uniform(-0.3, 1, 2 * rng.integers(0, 8, 2) + 1)
        used = correlate(np.ones_like(pixels), kernel, border)
        result = convolve(cuimg, pixels, kernel, f":border={border}")
        assert_close(result, correlate(pixels, kernel, border) / used, pixels)


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (1, 15), (15, 1), (15, 15)])
def test_convolve_equals_opencv_across_strips_and_threads(cuimg, rng, shape):
    pixels = noise(rng, 1301, 40, 3)
    kernel = rng.normal(size=shape)
    result = convolve(cuimg, pixels, kernel, ":scale=-7.5:offset=100", "--threads", "3")
    assert_close(result, cv2.filter2D(pixels.astype(float), -1, kernel) / -7.5 + 100, pixels)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("size", [0.1, 3, 1000])
def test_cancelling_weights_on_bright_16_bit_samples(cuimg, rng, border, size):
    pixels = rng.integers(65533, 65536, (30, 40)).astype(np.uint16)
    kernel = size * rng.uniform(0.5, 1, (15, 15))
    kernel[:, 7:] *= -kernel[:, :7].sum() / kernel[:, 7:].sum()
    result = convolve(cuimg, pixels, kernel, f":offset=30000:border={border}")
    assert_close(result, correlate(pixels, kernel, border) + 30000, pixels)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize("size", [1e-300, 1 / 3, 1e38])
def test_flat_stays_flat_whatever_the_size_of_the_weights(cuimg, border, size):
    pixels = np.full((20, 20), 65534, np.uint16)
    result = convolve(cuimg, pixels, np.full((15, 15), size), f":border={border}")
    assert np.array_equal(result, pixels)


def test_skip_shrinks_a_given_scale_too(cuimg):
    pixels = np.full((5, 5), 100, np.uint8)
    assert np.all(convolve(cuimg, pixels, np.ones((3, 3)), ":scale=18:border=skip") == 50)


def test_a_kernel_of_zeros_gives_the_offset(cuimg, rng):
    assert np.all(convolve(cuimg, noise(rng, 4, 4, 1), np.zeros((3, 3)), ":offset=6.5") == 7)


@pytest.mark.parametrize("steps", ["convolve=kernel.txt:offset=900", "edges"])
def test_results_stop_at_a_pnm_maxval(cuimg, tmp_path, steps):
    (tmp_path / "kernel.txt").write_text("1\n")
    (tmp_path / "in.pgm").write_text("P2 3 3 1000\n0 0 0\n0 1000 1000\n1000 1000 1000\n")
    cuimg(steps, "in.pgm", "out.pgm")
    written = (tmp_path / "out.pgm").read_bytes()
    assert written[:-18].split()[-1] == b"1000"
    assert np.frombuffer(written[-18:], ">u2").max() == 1000


def test_offset_is_in_the_counts_of_the_input(cuimg, tmp_path):
    (tmp_path / "kernel.txt").write_text("1\n")
    (tmp_path / "in.pgm").write_text("P2 1 1 15\n3\n")
    cuimg("convolve=kernel.txt:offset=2", "in.pgm", "out.npy")
    assert np.load(tmp_path / "out.npy").item() == 5 * 255 // 15


@pytest.mark.parametrize(
    ("shape", "keys", "cause"),
    [
        ((3, 4), "", "4 wide and 3 high"),
        ((17, 1), "", "1 wide and 17 high"),
        ((3, 3), ":scale=0", "scale"),
    ],
)
def test_wrong_kernels_are_refused(cuimg, tmp_path, shape, keys, cause):
    np.savetxt(tmp_path / "kernel.txt", np.ones(shape))
    assert cause in cuimg.error(f"convolve=kernel.txt{keys}", "in.npy", "out.npy", status=2)


def test_sample_kernels_are_applied_as_written(cuimg, rng):
    pixels = noise(rng, 30, 30, 1)
    paths = sorted((ROOT / "samples" / "kernels").iterdir())
    assert paths
    for path in paths:
        kernel = np.loadtxt(path, ndmin=2)
        exact = correlate(pixels, kernel, "mirror") / (kernel.sum() or 1)
        assert_close(convolve(cuimg, pixels, kernel), exact, pixels)


@pytest.mark.parametrize("border", MODES)
@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
def test_edges_equals_scipy(cuimg, rng, border, dtype, channels):
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    for width, height in SIZES:
        pixels = noise(rng, width, height, channels, dtype)
        exact = np.hypot(correlate(pixels, sobel, border), correlate(pixels, sobel.T, border)) / 4
        assert_close(cuimg.apply(f"edges:border={border}", pixels), exact, pixels)


def test_edges_equals_opencv_across_strips_and_threads(cuimg, rng):
    pixels = noise(rng, 2501, 41, 3)
    gx, gy = (cv2.Sobel(pixels, cv2.CV_64F, dx, 1 - dx) for dx in (1, 0))
    result = cuimg.apply("edges", pixels, "--threads", "3")
    assert np.array_equal(result, np.minimum(np.floor(np.hypot(gx, gy) / 4 + 0.5), 255))
