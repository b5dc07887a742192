"""The commands of docs/recipes.md work as they stand, and do what it says."""

import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from conftest import ROOT
from pictures import noise
from PIL import Image
from scipy.ndimage import gaussian_filter

PAGE = (ROOT / "docs/recipes.md").read_text()


@pytest.fixture
def follow(cuimg, tmp_path):
    def run(heading):
        script = re.search(rf"^## {heading}.*?^```sh\n(.*?)^```", PAGE, re.M | re.S)[1]
        subprocess.run(
            ["bash", "-ec", 'cuimg() { "$COMMAND" "$@"; }\n' + script],
            cwd=tmp_path,
            env={**os.environ, "COMMAND": cuimg.path},
            check=True,
        )

    return run


def test_thumbnails(follow, tmp_path, rng):
    (tmp_path / "uploads").mkdir()
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(noise(rng, 800, 20, 3)).save(tmp_path / "uploads/turned.jpg", exif=exif)
    Image.new("RGBA", (9, 8)).save(tmp_path / "uploads/clear.png")
    Image.new("I;16", (9, 8)).save(tmp_path / "uploads/deep.png")
    follow("Thumbnails")
    turned = Image.open(tmp_path / "webp/turned.webp")
    assert (turned.size, dict(turned.getexif())) == ((10, 400), {})
    assert np.all(np.asarray(Image.open(tmp_path / "jpeg/clear.jpg")) == 255)


def test_masks_and_boxes_follow_their_images(follow, tmp_path):
    mask = np.zeros((90, 120), np.uint8)
    mask[:, 60:] = 7
    for folder in ["images", "masks", "shards"]:
        (tmp_path / folder).mkdir()
    for name in "abcd":
        Image.fromarray(mask * 36).save(tmp_path / f"images/{name}.jpg")
        Image.fromarray(mask).save(tmp_path / f"masks/{name}.png")
    for shard in "01":
        shutil.make_archive(tmp_path / "shards" / shard, "tar", tmp_path / "images")
    follow("A data set")
    report = (tmp_path / "crops.jsonl").read_text().splitlines()
    assert len(report) == 4
    for line in map(json.loads, report):
        name = line["output"].replace("crops", "crop-masks").replace("jpg", "png")
        labels = np.asarray(Image.open(tmp_path / name))
        bright = np.asarray(Image.open(tmp_path / line["output"]))[..., 0] > 126
        assert np.mean(bright != (labels == 7)) <= 1 / 64
        scale, _, shift = line["transform"][0]
        columns = (np.arange(64) + 0.5 - shift) / scale
        assert np.sum(labels[0] != 7 * (columns >= 60)) <= 1


def test_a_stack(follow, tmp_path, rng):
    light = rng.integers(0, 1500, (3, 20, 600), np.uint16)
    flat = np.tile(np.uint16([1, 2]), (20, 300))
    tifffile.imwrite(tmp_path / "stack.tif", light * flat + 100, photometric="minisblack")
    tifffile.imwrite(tmp_path / "dark.tif", np.full((20, 600), 100, np.float32))
    tifffile.imwrite(tmp_path / "flat.tif", flat * 20000)
    follow("A stack")
    assert np.abs(tifffile.imread(tmp_path / "corrected.tif") - 1.5 * light).max() <= 1
    assert (tmp_path / "views/corrected_p0003.png").exists()
    assert (tmp_path / "tiles/corrected_p0003_y0_x88.tif").exists()


def test_a_kernel(follow, tmp_path, rng):
    pixels = rng.random((48, 64), np.float32)
    np.save(tmp_path / "input.npy", pixels)
    gaussian_filter(pixels, 2, mode="wrap").tofile(tmp_path / "gpu.bin")
    follow("A kernel")
    assert Image.open(tmp_path / "heat.png").size == (64, 48)
