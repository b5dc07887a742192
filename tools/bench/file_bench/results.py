"""Measurements, as lines of text and as a chart."""

from dataclasses import dataclass
from itertools import groupby
from xml.sax.saxutils import escape

LABEL_WIDTH, BAR_WIDTH, FIGURE_WIDTH, ROW_HEIGHT, MARGIN = 130, 440, 170, 20, 12
CUIMG_COLOUR, PEER_COLOUR = "#2b6cb0", "#a0aec0"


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


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def chart(results: list[Result]) -> str:
    """An SVG with a bar for each result, scaled within its case. Longer is faster."""
    parts, y = [], MARGIN
    for heading, grouped in groupby(results, Result.heading):
        group = list(grouped)
        fastest = max(result.files_per_second for result in group)
        y += ROW_HEIGHT
        parts.append(text(MARGIN, y, heading, 'font-weight="bold"'))
        for result in group:
            y += ROW_HEIGHT
            length = BAR_WIDTH * result.files_per_second / fastest
            colour = CUIMG_COLOUR if result.tool.startswith("cuimg") else PEER_COLOUR
            parts += [
                text(LABEL_WIDTH - MARGIN, y, result.tool, 'text-anchor="end"'),
                f'<rect x="{LABEL_WIDTH}" y="{y - MARGIN}" width="{length:.1f}" '
                f'height="{0.75 * ROW_HEIGHT}" fill="{colour}"/>',
                text(LABEL_WIDTH + length + MARGIN / 2, y, result.speed()),
            ]
        y += MARGIN
    return "\n".join(
        [
            '<svg xmlns="http://www.w3.org/2000/svg" font-family="sans-serif" font-size="13" '
            f'width="{LABEL_WIDTH + BAR_WIDTH + FIGURE_WIDTH}" height="{y + MARGIN}">',
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )
