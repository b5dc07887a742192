"""stats, held against NumPy."""

import csv
import io
import json

import numpy as np
import pytest
from pictures import LAYOUTS, noise


def stats(cuimg, *args, status=0):
    result = cuimg("stats", "--json", *args, status=status)
    return [json.loads(line) for line in result.stdout.splitlines()]


def table(cuimg, *args):
    header, *rows = csv.reader(io.StringIO(cuimg("stats", *args).stdout.decode(), newline=""))
    assert header == ["file", "index", "c0", "c1", "c2", "c3"]
    return rows


def assert_statistics(found, *images):
    samples = np.concatenate([np.atleast_3d(p).reshape(-1, found["channels"]) for p in images])
    samples = samples.astype(np.float64)
    assert found["pixels"] == len(samples)
    assert found["min"] == list(samples.min(axis=0))
    assert found["max"] == list(samples.max(axis=0))
    assert found["mean"] == pytest.approx(samples.mean(axis=0), rel=1e-12)
    assert found["deviation"] == pytest.approx(samples.std(axis=0), rel=1e-9)


@pytest.mark.parametrize(("dtype", "channels"), [*LAYOUTS, (np.float32, 3)])
@pytest.mark.parametrize("size", [(1, 1), (131, 70)])
def test_figures(cuimg, tmp_path, rng, dtype, channels, size):
    pixels = noise(rng, *size, channels, dtype)
    np.save(tmp_path / "a.npy", pixels)
    (found,) = stats(cuimg, "a.npy")
    assert (found["width"], found["height"], found["channels"]) == (*size, channels)
    assert_statistics(found, pixels)
    for option, axis in [("--rows", 1), ("--columns", 0)]:
        sums = np.atleast_3d(pixels).sum(axis, dtype=np.float64)
        rows = table(cuimg, "a.npy", option)
        assert [row[:2] for row in rows] == [["a.npy", str(i)] for i in range(len(sums))]
        assert all(row[2 + channels :] == [""] * (4 - channels) for row in rows)
        number = float if dtype == np.float32 else int
        printed = [[number(cell) for cell in row[2 : 2 + channels]] for row in rows]
        np.testing.assert_allclose(printed, sums, rtol=1e-13)
        assert [line["sums"] for line in stats(cuimg, "a.npy", option)] == printed


def test_totals_pool_only_what_is_alike(cuimg, tmp_path, rng):
    images = [noise(rng, 5, 4, 3), noise(rng, 30, 9, 3) // 4, noise(rng, 5, 4, 3, np.uint16)]
    for i, pixels in enumerate(images):
        np.save(tmp_path / f"{i}.npy", pixels)
    (tmp_path / "bad.png").write_bytes(b"")
    *files, narrow, wide = stats(cuimg, ".", status=3)
    assert [found["ok"] for found in files] == [True, True, True, False]
    assert (narrow["summary"], narrow["files"], narrow["depth"], wide["depth"]) == (True, 2, 8, 16)
    assert_statistics(narrow, *images[:2])
    assert_statistics(wide, images[2])


def test_pnm_files_speak_in_their_own_counts(cuimg, tmp_path):
    (tmp_path / "a.pgm").write_text("P2 2 1 4095 4095 1\n")
    assert cuimg("stats", "a.pgm").stdout.decode().split() == [
        *["a.pgm:", "2x1", "gray", "16-bit", "maxval", "4095"],
        *["gray", "min", "1", "max", "4095", "mean", "2048", "deviation", "2047"],
    ]
    assert table(cuimg, "a.pgm", "--rows") == [["a.pgm", "0", "4096", "", "", ""]]


def test_sums_past_32_bits_are_exact(cuimg, tmp_path):
    np.save(tmp_path / "a.npy", np.full((70001, 1), 65535, np.uint16))
    assert table(cuimg, "a.npy", "--columns")[0][2] == str(70001 * 65535)


@pytest.mark.parametrize(
    ("name", "cell"), [('a,"b"\n.pgm', 'a,"b"\n.pgm'), ("=1+1.pgm", "./=1+1.pgm")]
)
def test_names_stay_text_in_csv(cuimg, tmp_path, name, cell):
    (tmp_path / name).write_text("P2 1 1 255 7\n")
    assert table(cuimg, name, "--rows") == [[cell, "0", "7", "", "", ""]]


def test_rows_and_columns_exclude_each_other(cuimg):
    assert "--rows" in cuimg.error("stats", "a.png", "--rows", "--columns", status=2)
