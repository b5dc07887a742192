"""Every kind of valid PNG gives its samples, and all damage to them an error."""

import itertools
import struct
import zlib

import numpy as np
import pytest
from files import assert_same, convert, convert_all, convert_with_warnings, decode, refusal
from pictures import LAYOUTS, noise
from PIL import Image
from pngs import assemble, chunks_of, header, make_png

INTERLACING = pytest.mark.parametrize("interlaced", [False, True])
END = (b"IEND", b"")


@INTERLACING
def test_every_layout_filter_and_awkward_size(cuimg, rng, interlaced):
    sizes = [(1, 1), (1, 40), (17, 16), (20, 17), (31, 32), (32, 15), (33, 33), (101, 50)]
    cases = [
        (noise(rng, width, height, channels, dtype), filters)
        for (dtype, channels), (width, height) in itertools.product(LAYOUTS, sizes)
        for filters in ([4], [3], rng.integers(0, 5, 64))
    ]
    files = [make_png(pixels, None, filters, interlaced) for pixels, filters in cases]
    for actual, (pixels, filters) in zip(convert_all(cuimg, files), cases, strict=True):
        assert_same(actual, pixels, (pixels.shape, filters))


def test_paeth_breaks_every_tie_rightly(cuimg, rng):
    """Few levels, near each other and at both ends, make ties and sums beyond a byte common."""
    levels = np.array([0, 1, 2, 3, 4, 6, 85, 127, 128, 170, 251, 253, 254, 255], np.uint8)
    pixels = rng.choice(levels, (256, 512))
    assert_same(decode(cuimg, make_png(pixels, filters=[4])), pixels)


@pytest.mark.parametrize("threads", ["1", "2", "5"])
def test_image_of_many_blocks_on_any_number_of_threads(cuimg, rng, threads):
    pixels = noise(rng, 701, 1500, 3) // 64
    file = make_png(pixels, filters=rng.integers(0, 5, 97))
    assert_same(decode(cuimg, file, "--threads", threads), pixels)
    start, (_, stream), _ = chunks_of(file)
    cut = assemble([start, (b"IDAT", stream[:-999]), END])
    assert "truncated" in refusal(cuimg, cut, "--threads", threads, steps="crop=1x1+0+0")


@INTERLACING
@pytest.mark.parametrize("shape", [(2, 1_000_003), (1_000_003, 2)])
def test_side_over_a_million(cuimg, shape, interlaced):
    pixels = np.resize(np.arange(251, dtype=np.uint8), shape)
    assert_same(decode(cuimg, make_png(pixels, interlaced=interlaced)), pixels)


@INTERLACING
def test_few_bits_palettes_and_transparent_colours(cuimg, rng, interlaced):
    cases = []
    for depth, width in itertools.product((1, 2, 4, 8), (1, 13, 2061)):
        counts = rng.integers(0, 1 << depth, (18, width), np.uint8)
        gray = counts * np.uint8(255 // ((1 << depth) - 1))
        keyed = np.dstack([gray, (counts != 1) * np.uint8(255)])
        palette = noise(rng, 1, 1 << depth, 4)[:, 0]
        palette[-1, 3] = 255
        colours, alphas = (b"PLTE", palette[:, :3].tobytes()), (b"tRNS", palette[:-1, 3].tobytes())
        cases += [
            (counts, depth, [], gray),
            (counts, depth, [(b"tRNS", b"\0\1")], keyed),
            (counts, depth, [colours], palette[counts][..., :3]),
            (counts, depth, [colours, alphas], palette[counts]),
        ]
    for dtype, channels in [(np.uint8, 3), (np.uint16, 1), (np.uint16, 3)]:
        white = np.iinfo(dtype).max
        pixels = rng.choice(np.array([1, white // 255 + 1], dtype), (9, 9, channels))
        alpha = ((pixels != pixels[0, 0]).any(axis=2) * white).astype(dtype)
        key = (b"tRNS", pixels[0, 0].astype(">u2").tobytes())
        cases.append((pixels, None, [key], np.dstack([pixels, alpha])))
    files = [make_png(case[0], case[1], [4, 1, 3], interlaced, case[2]) for case in cases]
    for actual, (_, depth, extra, expected) in zip(convert_all(cuimg, files), cases, strict=True):
        assert_same(actual, expected, (depth, [kind for kind, _ in extra]))


def deflate(data, level=6, strategy=zlib.Z_DEFAULT_STRATEGY, block=1 << 30):
    packer = zlib.compressobj(level, strategy=strategy)
    blocks = (data[at : at + block] for at in range(0, len(data), block))
    return (
        b"".join(packer.compress(b) + packer.flush(zlib.Z_BLOCK) for b in blocks) + packer.flush()
    )


def cut_up(stream, size):
    return [stream[at : at + size] for at in range(0, len(stream), size)]


@INTERLACING
def test_any_deflate_stream_in_any_pieces(cuimg, rng, interlaced):
    pixels = np.tile(noise(rng, 20, 30, 3) // 32, (2, 3, 1))
    streams = [
        deflate,
        lambda data: deflate(data, 0),
        lambda data: deflate(data, block=7),
        lambda data: deflate(data, strategy=zlib.Z_FIXED),
        lambda data: deflate(data, strategy=zlib.Z_HUFFMAN_ONLY),
        lambda data: deflate(data, strategy=zlib.Z_RLE),
        lambda data: deflate(data + bytes(50_000)),
        lambda data: deflate(data) + b"padding",
        lambda data: b"\x08\x1d" + deflate(data)[2:],  # claims a window of 256 bytes
    ]
    files = [
        make_png(pixels, None, [4], interlaced, repack=lambda d, s=s, n=n: [b"", *cut_up(s(d), n)])
        for s, n in itertools.product(streams, (1, 2, 3, 5, 333, 1 << 20))
    ]
    files.append(make_png(pixels, interlaced=interlaced, extra=[(b"prVt", b"x")]) + b"trailer")
    for index, actual in enumerate(convert_all(cuimg, files)):
        assert_same(actual, pixels, index)


@INTERLACING
def test_every_cut_and_changed_byte_is_an_error_or_leaves_the_pixels_with_a_warning(
    cuimg, rng, interlaced
):
    pixels = noise(rng, 5, 4, 3)
    extra = [(b"tEXt", b"a\0b"), (b"tRNS", pixels[0, 0].astype(">u2").tobytes())]
    file = make_png(pixels, interlaced=interlaced, extra=extra)
    expected = decode(cuimg, file)
    text, end = file.index(b"tEXt"), len(file) - 12
    cuts = convert_with_warnings(cuimg, [file[:size] for size in range(len(file))])
    flips = [file[:at] + bytes([file[at] ^ 4]) + file[at + 1 :] for at in range(len(file))]
    for results, harmless in [
        (cuts, []),
        (convert_with_warnings(cuimg, flips), range(text, text + 11)),
    ]:
        for at, (result, warnings) in enumerate(results):
            if not isinstance(result, str):
                assert at >= end or at in harmless
                assert warnings, at
                assert_same(result, expected, at)
    assert not any(isinstance(result, str) for result, _ in cuts[end:])


def test_odd_files_are_read_with_a_warning(cuimg, rng):
    pixels = noise(rng, 5, 4, 3)
    start, data, _ = chunks_of(make_png(pixels))
    commented = assemble([start, (b"tEXt", b"Comment\0one"), data, (b"tIME", bytes(7)), END])
    cases = [
        (assemble([start, data]), "no IEND"),
        (assemble([start, data]) + bytes(99), "no IEND"),
        (commented[:-15], "no IEND"),
        (commented.replace(b"one", b"two"), "tEXt chunk fails its CRC"),
        (assemble([start, data, (b"acTL", struct.pack(">II", 2, 0)), END]), "acTL"),
    ]
    results = convert_with_warnings(cuimg, [file for file, _ in cases])
    for (actual, warnings), (_, cause) in zip(results, cases, strict=True):
        assert_same(actual, pixels, cause)
        assert cause in warnings
    assert b"two" not in convert(cuimg, cases[3][0], "png").read_bytes()
    half = assemble([start, (b"IDAT", data[1][:-9])])
    assert "truncated" in refusal(cuimg, half)


@INTERLACING
@pytest.mark.parametrize(
    "repack",
    [
        lambda data: [zlib.compress(data)[:-4] + bytes(4)],
        lambda data: [zlib.compress(data)[:-4], bytes(4)],
        lambda data: [zlib.compress(data + bytes(99_999))[:-4] + bytes(4)],
        lambda data: [zlib.compress(data)[:-1]],
        lambda data: [zlib.compress(data)[:-4]],
        lambda data: [zlib.compress(data[:-1])],
        lambda data: [zlib.compress(b"\5" + data[1:])],
        lambda data: [b"\x78\x00" + zlib.compress(data)[2:]],
        lambda data: [b"\x78\x20" + zlib.compress(data)[2:]],
        lambda data: [b"\x78\x01\x07" + data],
        lambda data: [b""],
    ],
)
def test_damage_under_right_crcs(cuimg, rng, interlaced, repack):
    assert refusal(cuimg, make_png(noise(rng, 9, 9, 1), interlaced=interlaced, repack=repack))


@INTERLACING
def test_index_beyond_the_palette_is_opaque_black_and_keeps_its_label(cuimg, interlaced):
    indices = np.array([[0, 1, 2, 255]], np.uint8)
    extra = [(b"PLTE", b"abcdef"), (b"tRNS", b"\1\2\3")]
    file = make_png(indices, interlaced=interlaced, extra=extra)
    [(actual, warnings)] = convert_with_warnings(cuimg, [file])
    assert actual.tobytes() == b"abc\1def\2\0\0\0\xff\0\0\0\xff"
    assert "index 255 in a palette of 2" in warnings
    flipped = Image.open(convert(cuimg, file, "png", steps="flip=h"))
    assert_same(np.asarray(flipped), indices[:, ::-1])


PIXEL = (b"IDAT", zlib.compress(bytes(2)))


@pytest.mark.parametrize(
    ("chunks", "cause"),
    [
        ([header(0, 1), PIXEL], "no pixels"),
        ([header(60_000, 60_000), PIXEL], "the header promises 60000x60000"),
        ([header(60_000, 60_000, interlaced=True), PIXEL], "the header promises"),
        ([header(70_000, 70_000), PIXEL], "--max-pixels"),
        ([header(1, 1, 8, 3), PIXEL], "no PLTE"),
        ([header(1, 1), (b"NeWs", b""), PIXEL], "critical chunk NeWs"),
        ([header(1, 1), PIXEL, (b"tIME", bytes(7)), (b"IDAT", b"")], "do not follow"),
        ([header(1, 1), (b"tRNS", b"\0"), PIXEL], "tRNS"),
        ([(b"CgBI", bytes(4)), header(1, 1), PIXEL], "CgBI"),
    ],
)
def test_refusals_name_their_cause(cuimg, chunks, cause):
    assert cause in refusal(cuimg, assemble([*chunks, END]))


def test_animation_needs_first_frame(cuimg, rng):
    pixels = noise(rng, 3, 2, 3)
    file = make_png(pixels, extra=[(b"acTL", struct.pack(">II", 2, 0))])
    assert "--first-frame" in refusal(cuimg, file)
    still = convert(cuimg, file, "png", "--first-frame")
    assert b"acTL" not in dict(chunks_of(still.read_bytes()))
    assert_same(np.asarray(Image.open(still)), pixels)
