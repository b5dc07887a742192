#!/usr/bin/env python3
"""Time PyTorch's antialiased bicubic shrink, the peer of `resize=27.5%:filter=bicubic` on RGB.

NPP has no antialiased resize for colour. PyTorch takes only floats on a GPU, and is timed
without the conversion, in whichever of its two memory formats is faster.
"""

import statistics

import torch

SIDE = 16384
TIMINGS = 9


def seconds_once(image: torch.Tensor) -> float:
    started, stopped = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    side = round(SIDE * 0.275)
    started.record()
    torch.nn.functional.interpolate(image, (side, side), mode="bicubic", antialias=True)
    stopped.record()
    stopped.synchronize()
    return float(started.elapsed_time(stopped)) / 1000


def main() -> None:
    planar = torch.rand(1, 3, SIDE, SIDE, device="cuda")
    seconds = min(
        statistics.median([seconds_once(image) for _ in range(TIMINGS + 1)][1:])
        for image in (planar, planar.contiguous(memory_format=torch.channels_last))
    )
    print(f"PyTorch {torch.__version__}, {SIDE}x{SIDE} RGB: {SIDE**2 / seconds / 1e9:.1f} Gpx/s")


if __name__ == "__main__":
    main()
