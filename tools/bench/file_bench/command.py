"""Times cuimg as a whole process."""

import shutil
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A child's peak memory starts at its parent's, so a bare interpreter is the one to start it.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, 1024 * usage.ru_maxrss)
sys.exit(status != 0)
"""


def time_cuimg(
    command: list[str], inputs: list[Path], out: Path, repeats: int
) -> tuple[list[float], int]:
    """Each run's seconds, and the peak memory. Leaves the last run's files in `out`."""
    operands = [inputs[0], out / inputs[0].name] if len(inputs) == 1 else [inputs[0].parent, out]
    seconds, peak = [], 0
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        launch = [sys.executable, "-I", "-S", "-c", LAUNCHER, *command, *map(str, operands)]
        result = subprocess.run(launch, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise SystemExit(f"{' '.join(command)} failed:\n{result.stderr[:1000]}")
        taken, memory = result.stdout.split()
        seconds.append(float(taken))
        peak = max(peak, int(memory))
    return seconds, peak


def fingerprint(inputs: list[Path], out: Path) -> list[int]:
    """A checksum of every output, which must exist."""

    def checksums(start: int) -> list[int]:
        return [zlib.crc32((out / path.name).read_bytes()) for path in inputs[start : start + step]]

    step = 64
    with ThreadPoolExecutor() as pool:
        return [crc for part in pool.map(checksums, range(0, len(inputs), step)) for crc in part]
