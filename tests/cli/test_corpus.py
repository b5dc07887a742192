"""Files from other projects' test suites, judged by OpenCV (PNG) and Pillow (the rest)."""

import io

import cv2
import numpy as np
from files import assert_same, convert_all, refusal
from PIL import Image, ImageOps
from pngs import SIGNATURE, assemble, chunks_of

INVALID = {
    "xc1n0g08.png": "colour type 1",
    "xc9n2c08.png": "colour type 9",
    "xcrn0g04.png": "signature",
    "xcsn0g01.png": "IDAT chunk fails its CRC",
    "xd0n2c08.png": "bit depth 0",
    "xd3n2c08.png": "bit depth 3",
    "xd9n2c08.png": "bit depth 99",
    "xdtn0g01.png": "no IDAT",
    "xhdn0g08.png": "IHDR chunk fails its CRC",
    "xlfn0g04.png": "signature",
    "xs1n0g01.png": "signature",
    "xs2n0g01.png": "signature",
    "xs4n0g01.png": "signature",
    "xs7n0g01.png": "signature",
    "pillow_truncated_image.png": "truncated",
}
ANIMATED = ["pillow_blend_op_over.png", "pillow_mode_16bit.png", "pillow_single_frame_default.png"]


def png_pixels(file):
    chunks = chunks_of(file)
    still = assemble(chunk for chunk in chunks if chunk[0] not in (b"acTL", b"fcTL", b"fdAT"))
    pixels = cv2.imdecode(np.frombuffer(still, np.uint8), cv2.IMREAD_UNCHANGED)
    depth, colour_type = chunks[0][1][8:10]
    if colour_type == 4:
        return pixels[..., [0, 3]]
    if colour_type != 0:
        return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    if b"tRNS" not in dict(chunks):
        return pixels
    # OpenCV ignores a transparent gray.
    white = np.iinfo(pixels.dtype).max
    key = int.from_bytes(dict(chunks)[b"tRNS"], "big") * white // ((1 << depth) - 1)
    return np.dstack([pixels, ((pixels != key) * white).astype(pixels.dtype)])


def expected_pixels(path):
    file = path.read_bytes()
    if file.startswith(SIGNATURE):
        return png_pixels(file)
    if path.name == "charls_4bit-monochrome.pgm":  # Pillow takes the header's LF for a pixel
        file = b"15\n".join(file.split(b"15\r\n", 1))
    if path.name == "pillow_truncated_jpeg.jpg":  # it lacks only the last byte of its EOI
        file += b"\xd9"
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    pixels = np.asarray(image.convert({"1": "L", "CMYK": "RGB"}.get(image.mode, image.mode)))
    return pixels if pixels.dtype == np.uint8 else pixels.astype(np.uint16)


def corpus(test_data):
    return {path.name: path for path in sorted(test_data.glob("corpus/*/*.[pj][bgnp][gm]"))}


def test_valid_files_give_the_right_pixels_and_survive_a_round_trip(cuimg, test_data):
    paths = [path for name, path in corpus(test_data).items() if name not in INVALID]
    assert len(paths) > 200
    (cuimg.folder / "in").mkdir()
    for index, path in enumerate(paths):
        (cuimg.folder / "in" / f"{index}{path.suffix}").symlink_to(path)
    cuimg("copy", "in", "png", "--format", "png", "--first-frame")
    decoded = convert_all(cuimg, [path.read_bytes() for path in paths], "--first-frame")
    for index, path in enumerate(paths):
        expected = expected_pixels(path)
        assert_same(decoded[index], expected, path.name)
        written = (cuimg.folder / "png" / f"{index}.png").read_bytes()
        assert_same(png_pixels(written), expected, path.name)


def test_invalid_files_are_refused_with_their_cause(cuimg, test_data):
    paths = corpus(test_data)
    for name, cause in {**INVALID, **dict.fromkeys(ANIMATED, "--first-frame")}.items():
        assert cause in refusal(cuimg, paths[name].read_bytes()), name


def test_camera_exif_keeps_its_tags_and_loses_its_thumbnail(cuimg, test_data):
    source = corpus(test_data)["pillow_flower.jpg"]
    cuimg("copy", source, "out.jpg")
    before, after = Image.open(source), Image.open(cuimg.folder / "out.jpg")
    assert b"\xff\xd8\xff" in before.info["exif"]
    assert b"\xff\xd8\xff" not in after.info["exif"]
    assert dict(after.getexif()) == dict(before.getexif())
    size = {0xA002: before.width, 0xA003: before.height}
    assert after.getexif().get_ifd(0x8769) == {**before.getexif().get_ifd(0x8769), **size}
