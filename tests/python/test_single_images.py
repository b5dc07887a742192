"""load, save, encode, info and compare, against Pillow and NumPy."""

import errno
import io
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import cuimg


@pytest.mark.parametrize("name, channels", [("a.png", 1), ("a.png", 2), ("a.png", 4), ("a.jpg", 3)])
def test_load_gives_pillows_pixels_from_every_kind_of_file(picture, name, channels):
    Image.fromarray(picture(channels=channels)).save(name)
    data = Path(name).read_bytes()
    for file in (name, Path(name), data, bytearray(data), memoryview(data)):
        pixels = cuimg.load(file)
        assert_array_equal(pixels, np.asarray(Image.open(name)), strict=True)
        assert type(pixels) is np.ndarray and pixels.flags.writeable and pixels.flags.c_contiguous


def test_load_turns_upright_before_the_steps(picture):
    pixels, exif = picture(), Image.Exif()
    exif[0x112] = 6
    Image.fromarray(pixels).save("a.png", exif=exif)
    assert_array_equal(cuimg.load("a.png", "crop=9x7+1+2"), np.rot90(pixels, -1)[2:9, 1:10])
    assert_array_equal(cuimg.load("a.png", no_orient=True), pixels)
    info = cuimg.info("a.png")
    assert (info.format, info.width, info.height, info.channels) == ("png", 56, 40, 3)
    assert (info.dtype, info.white, info.orientation, info.has_exif) == ("uint8", 255, 6, True)


def test_labels_and_seeds_reach_the_steps(picture):
    classes = picture(channels=1) % 5
    mask = Image.fromarray(classes)
    mask.putpalette(range(15))
    mask.save("mask.png")
    doubled = classes.repeat(2, 0).repeat(2, 1)
    assert_array_equal(cuimg.load("mask.png", "resize=200%", labels=True), doubled)
    assert_array_equal(cuimg.apply("resize=200%", classes, labels=True), doubled)
    crops = [cuimg.load("mask.png", "crop=random", labels=True, seed=n % 4) for n in range(5)]
    assert len({crop.tobytes() for crop in crops}) == 4
    assert_array_equal(cuimg.apply("crop=random", classes, labels=True, seed=3), crops[3])


def test_an_image_of_several_slabs_is_whole():
    pixels = np.add.outer(np.arange(3000, dtype=np.uint16), np.arange(3001, dtype=np.uint16))
    assert_array_equal(cuimg.load(cuimg.encode(pixels, "pgm"), "invert"), 65535 - pixels)


