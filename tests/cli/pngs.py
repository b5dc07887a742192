"""Makes PNG files byte by byte, in ways that no library can be asked to, and takes them apart."""

import struct
import zlib

import numpy as np

SIGNATURE = b"\x89PNG\r\n\x1a\n"
COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
INDEXED = 3
# Each pass's first column and row, and its steps across and down.
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]


def assemble(chunks):
    """A file of (type, data) pairs."""
    return SIGNATURE + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def chunks_of(file):
    """The (type, data) pairs of a file, whose CRCs must be right."""
    chunks, at = [], len(SIGNATURE)
    while not chunks or chunks[-1][0] != b"IEND":
        end = at + 8 + int.from_bytes(file[at : at + 4], "big")
        assert zlib.crc32(file[at + 4 : end]) == int.from_bytes(file[end : end + 4], "big")
        chunks.append((file[at + 4 : at + 8], file[at + 8 : end]))
        at = end + 4
    return chunks


def header(width, height, depth=8, colour_type=0, interlaced=False):
    return b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)


def stored_rows(samples, depth):
    rows = samples.reshape(len(samples), -1)
    if depth >= 8:
        return np.ascontiguousarray(rows, f">u{depth // 8}").view(np.uint8)
    bits = np.unpackbits(rows.astype(np.uint8)[..., None], axis=2)[..., 8 - depth :]
    return np.packbits(bits.reshape(len(rows), -1), axis=1)


def scanlines(samples, depth, filters=(0,)):
    """The filtered bytes of HxW or HxWxC samples. The rows take the filters in turn."""
    rows = stored_rows(samples, depth).astype(np.int16)
    step = max(1, np.atleast_3d(samples).shape[2] * depth // 8)
    padded = np.pad(rows, ((1, 0), (step, 0)))
    near = np.stack([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    left, above, corner = near
    paeth = np.choose(np.abs(left + above - corner - near).argmin(axis=0), near)
    kinds = np.resize(filters, (len(rows), 1))
    predicted = np.choose(kinds, [0, left, above, (left + above) // 2, paeth])
    return np.hstack([kinds, rows - predicted]).astype(np.uint8).tobytes()


def make_png(samples, depth=None, filters=(0,), interlaced=False, extra=(), repack=None):
    """`extra` chunks go before IDAT; `repack` makes the IDATs' data of the filtered bytes."""
    depth = depth or 8 * samples.itemsize
    height, width, channels = np.atleast_3d(samples).shape
    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    filtered = b"".join(scanlines(part, depth, filters) for part in passes if part.size)
    pieces = repack(filtered) if repack else [zlib.compress(filtered, 1)]
    colour_type = INDEXED if b"PLTE" in dict(extra) and channels == 1 else COLOUR_TYPES[channels]
    return assemble(
        [
            header(width, height, depth, colour_type, interlaced),
            *extra,
            *((b"IDAT", piece) for piece in pieces),
            (b"IEND", b""),
        ]
    )
