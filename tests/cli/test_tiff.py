"""Reading and writing the pixels of TIFF files."""

import io
import itertools
import zlib

import numpy as np
import pytest
import pyvips
import tifffile
import tiffs
from files import assert_same, convert, convert_all, convert_with_warnings, decode, refusal, saved
from PIL import Image
from test_jpeg import ink_profile
from tiffs import DEFLATE, LZW, NONE, assemble, by_tifffile, make_tiff, page, random_pixels


def by_pillow(file, mode=None):
    image = Image.open(io.BytesIO(file))
    return np.asarray(image.convert(mode) if mode else image)


def assert_all_read(cuimg, cases, *options):
    """Each case is a file and its pixels."""
    results = convert_with_warnings(cuimg, [file for file, _ in cases], *options)
    for index, ((actual, warnings), (_, expected)) in enumerate(zip(results, cases, strict=True)):
        assert_same(actual, expected, index)
        assert warnings in ("", "float64 is rounded to float32")


def stretched(counts, bits):
    dtype = np.uint8 if bits <= 8 else np.uint16
    return np.floor(counts / ((1 << bits) - 1) * np.iinfo(dtype).max + 0.5).astype(dtype)


def test_every_arrangement_of_whole_samples(cuimg, rng):
    cases = []
    for dtype, compression, order, _ in itertools.product(
        ["u1", "u2", "f2", "f4", "f8"], [NONE, LZW, DEFLATE], "<>", range(4)
    ):
        pixels = random_pixels(rng, (*rng.integers(1, 40, 2), rng.integers(1, 5)), dtype)
        predictor = 1 if compression == NONE else int(rng.integers(1, 4 if "f" in dtype else 3))
        cut = [{"tile": (16, 32)}, {"rows": int(rng.integers(1, 45))}][rng.integers(2)]
        coding = {"compression": compression, "order": order, "predictor": predictor}
        file = make_tiff(pixels, planar=bool(rng.integers(2)), **cut, **coding)
        pixels = pixels[..., 0] if pixels.shape[2] == 1 else pixels
        cases.append((file, pixels.astype(np.float32) if "f" in dtype else pixels))
    assert_all_read(cuimg, cases)


def test_every_depth_in_either_polarity(cuimg, rng):
    cases, labels = [], []
    for bits, channels in itertools.product(range(1, 17), [1, 2, 3]):
        shape = (19, 21, channels) if channels > 1 else (19, 21)
        counts = random_pixels(rng, shape, "u1" if bits <= 8 else "u2", bits)
        options = {"bits": bits, "planar": bits % 3 == 0, "tile": (16, 16) if bits % 2 else None}
        cases.append((make_tiff(counts, **options), stretched(counts, bits)))
        if channels == 1:
            file = make_tiff(counts, {tiffs.PHOTOMETRIC: 0}, **options)
            cases.append((file, stretched((1 << bits) - 1 - counts, bits)))
            labels += [(file, counts), (cases[-2][0], counts)]
    assert_all_read(cuimg, cases)
    assert_all_read(cuimg, labels, "--labels")


def test_twelve_bits_keep_their_counts_in_a_pgm(cuimg):
    file = make_tiff(np.array([[1, 4095]], np.uint16), bits=12)
    assert convert(cuimg, file, "pgm").read_bytes().endswith(b"4095\n\0\1\x0f\xff")


def test_what_the_libraries_write(cuimg, rng):
    colours = random_pixels(rng, (150, 210, 3))
    image = Image.fromarray(colours)
    files = [
        (saved(image.convert(mode), "TIFF", compression=name, strip_size=9000), mode)
        for name in ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits", "lzma", "zstd", "jpeg"]
        for mode in ["L", "RGB"]
    ]
    for name, tags in [("group4", {}), ("group3", {292: 1}), ("tiff_ccitt", {}), ("raw", {262: 0})]:
        files.append((saved(image.convert("1"), "TIFF", compression=name, tiffinfo=tags), "L"))
    for name in ["group4", "tiff_lzw", "tiff_adobe_deflate"]:
        files.append((saved(image.convert("1"), "TIFF", compression=name, tiffinfo={266: 2}), "L"))
    files += [(saved(image.convert(mode), "TIFF"), "RGB") for mode in ["P", "CMYK"]]
    files.append((saved(image.convert("PA"), "TIFF"), "RGBA"))
    vips = pyvips.Image.new_from_array(colours, interpretation="srgb")
    for name in ["jpeg", "lzw"]:
        options = {"tile": True, "pyramid": True, "bigtiff": True, "compression": name}
        files.append((vips.tiffsave_buffer(**options), "RGB"))
    assert_all_read(cuimg, [(file, by_pillow(file, mode)) for file, mode in files])


