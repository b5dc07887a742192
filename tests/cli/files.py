"""Passes files through `cuimg copy`."""

import io
import json
from pathlib import Path

import numpy as np


def convert(cuimg, file, extension, *options, steps="copy"):
    """The path of what the steps make of a file's bytes. Its name gives no hint of its format."""
    (cuimg.folder / "input").write_bytes(file)
    output = cuimg.folder / f"output.{extension}"
    cuimg(steps, "input", output, "-f", *options)
    return output


def decode(cuimg, file, *options):
    return np.load(convert(cuimg, file, "npy", *options))


def refusal(cuimg, file, *options, steps="copy", extension="npy"):
    """The message that a file is refused with. No output may remain."""
    (cuimg.folder / "bad").write_bytes(file)
    message = cuimg.error(steps, "bad", f"refused.{extension}", *options, status=3)
    assert not list(cuimg.folder.glob("*refused*"))
    return message


def convert_all(cuimg, files, *options):
    """Converts many files to NPY in one run: an array for each, or the message of its failure."""
    return [result for result, _ in convert_with_warnings(cuimg, files, *options)]


def convert_with_warnings(cuimg, files, *options, extension="png"):
    """Likewise, but each result comes with its warnings, as one text."""
    folder = cuimg.folder / f"many{len(list(cuimg.folder.glob('many*')))}"
    (folder / "in").mkdir(parents=True)
    for index, file in enumerate(files):
        (folder / "in" / f"{index}.{extension}").write_bytes(file)
    report = folder / "report"
    arguments = [folder / "in", folder / "out", "--format", "npy", "--report", report, *options]
    assert cuimg("copy", *arguments, status=None).returncode in (0, 3)
    lines = [json.loads(line) for line in report.read_text().splitlines()]
    lines.sort(key=lambda line: int(Path(line["input"]).stem))
    assert len(lines) == len(files)
    return [
        (
            line.get("error") or np.load(folder / "out" / f"{i}.npy"),
            "; ".join(line.get("warnings", [])),
        )
        for i, line in enumerate(lines)
    ]


def assert_same(actual, expected, note=""):
    assert not isinstance(actual, str), (actual, note)
    assert actual.dtype == expected.dtype, note
    assert actual.shape == expected.shape, note
    np.testing.assert_array_equal(actual, expected, err_msg=str(note))


def saved(image, kind, **options):
    """The bytes that Pillow writes."""
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()
