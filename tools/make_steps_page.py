#!/usr/bin/env python3
"""Prints the manual's page of steps, from the command's help and the samples' references.

Usage: tools/make_steps_page.py [CUIMG] > docs/steps.md
"""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GALLERY_COLUMNS = 3
# Browsers show no PGM.
SHOWN_AS = {"page.pgm": "reference/copy.png"}

PAGE = r"""<!-- Made by tools/make_steps_page.py. Edit that, or a step's text in src/steps/. -->
# Steps

## Chains

A chain is one or more steps joined by commas, and runs from left to right. A step is
`name[=value][:key=value]...`:

```sh
cuimg gray,median=3,threshold=sauvola:window=31 scans/ clean/
cuimg 'convolve=edge\,wide.txt:offset=128' in.png out.png
```

In a file's name, write `\,` for a comma, `\:` for a colon and `\\` for a backslash, and quote the
chain so that the shell leaves them alone. The whole chain is checked before any image is read.

## Samples and rounding

An image is gray, gray+alpha, RGB or RGBA, and its samples are 8-bit, 16-bit or float32. *White* is
the value of full brightness: 255, 65535, 1.0, or the maxval of a PNM file.

- Every step takes every 8- and 16-bit image, and keeps its channels and depth unless its entry
  says otherwise.
- Integer results are rounded to nearest, halves up, and clamped, after each step. Start a chain
  with `depth=float` to keep fractions and negative values from one step to the next. It divides
  by white, so later values, as in `levels`, are from 0 to 1.
- Floats are not clamped. A step that is defined on counts, such as `clahe`, takes them only
  straight after `normalize` or `levels`, and then as 16-bit samples.
- *Within 1* means at most one count from the formula worked out in float64 and rounded once.
  Even then, the CPU and every GPU give the same bytes.

## Class labels

With `--labels`, samples are class numbers, and no step may make a value that lies between two.

| steps | with `--labels` |
| --- | --- |
| `copy`, `crop`, `flip`, `pad` | as usual; `pad` fills with class 0, or with `value=N` |
| `resize`, `rotate`, `warp` | take the nearest pixel, whatever `filter` says |
| `erode`, `dilate`, `open`, `close` | take the lowest or highest number, in gray masks only |
| all others | are refused |

## Definitions

`cuimg help STEP` prints the same text.

{overview}

{definitions}

## Matrix files

`convolve`, `matmul` and `warp` read a `.npy` array of integers or floats, or a text file with one
row to a line. A vector is one row, and neither side may be over 16,384.

```text
{kernel}```

Numbers are separated by spaces, tabs, commas or semicolons, and may be quoted. Blank lines,
comments from `#` on, Windows line ends and a UTF-8 byte order mark are all fine. Rows of unequal
length, empty cells, words, decimal commas and values that are not finite are refused, with the
line and the cause. There are examples in [samples/kernels](../samples/kernels) and
[samples/matrices](../samples/matrices).

A line such as `1,5` is two numbers. Only a file whose every line is like `0,5` is taken for one
column with decimal commas, and refused.

`matmul` refuses matrices whose product with samples up to white could overflow float32. A float
result that overflows for another reason is an error too, and is not written. Integers would hide
an overflow. So a file with samples beyond 1e30, such as a map's marks for missing data, is refused
by a chain that sums neighbouring floats and then makes integers: put `levels=LOW..HIGH,depth=16`
first.

## Gallery

The tests compare the command's results with these pictures. `tools/make_samples.py` draws the
originals and runs each chain in `samples/`.

{gallery}
"""


def run_help(cuimg: Path, *topic: str) -> str:
    return subprocess.run(
        [cuimg, "help", *topic], capture_output=True, check=True, text=True
    ).stdout


def items(text: str) -> list[tuple[str, str]]:
    """The terms of a list in the help, each with its explanation on one line."""
    found = re.findall(r"^  (\S+)(?: {2,}|\n {3,})(.*(?:\n {3,}.*)*)", text, re.MULTILINE)
    return [(term, " ".join(explanation.split())) for term, explanation in found]


def escape(text: str) -> str:
    return re.sub(r"([\\*_<\[])", r"\\\1", text)


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", r"\|") for c in row) + " |" for row in lines)


def define(cuimg: Path, name: str) -> str:
    usage, body, _example = run_help(cuimg, name).split("\n\n")
    prose, *parameters = re.split(r"\n(?=  [=:]\S)", body, maxsplit=1)
    # A minus or a plus that began a line would begin a list.
    unbroken = re.sub(r" (?=[-+>]|\d+[.)] )", "\0", escape(" ".join(prose.split())))
    text = textwrap.fill(unbroken, 100, break_on_hyphens=False).replace("\0", " ")
    parts = [f"### {name}", f"`{usage}`", text]
    if parameters:
        rows = [[f"`{term}`", escape(meaning)] for term, meaning in items(parameters[0])]
        parts.append(table(["parameter", "meaning"], rows))
    return "\n\n".join(parts)


def gallery() -> str:
    references = json.loads((ROOT / "samples/references.json").read_text())
    sections = []
    for source in dict.fromkeys(source for _, source in references.values()):
        original = SHOWN_AS.get(source, source)
        pictures = {original: "the original"}
        for name, (steps, made_from) in references.items():
            if made_from == source:
                pictures.setdefault(f"reference/{name}", f"`{steps}`")
        cells = [f"![{Path(p).stem}](../samples/{p})<br>{label}" for p, label in pictures.items()]
        cells += [""] * (-len(cells) % GALLERY_COLUMNS)
        rows = [cells[i : i + GALLERY_COLUMNS] for i in range(0, len(cells), GALLERY_COLUMNS)]
        sections.append(table([f"`{source}`"] + [""] * (GALLERY_COLUMNS - 1), rows))
    return "\n\n".join(sections)


def main() -> None:
    cuimg = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "build/cuimg"
    listing = run_help(cuimg).split("\nSteps:\n")[1].split("\n\n")[1]
    summaries = {re.split(r"\W", usage)[0]: summary for usage, summary in items(listing)}
    overview = [[f"[{name}](#{name})", summary] for name, summary in summaries.items()]
    page = PAGE.format(
        overview=table(["step", "what it does"], overview),
        definitions="\n\n".join(define(cuimg, name) for name in summaries),
        kernel=(ROOT / "samples/kernels/emboss.txt").read_text(),
        gallery=gallery(),
    )
    sys.stdout.write(page)


if __name__ == "__main__":
    main()
