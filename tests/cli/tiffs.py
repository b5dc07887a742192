"""Writes TIFF files tag by tag, in the ways that no library will."""

import io
import struct
import zlib

import numpy as np
import tifffile

BYTE, ASCII, SHORT, LONG, RATIONAL, UNDEFINED, DOUBLE = 1, 2, 3, 4, 5, 7, 12
CODES = {SHORT: "H", LONG: "I", RATIONAL: "I", DOUBLE: "d"}
SUBFILE, WIDTH, HEIGHT, BITS, COMPRESSION, PHOTOMETRIC, FILL_ORDER = (
    254,
    256,
    257,
    258,
    259,
    262,
    266,
)
DESCRIPTION, OFFSETS, ORIENTATION, SAMPLES, STRIP_ROWS, SIZES = 270, 273, 274, 277, 278, 279
PLANAR, PREDICTOR, COLOUR_MAP, TILE_WIDTH, TILE_HEIGHT = 284, 317, 320, 322, 323
TILE_OFFSETS, TILE_SIZES, EXTRA_SAMPLES, SAMPLE_FORMAT = 324, 325, 338, 339
NONE, LZW, DEFLATE = 1, 5, 8


def lzw(data, end=True):
    table, string, codes = {}, b"", [(256, 9)]

    def emit(code):
        codes.append((code, min((258 + len(table)).bit_length(), 12)))

    for byte in (data[i : i + 1] for i in range(len(data))):
        if not string or string + byte in table:
            string += byte
            continue
        emit(table.get(string, string[0]))
        table[string + byte] = 258 + len(table)
        string = byte
        if 258 + len(table) == 4094:
            emit(256)
            table.clear()
    emit(table.get(string, string[0]))
    table[b""] = None
    if end:
        emit(257)
    bits = "".join(f"{code:0{width}b}" for code, width in codes)
    return np.packbits(np.frombuffer(bits.encode(), np.uint8) & 1).tobytes()


def stored_rows(pixels, bits, order, predictor):
    """The bytes of an HxWxC array."""
    size = pixels.dtype.itemsize
    if predictor == 3:
        planes = pixels.astype(f">f{size}").reshape(len(pixels), -1).view(np.uint8)
        planes = planes.reshape(len(pixels), -1, size).transpose(0, 2, 1)
        pixels = planes.reshape(len(pixels), -1, pixels.shape[2])
    if predictor > 1:
        pixels = np.ascontiguousarray(pixels).view(f"u{pixels.dtype.itemsize}")
        pixels = np.diff(pixels, axis=1, prepend=np.zeros_like(pixels[:, :1]))
    if bits == 8 * size:
        return pixels.astype(pixels.dtype.newbyteorder(order)).tobytes()
    each = pixels[..., None] >> np.arange(bits - 1, -1, -1) & 1
    return np.packbits(each.reshape(len(pixels), -1).astype(np.uint8), axis=1).tobytes()


def page(pixels, tags=None, *, bits=None, tile=None, rows=None, planar=False, **coding):
    """The tags and the segments of a page. `coding` takes order, compression and predictor."""
    pixels = np.atleast_3d(pixels)
    height, width, samples = pixels.shape
    bits = bits or 8 * pixels.dtype.itemsize
    compression, predictor = coding.get("compression", NONE), coding.get("predictor", 1)
    own = {WIDTH: width, HEIGHT: height, BITS: [bits] * samples, COMPRESSION: compression}
    own |= {PHOTOMETRIC: 2 if samples > 2 else 1, SAMPLES: samples, PLANAR: 1 + planar}
    own[SAMPLE_FORMAT] = [{"u": 1, "i": 2, "f": 3}[pixels.dtype.kind]] * samples
    own[PREDICTOR] = predictor if predictor > 1 else None
    own[EXTRA_SAMPLES] = 2 if samples in (2, 4) else None
    down, across = tile or (rows or height, width)
    if tile:
        pixels = np.pad(pixels, [(0, -height % down), (0, -width % across), (0, 0)])
    own |= {TILE_HEIGHT: down, TILE_WIDTH: across} if tile else {STRIP_ROWS: down}
    compress = {LZW: lzw, DEFLATE: zlib.compress}.get(compression, bytes)
    order = coding.get("order", "<")
    segments = [
        compress(stored_rows(plane[y : y + down, x : x + across], bits, order, predictor))
        for plane in (np.dsplit(pixels, samples) if planar else [pixels])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    return own | (tags or {}), segments


def field(value, order):
    """A value is (type, values), or bytes, or numbers. Gives the type, the count and the bytes."""
    if isinstance(value, bytes):
        value = (ASCII, value + b"\0")
    if not isinstance(value, tuple):
        numbers = np.ravel(value).tolist()
        value = (SHORT if max(numbers) < 1 << 16 else LONG, numbers)
    kind, values = value
    if isinstance(values, bytes):
        return kind, len(values) // struct.calcsize(CODES.get(kind, "B")), values
    count = len(values) // (2 if kind == RATIONAL else 1)
    return kind, count, struct.pack(f"{order}{len(values)}{CODES[kind]}", *values)


def assemble(*pages, order="<", last=0):
    """A segment of None is left out. `last` is the pointer after the last directory."""
    file = bytearray(struct.pack(f"{order}2sHI", b"II" if order == "<" else b"MM", 42, 0))
    link = 4

    def append(data):
        file.extend(data + bytes(len(data) % 2))
        return len(file) - len(data) - len(data) % 2

    for tags, segments in pages:
        lists = (TILE_OFFSETS, TILE_SIZES) if TILE_WIDTH in tags else (OFFSETS, SIZES)
        places = [(append(data), len(data)) if data is not None else (0, 0) for data in segments]
        listed = {
            tag: (LONG, numbers)
            for tag, numbers in zip(lists, zip(*places, strict=True), strict=True)
        }
        entries = []
        for tag, value in sorted((listed | tags).items()):
            if value is not None:
                kind, count, data = field(value, order)
                data = data if len(data) <= 4 else struct.pack(f"{order}I", append(data))
                entries.append(struct.pack(f"{order}HHI4s", tag, kind, count, data))
        start = append(struct.pack(f"{order}H", len(entries)) + b"".join(entries) + bytes(4))
        struct.pack_into(f"{order}I", file, link, start)
        link = len(file) - 4
    struct.pack_into(f"{order}I", file, link, last)
    return bytes(file)


def make_tiff(pixels, tags=None, **options):
    return assemble(page(pixels, tags, **options), order=options.get("order", "<"))


def by_tifffile(pixels, **options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, pixels, **options)
    return stream.getvalue()


def random_pixels(rng, shape, dtype=np.uint8, bits=None):
    """With runs, so that a compressor has something to do."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        pixels = rng.normal(size=shape).astype(dtype)
    else:
        pixels = rng.integers(1 << (bits or 8 * dtype.itemsize), size=shape).astype(dtype)
    pixels[shape[0] // 2 :, shape[1] // 3 :] = pixels[0, 0]
    return pixels