def test_lzw_with_long_strings_and_odd_ends(cuimg, rng):
    flat = np.zeros((900, 1000), np.uint8)
    flat[500:] = np.arange(1000) % 7
    cases = [(saved(Image.fromarray(flat), "TIFF", compression="tiff_lzw", strip_size=10**6), flat)]
    # Around the lengths at which the last code is a bit wider.
    for width in range(250, 260):
        row = rng.integers(256, size=(1, width), dtype=np.uint8)
        tags, (strip,) = page(row, compression=LZW)
        for codes in [strip, strip + bytes(9), tiffs.lzw(row.tobytes(), end=False)]:
            cases.append((assemble((tags, [codes])), row))
    pixels = random_pixels(rng, (8, 9))
    for compression in [LZW, DEFLATE]:
        padded = make_tiff(pixels, {tiffs.HEIGHT: 6}, rows=4, compression=compression)
        cases.append((padded, pixels[:6]))
    assert_all_read(cuimg, cases)


@pytest.mark.parametrize("block", [(1, 1), (2, 1), (2, 2), (4, 2)])
def test_ycbcr(cuimg, rng, block):
    tags, _ = page(np.zeros((14, 20, 3), np.uint8), {262: 6, 530: list(block)}, rows=4)
    size = 20 // block[0] * (block[0] * block[1] + 2) // block[1]
    strips = [zlib.compress(rng.bytes(size * rows)) for rows in [4, 4, 4, 2]]
    file = assemble((tags | {tiffs.COMPRESSION: DEFLATE}, strips))
    assert_same(decode(cuimg, file), by_pillow(file, "RGB"))


def test_old_style_jpeg(cuimg, rng):
    jpeg = saved(Image.fromarray(random_pixels(rng, (32, 48, 3))), "JPEG")
    scan = jpeg.index(b"\xff\xda") + 14
    tags = {tiffs.COMPRESSION: 6, tiffs.PHOTOMETRIC: 6, 512: 1, 513: (tiffs.LONG, [8])}
    tags |= {514: (tiffs.LONG, [scan]), tiffs.OFFSETS: 8 + scan, tiffs.SIZES: len(jpeg) - scan}
    file = assemble((page(np.zeros((32, 48, 3), np.uint8), tags)[0], [jpeg]))
    assert_same(decode(cuimg, file), by_pillow(file, "RGB"))


def test_premultiplied_alpha(cuimg, rng):
    eight = random_pixels(rng, (30, 30, 4))
    eight[..., 3] = eight.max(axis=2) | 1
    files = [
        make_tiff(pixels, {tiffs.EXTRA_SAMPLES: 1})
        for pixels in [
            eight,
            np.uint16([[[1000, 13107], [0, 0]]]),
            np.float32([[[2, 0.5], [0, 0]]]),
        ]
    ]
    expected = [by_pillow(files[0]), np.uint16([[[5000, 13107], [0, 0]]])]
    expected.append(np.float32([[[4, 0.5], [0, 0]]]))
    assert_all_read(cuimg, list(zip(files, expected, strict=True)))


def test_unnamed_channels_are_kept_with_a_warning(cuimg, rng):
    bands = [random_pixels(rng, (5, 6, channels)) for channels in [2, 3, 4]]
    files = [by_tifffile(b, photometric="minisblack", planarconfig="contig") for b in bands]
    for (actual, warning), expected in zip(convert_with_warnings(cuimg, files), bands, strict=True):
        assert_same(actual, expected)
        assert "does not say" in warning
    assert_all_read(cuimg, [(make_tiff(bands[2], {tiffs.EXTRA_SAMPLES: None}), bands[2])])


def test_cmyk_keeps_its_depth_and_uses_its_profile(cuimg, rng):
    inks = random_pixels(rng, (8, 8, 4))
    tags = {tiffs.PHOTOMETRIC: 5, tiffs.EXTRA_SAMPLES: None}
    profile = {34675: (tiffs.UNDEFINED, ink_profile())}
    files = [make_tiff(p, t) for t in [tags, tags | profile] for p in [inks, inks * np.uint16(257)]]
    plain, deep_plain, managed, deep_managed = convert_all(cuimg, files)
    assert np.abs(deep_plain / 257 - plain).max() < 0.51
    assert np.abs(deep_managed / 257 - managed).max() < 1.5
    assert np.abs(managed - plain.astype(int)).max() > 9