def test_steps_read_their_file_anew_and_a_filter_once():
    pixels = np.full((4, 4), 10, np.uint8)
    np.save("dark.npy", pixels // 5)
    parsed = cuimg.Filter("subtract=dark.npy")
    assert cuimg.apply("subtract=dark.npy", pixels)[0, 0] == 8
    np.save("dark.npy", pixels // 2)
    assert cuimg.apply("subtract=dark.npy", pixels)[0, 0] == 5
    assert cuimg.apply(parsed, pixels)[0, 0] == 8


def test_a_filter_can_be_sent_to_another_process(picture):
    pixels = picture()
    received = pickle.loads(pickle.dumps(cuimg.Filter("invert")))
    assert_array_equal(cuimg.apply(received, pixels), 255 - pixels)


def test_save_replaces_only_when_asked(picture):
    first, second = picture(), picture()
    cuimg.save(first, "é.png")
    with pytest.raises(FileExistsError, match=r"é\.png.*overwrite=True"):
        cuimg.save(second, "é.png")
    with pytest.raises(ValueError, match="True or False"):
        cuimg.save(second, "é.png", overwrite="no")
    assert_array_equal(Image.open("é.png"), first)
    cuimg.save(second, Path("é.png"), overwrite=True)
    assert_array_equal(Image.open("é.png"), second)
    assert Path("é.png").read_bytes() == cuimg.encode(second, "png")


def test_encode_takes_the_commands_options(picture):
    ours = cuimg.encode(picture(), ".JPEG", quality=50, subsampling="4:4:4", progressive=True)
    jpeg = Image.open(io.BytesIO(ours))
    assert jpeg.info["progressive"] and jpeg.quantization[0][0] == 16
    assert jpeg.layer[0][1:3] == (1, 1)
    assert len(cuimg.encode(np.zeros((99, 99), np.uint8), "png", compression=0)) > 99 * 99


def test_compare_measures_arrays_and_files(picture):
    a, b = picture(), picture()
    Image.fromarray(b).save("b.png")
    distance = np.abs(a.astype(int) - b)
    for reference in (b, "b.png", Path("b.png").read_bytes()):
        difference = cuimg.compare(a, reference)
        assert difference.max_diff == distance.max() == distance[difference.worst[::-1]].max()
        assert difference.psnr == pytest.approx(10 * np.log10(255**2 / np.mean(distance**2)))
        assert not difference.ok
    assert cuimg.compare(a, b, max_diff=distance.max()).ok
    with pytest.raises(cuimg.UnsupportedError, match="56x40"):
        cuimg.compare(a, b[1:])
    with pytest.raises(TypeError, match="ok"):
        bool(difference)


def test_compare_keeps_float64_and_nan():
    b = np.ones((8, 9))
    assert cuimg.compare(b + 2**-40, b).max_diff == 2**-40
    assert cuimg.compare(b + 2**-40, b, rtol=1e-9).ok
    a = b.copy()
    a[2, 5] = np.nan
    difference = cuimg.compare(a, b, max_diff=9)
    assert (difference.ok, difference.non_finite, difference.first_non_finite) == (False, 1, (5, 2))


def test_an_array_is_compared_by_the_maxval_of_the_file():
    file, pixels = b"P5 2 1 4095 \x0f\xff\0\1", np.array([[4095, 9000]], np.uint16)
    assert cuimg.compare(cuimg.load(file), file).ok
    for difference in (cuimg.compare(pixels, file), cuimg.compare(file, pixels)):
        assert (difference.max_diff, difference.range) == (8999, 4095)


def test_missing_data_is_loaded_and_saved_but_not_filtered():
    pixels = np.array([[1, np.nan], [-np.inf, 4]], np.float32)
    Image.fromarray(pixels).save("a.tif")
    assert_array_equal(cuimg.load("a.tif", "flip=v"), pixels[::-1])
    with pytest.raises(cuimg.UnsupportedError, match="NaN"):
        cuimg.load("a.tif", "smooth")
    for format, read in [("tif", Image.open), ("npy", np.load)]:
        assert_array_equal(read(io.BytesIO(cuimg.encode(pixels, format))), pixels)


@pytest.mark.parametrize(
    "call, kind, words",
    [
        (lambda: cuimg.load("none.png"), FileNotFoundError, "none.png"),
        (lambda: cuimg.convert("gray", b"none.png", "b.png"), FileNotFoundError, "1 of 1"),
        (lambda: cuimg.info("cut.png", check=True), cuimg.CorruptError, "cut.png"),
        (lambda: cuimg.load(b""), ValueError, "empty"),
        (lambda: cuimg.load("a.png", "grey"), ValueError, "gray"),
        (lambda: cuimg.load("a.png", "tile=8x8"), ValueError, "tile"),
        (lambda: cuimg.load("a.png", max_pixels=99), cuimg.LimitError, "max_pixels="),
        (lambda: cuimg.load(b"P5 1 1 255 xP5 1 1 255 x"), ValueError, "first_frame=True"),
        (lambda: cuimg.load("a.png", threads=0), ValueError, "threads must be"),
        (lambda: cuimg.encode(np.zeros((2, 2), "u1"), "doc"), ValueError, "png, "),
        (lambda: cuimg.save(np.zeros((2, 2), "u1"), "no/a.png"), OSError, "no/a.png"),
    ],
)
def test_errors_fit_pythons_and_name_the_cause(picture, call, kind, words):
    Image.fromarray(picture()).save("a.png")
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:-200])
    with pytest.raises(kind, match=words) as caught:
        call()
    assert isinstance(caught.value, cuimg.Error)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))
    assert kind is not FileNotFoundError or caught.value.errno == copy.errno == errno.ENOENT


def test_mistaken_arguments_are_refused():
    for call in (lambda: cuimg.load("a.png", quality=3), lambda: cuimg.load(3, "gray")):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(ValueError, match="null"):
        cuimg.load("a.png\0b")


def test_warnings_name_the_file_and_the_callers_line(picture):
    Path("odd.png").write_bytes(cuimg.encode(picture(), "png")[:-12])
    for call in (cuimg.load, cuimg.load_batch, lambda path: cuimg.convert("gray", path, "out.png")):
        with pytest.warns(cuimg.FileWarning, match="^odd.png: ") as caught:
            call("odd.png")
        assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(), pytest.raises(cuimg.FileWarning):
        warnings.simplefilter("error")
        cuimg.load("odd.png")
