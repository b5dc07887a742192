"""Measurements, and their lines of text."""

from dataclasses import dataclass


@dataclass
class Result:
    case: str
    steps: str
    files: int  # of the case; a peer may have been timed on fewer
    threads: int
    tool: str
    files_per_second: float  # of the median run
    seconds: list[float]
    files_timed: int
    peak_bytes: int
    size_against_pillow: float | None
    against_best_peer: float | None

    def speed(self) -> str:
        rate = self.files_per_second
        speed = f"{1000 / rate:,.1f} ms" if self.files == 1 else f"{rate:,.0f}/s"
        return speed + (f" ({self.against_best_peer:.1f}x)" if self.against_best_peer else "")

    def heading(self) -> str:
        files = "one file" if self.files == 1 else f"{self.files:,} files"
        return f"{self.case}: {self.steps} on {files}, {self.threads} threads"

    def line(self) -> str:
        size = f"  size {self.size_against_pillow:.3f}" if self.size_against_pillow else ""
        return f"  {self.tool:<12}{self.speed():>22}{self.peak_bytes / 2**20:>8,.0f} MiB{size}"
