"""Pillow as the judge of the formats that cuimg reads just as it does."""

import io

import numpy as np
from files import assert_same, convert_with_warnings
from PIL import Image, ImageOps


def pillow_pixels(file):
    image = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    if image.mode != "P" and "transparency" not in image.info:
        return np.asarray(image.convert("L") if image.mode == "1" else image)
    return np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB"))


def read_all(cuimg, files, extension, *options):
    return convert_with_warnings(cuimg, files, *options, extension=extension)


def assert_read_as_pillow(cuimg, files, extension, *options):
    assert files
    results = read_all(cuimg, files, extension, "--strip=all", *options)
    for index, (pixels, warnings) in enumerate(results):
        assert_same(pixels, pillow_pixels(files[index]), index)
        assert warnings == "", index


def assert_cuts_show(cuimg, file, extension, first):
    """Cut anywhere from `first` on, the file gives either every pixel or the word truncated."""
    cuts = [file[:size] for size in range(first, len(file), len(file) // 60 + 1)]
    results = [result for result, _ in read_all(cuimg, cuts, extension)]
    assert sum(isinstance(result, str) for result in results) > len(results) / 3
    for cut, result in zip(cuts, results, strict=True):
        if isinstance(result, str):
            assert "truncated" in result, len(cut)
        else:
            assert_same(result, pillow_pixels(file), len(cut))


def indexed(rng, width, height, colours):
    image = Image.fromarray(rng.integers(0, colours, (height, width), np.uint8), "P")
    image.putpalette(rng.integers(0, 256, 3 * colours, np.uint8).tobytes())
    return image


def outside_files(test_data, extension):
    return [path.read_bytes() for path in sorted(test_data.glob(f"formats/*.{extension}"))]
