"""For each step, the nearest thing that OpenCV, Pillow, SciPy or scikit-image has."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.fft  # type: ignore[import-untyped]
from library import Pixels
from PIL import Image, ImageFilter
from skimage.filters import threshold_sauvola

ALL = ("gray8", "rgb8", "rgba8", "gray16")
OPAQUE = ("gray8", "rgb8", "gray16")
GRAY = ("gray8", "gray16")
EIGHT_BIT = ("gray8", "rgb8", "rgba8")
MATRIX_ROWS = 256
MAX_DENSE_SIDE = 16384
CHAIN_LENGTH = 12


@dataclass(frozen=True)
class Case:
    steps: str
    peer: str
    # Takes the input and its own last result, if any, to write over: allocation is not timed.
    run: Callable[[Any, Any], Any]
    layouts: tuple[str, ...] = ALL
    threaded: bool = True  # whether the peer can be given threads
    convert: Callable[[Pixels], Any] = np.asarray  # to the peer's own type, also not timed


def white_of(pixels: Pixels) -> int:
    return int(np.iinfo(pixels.dtype).max)


def as_float(pixels: Pixels) -> Pixels:
    return np.divide(pixels, white_of(pixels), dtype=np.float32)


def filter2d(steps: str, kernel: Pixels) -> Case:
    weights = (kernel / (kernel.sum() or 1)).astype(np.float32)
    return Case(steps, "OpenCV", lambda x, out: cv2.filter2D(x, -1, weights, out))


def convolve(name: str) -> Case:
    return filter2d(f"convolve={name}", np.loadtxt(name, ndmin=2))


def blur(sigma: int) -> Case:
    size = (8 * sigma + 1,) * 2
    return Case(f"blur={sigma}", "OpenCV", lambda x, out: cv2.GaussianBlur(x, size, sigma, out))


def median(side: int, layouts: tuple[str, ...]) -> Case:
    return Case(f"median={side}", "OpenCV", lambda x, out: cv2.medianBlur(x, side, out), layouts)


def resize(percent: float, name: str) -> Case:
    def run(image: Image.Image, _: Any) -> Image.Image:
        width, height = (max(int(side * percent / 100 + 0.5), 1) for side in image.size)
        return image.resize((width, height), Image.Resampling[name.upper()])

    steps = f"resize={percent}%:filter={name}"
    return Case(steps, "Pillow", run, threaded=False, convert=Image.fromarray)


def sauvola(window: int) -> Case:
    def run(x: Pixels, _: Any) -> Any:
        return x > threshold_sauvola(x, window)  # type: ignore[no-untyped-call]

    return Case(f"threshold=sauvola:window={window}", "skimage", run, ("gray8",), threaded=False)


def sharpen(sigma: int) -> Case:
    def run(x: Pixels, out: Any) -> Any:
        out = cv2.GaussianBlur(x, (8 * sigma + 1,) * 2, sigma, out)
        return cv2.addWeighted(x, 2, out, -1, 0, out)

    return Case(f"sharpen:sigma={sigma}", "OpenCV", run)


def pillow_blur(sigma: int) -> Case:
    """Three box filters in a row, whose time does not grow with sigma."""

    def run(image: Image.Image, _: Any) -> Image.Image:
        return image.filter(ImageFilter.GaussianBlur(sigma))

    return Case(f"blur={sigma}", "Pillow", run, EIGHT_BIT, threaded=False, convert=Image.fromarray)


def repeated(case: Case) -> Case:
    def run(x: Pixels, last: Any) -> Any:
        buffers = last or [None, None]
        for i in range(CHAIN_LENGTH):
            x = buffers[i % 2] = case.run(x, buffers[i % 2])
        return buffers

    return Case(",".join([case.steps] * CHAIN_LENGTH), case.peer, run)


def edges(x: Pixels, last: Any) -> Any:
    gx, gy, out = last or (None, None, None)
    gx = cv2.Sobel(x, cv2.CV_32F, 1, 0, gx)
    gy = cv2.Sobel(x, cv2.CV_32F, 0, 1, gy)
    depth = cv2.CV_8U if x.dtype == np.uint8 else cv2.CV_16U
    gx = cv2.magnitude(gx, gy, gx)
    return gx, gy, cv2.addWeighted(gx, 0.25, gx, 0, 0, out, depth)


def dct(inverse: bool) -> Case:
    transform = scipy.fft.idctn if inverse else scipy.fft.dctn

    def run(x: Pixels, _: Any) -> Any:
        return transform(x, axes=(0, 1), norm="ortho", workers=cv2.getNumThreads())

    return Case("idct" if inverse else "dct", "SciPy", run, ("gray8", "rgb8"), convert=as_float)


def block_dct(x: Pixels, _: Any) -> Any:
    height, width = (side // 8 for side in x.shape)
    blocks = x[: 8 * height, : 8 * width].reshape(height, 8, width, 8)
    return scipy.fft.dctn(blocks, axes=(1, 3), norm="ortho", workers=cv2.getNumThreads())


def matmul(folder: Path, height: int) -> Case:
    left = np.random.default_rng(1).random((MATRIX_ROWS, height), np.float32)
    path = folder / f"left-{height}.npy"
    np.save(path, left)

    def run(x: Pixels, out: Any) -> Any:
        return np.matmul(left, x.reshape(height, -1), out)

    return Case(f"matmul:left={path}", "NumPy", run, OPAQUE, convert=as_float)


def spectrum(x: Pixels, _: Any) -> Any:
    return cv2.normalize(np.log1p(255 * np.abs(x)), x.copy(), 255, 0, cv2.NORM_INF, cv2.CV_8U)


def crop(x: Pixels, out: Any) -> Any:
    return cv2.copyMakeBorder(x[1:-1, 1:-1], 0, 0, 0, 0, cv2.BORDER_CONSTANT, out)


def flatten(image: Image.Image, _: Any) -> Image.Image:
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image)
    return paper


def warp(steps: str, matrix: Pixels, flags: int = cv2.INTER_LINEAR) -> Case:
    routine = cv2.warpAffine if len(matrix) == 2 else cv2.warpPerspective
    return Case(steps, "OpenCV", lambda x, out: routine(x, matrix, x.shape[1::-1], out, flags))


def morphology(name: str, side: int) -> Case:
    operation, square = getattr(cv2, f"MORPH_{name.upper()}"), np.ones((side, side), np.uint8)
    return Case(
        f"{name}={side}", "OpenCV", lambda x, out: cv2.morphologyEx(x, operation, square, out)
    )


def canvas_cases(width: int, height: int, folder: Path) -> list[Case]:
    def rotate(degrees: float, name: str, flags: int) -> Case:
        matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), -degrees, 1)
        return warp(f"rotate={degrees}:filter={name}", np.asarray(matrix), flags)

    def pad(x: Pixels, out: Any) -> Any:
        return cv2.copyMakeBorder(x, 35, 35, 35, 35, cv2.BORDER_CONSTANT, out)

    leaning = np.array(
        [[1.05, 0.1, -0.03 * width], [0.02, 1.2, -0.02 * height], [0, 0.15 / height, 1]]
    )
    np.save(folder / "leaning.npy", leaning)
    return [
        Case(f"pad={width + 70}x{height + 70}", "OpenCV", pad),
        rotate(1.5, "bilinear", cv2.INTER_LINEAR),
        rotate(30, "bilinear", cv2.INTER_LINEAR),
        rotate(30, "nearest", cv2.INTER_NEAREST),
        rotate(30, "bicubic", cv2.INTER_CUBIC),
        warp(f"warp={folder / 'leaning.npy'}", leaning),
    ]


def tone_cases(pixels: Pixels, folder: Path) -> list[Case]:
    white = white_of(pixels)
    frame = np.ascontiguousarray(pixels[::-1]) | 1
    np.save(folder / "frame.npy", frame)
    mean, path = float(frame.mean()), folder / "frame.npy"
    curve = (white * np.linspace(0, 1, white + 1) ** (1 / 2.2)).astype(pixels.dtype)
    equaliser = cv2.createCLAHE(2, (8, 8))
    runs: dict[str, Callable[[Any, Any], Any]] = {
        "levels=10..200": lambda x, out: cv2.addWeighted(x, white / 190, x, 0, -white / 19, out),
        f"levels=0..{white}:gamma=2.2": lambda x, out: cv2.LUT(x, curve, out),
        f"subtract={path}": lambda x, out: cv2.subtract(x, frame, out),
        f"divide={path}": lambda x, out: cv2.divide(x, frame, out, mean),
    }
    clahe = Case("clahe", "OpenCV", equaliser.apply, GRAY)
    return [clahe, *(Case(steps, "OpenCV", run) for steps, run in runs.items())]


def cases(pixels: Pixels, folder: Path) -> list[Case]:
    """Kernel files are named from samples/. `folder` takes the matrices that are made here."""
    height, width = pixels.shape[:2]
    rings = np.pad(np.pad([[3]], 1, constant_values=2), 1, constant_values=1)
    to_gray = {3: cv2.COLOR_RGB2GRAY, 4: cv2.COLOR_RGBA2GRAY}

    def opencv(steps: str, run: Callable[[Any, Any], Any], layouts: tuple[str, ...] = ALL) -> Case:
        return Case(steps, "OpenCV", run, layouts)

    of_any_size = [
        opencv("copy", lambda x, out: cv2.copyTo(x, None, out)),  # type: ignore[call-overload]
        opencv("gray", lambda x, out: cv2.cvtColor(x, to_gray[x.shape[2]], out), EIGHT_BIT[1:]),
        filter2d("smooth", rings),
        repeated(filter2d("smooth", rings)),
        resize(0.5, "lanczos"),
        resize(70, "nearest"),
        resize(30, "lanczos"),
        resize(150, "bicubic"),
        blur(1),
        blur(5),
        blur(20),
        pillow_blur(100),
        convolve("kernels/laplacian.txt"),
        convolve("kernels/binomial5.txt"),
        convolve("kernels/disc15.txt"),
        sharpen(1),
        sharpen(20),
        opencv("edges", edges),
        median(3, ALL),
        median(5, ALL),
        median(7, ("gray8",)),
        *(morphology("erode", side) for side in (3, 5, 15, 101, 1001)),
        morphology("close", 3),
        *canvas_cases(width, height, folder),
        *tone_cases(pixels, folder),
        opencv("normalize", lambda x, out: cv2.normalize(x, out, 0, white_of(x), cv2.NORM_MINMAX)),
        opencv("threshold=100", lambda x, out: cv2.threshold(x, 100, 255, 0, out)[1], GRAY),
        opencv(
            "threshold=otsu", lambda x, out: cv2.threshold(x, 0, 255, cv2.THRESH_OTSU, out)[1], GRAY
        ),
        sauvola(25),
        sauvola(201),
        opencv("invert", cv2.bitwise_not),
        Case("spectrum", "NumPy", spectrum, ("gray8",), convert=as_float),
        opencv("rotate=90", lambda x, out: cv2.rotate(x, cv2.ROTATE_90_CLOCKWISE, out)),
        opencv("rotate=180", lambda x, out: cv2.rotate(x, cv2.ROTATE_180, out)),
        opencv("flip=h", lambda x, out: cv2.flip(x, 1, out)),
        opencv("flip=v", lambda x, out: cv2.flip(x, 0, out)),
        opencv("rgb", lambda x, out: cv2.cvtColor(x, cv2.COLOR_GRAY2RGB, out), GRAY),
        Case("flatten", "Pillow", flatten, ("rgba8",), threaded=False, convert=Image.fromarray),
        opencv("depth=8", lambda x, out: cv2.convertScaleAbs(x, out, 1 / 257), ("gray16",)),
        Case(
            "depth=float",
            "NumPy",
            lambda x, out: np.divide(x, white_of(x), out, dtype=np.float32),
            threaded=False,
        ),
    ]
    if min(width, height) < 8:
        return of_any_size
    with_margins = [
        opencv(f"crop={width - 2}x{height - 2}", crop),
        Case("dct=8", "SciPy", block_dct, GRAY, convert=as_float),
    ]
    if max(width, height) > MAX_DENSE_SIDE:
        return of_any_size + with_margins
    dense = [dct(inverse=False), dct(inverse=True), matmul(folder, height)]
    return of_any_size + with_margins + dense
