"""What each format can hold, and how files are told apart."""

import io

import cv2
import numpy as np
import pytest
from files import assert_same, convert, decode, refusal, saved
from pictures import LAYOUTS, noise
from PIL import Image
from pngs import INDEXED, chunks_of, make_png


def read_with_opencv(path, channels):
    pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    return pixels if channels == 1 else pixels[..., [[0, 3], [2, 1, 0], [2, 1, 0, 3]][channels - 2]]


@pytest.mark.parametrize(("dtype", "channels"), LAYOUTS)
@pytest.mark.parametrize("options", [[], ["--compression", "0"], ["--compression", "9"]])
def test_png_holds_every_layout(cuimg, rng, dtype, channels, options):
    pixels = noise(rng, 77, 131, channels, dtype)
    output = convert(cuimg, make_png(pixels), "png", *options)
    assert_same(read_with_opencv(output, channels), pixels)
    assert {kind for kind, _ in chunks_of(output.read_bytes())} == {b"IHDR", b"IDAT", b"IEND"}


def test_compression_level_is_used(cuimg):
    file = make_png(np.zeros((100, 100), np.uint8))
    sizes = [convert(cuimg, file, "png", "--compression", n).stat().st_size for n in "09"]
    assert sizes[0] > 10_000 > 200 > sizes[1]


@pytest.mark.parametrize("options", [[], ["--compression", "6"]])
def test_threshold_gives_one_bit_png(cuimg, rng, options):
    pixels = noise(rng, 21, 9, 1)
    image = Image.open(convert(cuimg, make_png(pixels), "png", *options, steps="threshold=99"))
    assert image.mode == "1"
    assert (np.asarray(image) == (pixels > 99)).all()


