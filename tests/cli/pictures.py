"""Pixels for tests."""

import numpy as np

LAYOUTS = [(dtype, channels) for dtype in (np.uint8, np.uint16) for channels in (1, 2, 3, 4)]


def noise(rng, width, height, channels, dtype=np.uint8):
    """Random pixels over the full range, HxW for one channel and HxWxC otherwise."""
    shape = (height, width) if channels == 1 else (height, width, channels)
    if np.issubdtype(dtype, np.floating):
        return rng.random(shape).astype(dtype)
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
