#!/usr/bin/env python3
"""Fails on an include that runs up the layers, or that lets a layer know what it must not."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# From the bottom up. Each may include its own headers and those below it.
LAYERS = ["core", "formats", "measure", "ops", "steps", "plan", "backend", "storage", "run", "api"]
CLIENTS = ["cli", "python"]
# Back ends name no format: they have these, and nothing from a format's own folder.
OF_ONE_FORMAT = re.compile(r"formats/(?!metadata/)\w+/|kernels/(?!common/|ops/)")


def fault(layer: str, header: str) -> str | None:
    """Says why a file of that layer may not include the header, if so."""
    target = header.partition("/")[0]
    if layer in CLIENTS:
        return None if header == "cuimg.h" or target == layer else "clients have only cuimg.h"
    if layer == "kernels":
        return None if target == "kernels" else "kernels know nothing of the host's code"
    if target in CLIENTS or (target in LAYERS and LAYERS.index(target) > LAYERS.index(layer)):
        return f"{target} lies above {layer}"
    if layer in ("backend", "run") and OF_ONE_FORMAT.match(header):
        return f"{layer} names no format"
    return None


def faults() -> Iterator[str]:
    folders = [ROOT / "kernels", *(p for p in (ROOT / "src").iterdir() if p.is_dir())]
    for folder in folders:
        if folder.name == "cuimg":
            continue
        for path in sorted(p for p in folder.rglob("*") if p.suffix in (".c", ".h", ".cu", ".cuh")):
            for header in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE):
                if reason := fault(folder.name, header):
                    yield f"{path.relative_to(ROOT)} includes {header}, but {reason}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