@pytest.mark.parametrize("bits", [1, 4, 8, 12])
def test_palette(cuimg, rng, bits):
    indices = random_pixels(rng, (9, 11), "u1" if bits <= 8 else "u2", bits)
    colours = rng.integers(1 << 16, size=(3, 1 << bits), dtype=np.uint16)
    file = make_tiff(indices, {tiffs.PHOTOMETRIC: 3, tiffs.COLOUR_MAP: colours}, bits=bits)
    expected = colours.T[indices] if bits > 8 else np.uint8(colours.T[indices] >> 8)
    assert_same(decode(cuimg, file), expected)
    assert_same(decode(cuimg, file, "--labels"), indices)
    for extension in ["png", "tif"] if bits <= 8 else []:
        image = Image.open(convert(cuimg, file, extension))
        assert_same(np.asarray(image), indices)
        assert_same(np.asarray(image.convert("RGB")), expected)


def test_a_palette_with_transparency_is_written_as_rgba(cuimg, rng):
    image = Image.fromarray(random_pixels(rng, (9, 9, 3))).convert("P")
    file = saved(image, "PNG", transparency=rng.bytes(200))
    assert_same(tifffile.imread(convert(cuimg, file, "tif")), by_pillow(file, "RGBA"))


def test_a_sparse_file_has_gdals_value_for_no_data(cuimg):
    tags, tiles = page(np.ones((16, 32), np.float32), {42113: b"-9999"}, tile=(16, 16))
    ((pixels, warning),) = convert_with_warnings(cuimg, [assemble((tags, [tiles[0], None]))])
    assert_same(pixels, np.float32([[1] * 16 + [-9999] * 16] * 16))
    assert "-9999" in warning


GRAY = np.zeros((4, 4), np.uint8)
UNREADABLE = {
    "more than four channels": make_tiff(np.zeros((2, 2, 5), np.uint8), {338: [0, 0]}),
    "signed 16-bit": make_tiff(GRAY.astype(np.int16)),
    "32-bit integers": make_tiff(GRAY.astype(np.uint32)),
    "complex": by_tifffile(GRAY.astype(np.complex64)),
    "Lab": saved(Image.new("LAB", (2, 2)), "TIFF"),
    "inks other than CMYK": make_tiff(GRAY, {tiffs.PHOTOMETRIC: 5}),
    "camera raw": make_tiff(GRAY, {50706: (tiffs.BYTE, b"\1\4\0\0")}),
    "compression 34712": make_tiff(GRAY, {tiffs.COMPRESSION: 34712}),
    "volumes": by_tifffile(np.zeros((2, 16, 16), np.uint8), volumetric=True),
    "palette is missing": make_tiff(GRAY, {tiffs.PHOTOMETRIC: 3}),
    "StripOffsets": make_tiff(GRAY, {tiffs.HEIGHT: 9}, rows=2),
    "too few pixels": make_tiff(GRAY, {tiffs.WIDTH: 5}, compression=LZW),
    "too many pixels": make_tiff(GRAY, {tiffs.WIDTH: 1}, rows=2, compression=DEFLATE),
    "a tile": make_tiff(GRAY, {322: 1 << 20, 323: 1 << 20}, tile=(16, 16), compression=LZW),
}


def test_what_cannot_be_read_is_named(cuimg):
    for cause, message in zip(UNREADABLE, convert_all(cuimg, UNREADABLE.values()), strict=True):
        assert cause in message


def test_nan_can_be_moved_but_not_computed_with(cuimg):
    pixels = np.float32([[np.nan, 1, -np.inf]])
    file = make_tiff(pixels)
    assert_same(tifffile.imread(convert(cuimg, file, "tif", steps="flip=h")), pixels[:, ::-1])
    assert_same(decode(cuimg, file), pixels)
    assert "NaN" in refusal(cuimg, file, steps="blur=1")


def test_compare_takes_float64_and_nan_as_they_are(cuimg):
    pixels = np.float64([[[1, np.nan, 1e300]]])
    (cuimg.folder / "a.tif").write_bytes(make_tiff(pixels, planar=True, order=">"))
    for name, status, error in [("same.npy", 0, 0), ("near.npy", 1, 1e-12)]:
        np.save(cuimg.folder / name, pixels + error)
        cuimg("compare", "a.tif", name, status=status)
    (cuimg.folder / "b.tif").write_bytes(make_tiff(pixels, {tiffs.ORIENTATION: 3}))
    assert "float64" in cuimg.error("compare", "b.tif", "near.npy", status=3)


def test_every_cut_is_refused(cuimg, rng):
    files = [by_tifffile(random_pixels(rng, (9, 9)), compression=c) for c in [None, "zlib"]]
    files.append(make_tiff(random_pixels(rng, (9, 9)), compression=LZW, rows=2))
    cuts = [file[:size] for file in files for size in range(4, len(file), 7)]
    for message in convert_all(cuimg, cuts):
        assert "truncated" in message


def test_no_flipped_bit_of_deflate_gives_wrong_pixels(cuimg, rng):
    pixels = random_pixels(rng, (20, 20), bits=2)
    tags, (strip,) = page(pixels, compression=DEFLATE)
    flipped = [strip[:i] + bytes([strip[i] ^ 4]) + strip[i + 1 :] for i in range(len(strip))]
    results = convert_all(cuimg, [assemble((tags, [data])) for data in flipped])
    assert all("damaged" in r if isinstance(r, str) else (r == pixels).all() for r in results)


@pytest.mark.parametrize("name", ["group4", "jpeg", "packbits", "tiff_lzw"])
def test_damage_that_libtiff_only_warns_of_is_an_error(cuimg, rng, name):
    image = Image.fromarray(random_pixels(rng, (64, 64)))
    file = bytearray(
        saved(image.convert("1" if name == "group4" else "L"), "TIFF", compression=name)
    )
    file[200:400] = b"\x81\0" * 50 + b"\xff\xd9" + bytes(98)
    assert "damaged" in refusal(cuimg, file)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_writing(cuimg, rng, dtype):
    for shape in [(1, 1), (300, 500), (7, 9, 2), (130, 401, 3), (3, 50000, 4)]:
        pixels = random_pixels(rng, shape, dtype)
        np.save(cuimg.folder / "in.npy", pixels)
        one, several = (
            cuimg("copy", "in.npy", "-", "--format", "tiff", "--threads", threads).stdout
            for threads in "13"
        )
        assert one == several
        assert_same(tifffile.imread(io.BytesIO(one)), pixels)
        assert_same(pyvips.Image.new_from_buffer(one, "").numpy().reshape(shape), pixels)
        assert_same(decode(cuimg, one, "--threads", "3"), pixels)


def test_a_strip_may_start_with_a_run_of_any_byte(cuimg):
    for value in [0, 1, 255]:
        indices = np.full((9, 99), value, np.uint8)
        file = make_tiff(indices, {tiffs.PHOTOMETRIC: 3, tiffs.COLOUR_MAP: np.arange(768)})
        assert_same(tifffile.imread(convert(cuimg, file, "tif")), indices)


def test_one_bit_is_group_4(cuimg, rng):
    pixels = random_pixels(rng, (70, 83))
    output = convert(cuimg, make_tiff(pixels), "tif", steps="threshold=128")
    image = Image.open(convert(cuimg, output.read_bytes(), "tiff", steps="flip=h"))
    assert (image.mode, image.info["compression"], image.tag_v2[262]) == ("1", "group4", 0)
    assert_same(np.asarray(image.convert("L")), cuimg.apply("threshold=128,flip=h", pixels))


def test_public_files(cuimg, test_data):
    refused = {"hyper": "four channels", "multi_size": "several images", "signed": "signed"}
    paths = sorted((test_data / "formats").glob("*.tif"))
    assert len(paths) > 20
    results = convert_all(cuimg, [path.read_bytes() for path in paths])
    for path, actual in zip(paths, results, strict=True):
        causes = [cause for word, cause in refused.items() if word in path.name]
        if causes:
            assert causes[0] in actual
        elif "12bps" in path.name:
            plain = by_pillow(path.with_name("ex_shapes_lzw.tif").read_bytes())
            assert np.abs(actual / 257 - plain).max() < 0.1
        elif "predictor3" in path.name:
            assert_same(actual, pyvips.Image.new_from_file(path).numpy())
        elif actual.dtype == np.uint8:
            mode = {1: "L", 3: "RGB", 4: "RGBA"}[np.atleast_3d(actual).shape[2]]
            assert_same(actual, by_pillow(path.read_bytes(), mode), path)
        else:
            expected = tifffile.imread(path).astype(actual.dtype)
            assert_same(actual, np.moveaxis(expected, 0, 2) if actual.ndim == 3 else expected, path)