@pytest.mark.parametrize("extension", ["bmp", "tga"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_bmp_and_tga_keep_colour_and_alpha(cuimg, rng, extension, channels):
    pixels = noise(rng, 13, 6, channels)
    image = Image.open(convert(cuimg, make_png(pixels), extension))
    assert image.convert("RGBA").tobytes() == Image.fromarray(pixels).convert("RGBA").tobytes()


@pytest.mark.parametrize(
    ("extension", "size", "channels", "dtype", "step"),
    [
        ("jpg", 2, 3, np.uint16, "depth=8"),
        ("jpg", 2, 4, np.uint8, "flatten"),
        ("jpg", 2, 2, np.uint8, "flatten"),
        ("jpg", 65_501, 1, np.uint8, "resize"),
        ("tga", 70_000, 1, np.uint8, "resize"),
        ("tga", 2, 1, np.uint16, "depth=8"),
        ("bmp", 2, 1, np.uint16, "depth=8"),
        ("pgm", 2, 3, np.uint8, "gray"),
        ("ppm", 2, 4, np.uint8, "flatten"),
        ("pbm", 2, 3, np.uint8, "threshold"),
        ("pbm", 2, 1, np.uint8, "threshold"),
    ],
)
def test_format_that_cannot_hold_the_result(cuimg, rng, extension, size, channels, dtype, step):
    file = make_png(noise(rng, size, 2, channels, dtype))
    assert f"add the step {step}" in refusal(cuimg, file, extension=extension)
    cure = {"resize": "resize=100x", "threshold": "threshold=50%"}.get(step, step)
    convert(cuimg, file, extension, steps=cure)


@pytest.mark.parametrize("extension", ["png", "pgm"])
def test_refusal_of_float_advises_steps_that_clip_nothing(cuimg, extension):
    stream = io.BytesIO()
    np.save(stream, np.array([[700, 1340, 3900]], np.float32))
    steps = refusal(cuimg, stream.getvalue(), extension=extension).partition("add the steps ")[2]
    result = Image.open(convert(cuimg, stream.getvalue(), extension, steps=steps))
    assert np.asarray(result).tolist() == [[0, 13107, 65535]]


def test_transparency_turns_white_in_jpeg_not_black(cuimg):
    clear = make_png(np.zeros((8, 8, 4), np.uint8))
    assert (np.asarray(Image.open(convert(cuimg, clear, "jpg", steps="flatten"))) == 255).all()


def test_sixteen_bits_scale_to_eight_and_do_not_clip(cuimg):
    file = make_png(np.array([[0, 128, 129, 256, 0x8000, 65535]], np.uint16))
    output = convert(cuimg, file, "pgm", steps="depth=8")
    assert np.asarray(Image.open(output)).tolist() == [[0, 0, 1, 1, 128, 255]]


@pytest.mark.parametrize("steps", ["smooth", "blur=2", "resize=50%", "resize=150%"])
def test_colour_that_a_palette_hides_leaves_no_fringe(cuimg, steps):
    indices = np.zeros((16, 16), np.uint8)
    indices[4:12, 4:12] = 1
    file = make_png(indices, extra=[(b"PLTE", b"\0\0\0\xff\xff\xff"), (b"tRNS", b"\0")])
    pixels = np.load(convert(cuimg, file, "npy", steps=steps))
    assert ((pixels[..., 3] > 0) & (pixels[..., 3] < 255)).any()
    assert (pixels[pixels[..., 3] > 0][:, :3] == 255).all()


MASK_STEPS = {
    "copy": lambda mask: mask,
    "crop=3x2+1+2": lambda mask: mask[2:4, 1:4],
    "flip=h,rotate=90": lambda mask: np.rot90(mask[:, ::-1], -1),
    "resize=200%:filter=nearest": lambda mask: mask.repeat(2, 0).repeat(2, 1),
}


@pytest.mark.parametrize("steps", MASK_STEPS)
@pytest.mark.parametrize("options", [[], ["--strip", "--compression", "1"]])
def test_label_mask_keeps_its_indices(cuimg, rng, steps, options):
    mask = rng.integers(0, 5, (6, 7), np.uint8)
    # Labels 1 and 2 look alike, so that only their indices tell them apart.
    extra = [(b"PLTE", b"\0\0\0abcabcdefghi"), (b"tRNS", b"\0\xff")]
    output = convert(cuimg, make_png(mask, 4, extra=extra), "png", *options, steps=steps)
    chunks = chunks_of(output.read_bytes())
    assert chunks[0][1][9] == INDEXED
    assert chunks[1:3] == extra
    assert_same(np.asarray(Image.open(output)), MASK_STEPS[steps](mask))


@pytest.mark.parametrize("steps", ["copy", "crop=9x3+1+1", "flip=h", "rotate=180"])
@pytest.mark.parametrize("options", [[], ["--compression", "1"]])
def test_one_bit_stays_one_bit(cuimg, rng, steps, options):
    bits = rng.integers(0, 2, (5, 21), np.uint8)
    files = [
        make_png(bits, 1),
        make_png(bits, 1, extra=[(b"PLTE", b"abcdef"), (b"tRNS", b"\0")]),
        saved(Image.fromarray(bits > 0), "PPM"),
    ]
    for file in files:
        expected = np.load(convert(cuimg, file, "npy", steps=steps))
        output = convert(cuimg, file, "png", *options, steps=steps)
        assert chunks_of(output.read_bytes())[0][1][8] == 1
        image = Image.open(output)
        assert_same(np.asarray(image.convert("RGBA" if image.mode == "P" else "L")), expected)
    assert convert(cuimg, files[0], "pnm", steps=steps).read_bytes().startswith(b"P4")
    assert Image.open(convert(cuimg, files[0], "png", steps=f"{steps},smooth")).mode == "L"


@pytest.mark.parametrize("extension", ["npy", "pgm", "png"])
def test_labels_keep_their_numbers(cuimg, rng, extension):
    mask = rng.integers(0, 16, (6, 8), np.uint8)
    cases = [
        (make_png(mask, 4), mask),
        (make_png(mask & 1, 1), mask & 1),
        (make_png(mask, 4, extra=[(b"PLTE", bytes(48)), (b"tRNS", b"\0")]), mask),
        (b"P5 8 6 15 " + mask.tobytes(), mask),
        (saved(Image.fromarray(mask & 1 > 0), "PPM"), mask & 1),
    ]
    for file, labels in cases:
        output = convert(cuimg, file, extension, "--labels", steps="resize=200%")
        expected = labels.repeat(2, 0).repeat(2, 1)
        if extension == "png":
            assert (np.asarray(Image.open(output)) == expected).all()
        else:
            assert output.read_bytes().endswith(expected.tobytes())


def test_labels_refuse_a_lossy_output(cuimg):
    assert "lossy" in refusal(cuimg, b"P2 1 1 9 7", "--labels", extension="jpg")


def test_palette_expands_for_other_steps(cuimg):
    file = make_png(np.ones((3, 3), np.uint8), extra=[(b"PLTE", b"\0\0\0abc")])
    image = Image.open(convert(cuimg, file, "png", steps="smooth"))
    assert (image.mode, image.tobytes()) == ("RGB", b"abc" * 9)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "PPM"])
def test_decoder_goes_by_content_and_a_pipe_keeps_the_format(cuimg, rng, kind):
    file = saved(Image.fromarray(noise(rng, 5, 4, 3)), kind)
    for extension in ("png", "jpg", "pgm", "npy", "tif"):
        (cuimg.folder / f"in.{extension}").write_bytes(file)
        cuimg("copy", f"in.{extension}", "out.npy", "-f")
        assert_same(np.load(cuimg.folder / "out.npy"), np.asarray(Image.open(io.BytesIO(file))))
    assert Image.open(io.BytesIO(cuimg("copy", "-", "-", input=file).stdout)).format == kind


def test_other_content_is_named(cuimg):
    assert "cannot read HEIC" in refusal(cuimg, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    assert "empty" in refusal(cuimg, b"")
    assert "not an image" in refusal(cuimg, b"<html>404</html>")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "PPM"])
def test_max_pixels(cuimg, kind):
    file = saved(Image.new("L", (5, 4)), kind)
    assert decode(cuimg, file, "--max-pixels", "20").size == 20
    assert "--max-pixels" in refusal(cuimg, file, "--max-pixels", "19")


@pytest.mark.parametrize(
    "options", ["png", "png --compression 1", "jpg", "tif", "ppm", "npy", "bmp"]
)
def test_full_disk_is_an_error(cuimg, rng, options):
    (cuimg.folder / "in.png").write_bytes(make_png(noise(rng, 400, 400, 3)))
    message = cuimg.error("copy", "in.png", "/dev/full", "--format", *options.split(), status=3)
    assert "No space left" in message
