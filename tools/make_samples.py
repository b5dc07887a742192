#!/usr/bin/env python3
"""Draws the pictures in samples/, from a fixed seed, and has the CPU make their reference results.

Usage: tools/make_samples.py [CUIMG]
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

Floats = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT / "samples"
WIDTH, HEIGHT = 288, 192
SEED = 7

# Each lies on the floor: x, distance, radius and colour.
MARBLES = [
    (-0.15, 5.2, 1.0, (0.85, 0.08, 0.06)),
    (1.45, 4.3, 0.6, (0.03, 0.25, 0.85)),
    (-1.4, 3.9, 0.45, (1.0, 0.62, 0.03)),
    (0.35, 3.3, 0.27, (0.05, 0.6, 0.25)),
]
SUN = np.array([-2.0, 3.0, -2.0]) / np.sqrt(17)
PAGE_TEXT = """\
Uneven light and
a little dust hide
no word from a
local threshold."""


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.sum(a * b, axis=-1, keepdims=True))


def unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(dot(vectors, vectors))


def mix(a: Floats, b: Floats, share_of_b: Floats) -> Floats:
    return a + (b - a) * share_of_b


def grid(width: int, height: int) -> tuple[Floats, Floats]:
    """Pixel centres, from -1 to 1 along the width, and upwards at the same scale."""
    y, x = np.indices((height, width), dtype=np.float64)
    return (2 * x + 1 - width) / width, (height - 1 - 2 * y) / width


def distance_to_ball(origin: Floats, ray: Floats, centre: Floats, radius: float) -> Floats:
    along = dot(centre - origin, ray)
    depth_squared = radius**2 - dot(centre - origin, centre - origin) + along**2
    distance = along - np.sqrt(np.abs(depth_squared))
    return np.where((depth_squared > 0) & (distance > 1e-6), distance, np.inf)


def trace(origin: Floats, ray: Floats, bounces: int) -> Floats:
    """The light that comes along each ray, from marbles on a chequered floor."""
    horizon, zenith = np.array([1.0, 0.8, 0.6]), np.array([0.12, 0.35, 0.85])
    sky = mix(horizon, zenith, np.clip(3 * ray[..., 1:2], 0, 1) ** 0.6)
    distance = np.minimum(origin[..., 1:2] / np.maximum(-ray[..., 1:2], 1e-9), 1e3)
    distance = np.where(ray[..., 1:2] < 0, distance, 1e3)
    squares = np.floor(origin + distance * ray)[..., ::2].sum(axis=-1, keepdims=True)
    colour = np.where(squares % 2 == 0, [0.85, 0.82, 0.75], [0.08, 0.11, 0.16])
    normal = np.broadcast_to([0.0, 1.0, 0.0], ray.shape)
    balls = [(np.array([x, radius, z]), radius, paint) for x, z, radius, paint in MARBLES]
    for centre, radius, paint in balls:
        to_ball = distance_to_ball(origin, ray, centre, radius)
        nearer = to_ball < distance
        distance = np.minimum(to_ball, distance)
        colour = np.where(nearer, paint, colour)
        normal = np.where(nearer, unit(origin + distance * ray - centre), normal)

    point = origin + distance * ray
    sunlit = np.all([np.isinf(distance_to_ball(point, SUN, c, r)) for c, r, _ in balls], axis=0)
    mirrored = ray - 2 * dot(ray, normal) * normal
    light = colour * (0.25 + 0.85 * sunlit * np.maximum(dot(normal, SUN), 0))
    light += sunlit * np.maximum(dot(mirrored, SUN), 0) ** 80
    if bounces > 0:
        gloss = 0.1 + 0.5 * (1 + dot(ray, normal)) ** 4
        light = mix(light, trace(point, mirrored, bounces - 1), gloss)
    return mix(sky, light, np.exp(-((distance / 22) ** 2)))


def to_image(values: Floats) -> Image.Image:
    return Image.fromarray(np.rint(255 * values.clip(0, 1)).astype(np.uint8))


def draw_marbles() -> Image.Image:
    rays_per_side = 3
    x, y = grid(WIDTH * rays_per_side, HEIGHT * rays_per_side)
    rays = unit(np.dstack([x, y - 0.22, np.full_like(x, 1.75)]))
    return to_image(trace(np.array([0.0, 1.35, 0.0]), rays, 2) ** (1 / 2.2)).reduce(rays_per_side)


def draw_flower() -> Image.Image:
    """Petals that fade out, on a hidden green that would show in any careless average."""
    x, y = grid(128, 128)
    radius, angle = np.hypot(x, y)[..., None], np.arctan2(y, x)[..., None]
    outwards = radius / (0.55 + 0.42 * np.abs(np.cos(3.5 * angle)) ** 0.7)
    petals = mix(np.array([1.0, 0.8, 0.3]), np.array([0.8, 0.1, 0.5]), outwards)
    colour = mix(np.array([0.35, 0.15, 0.1]), petals, np.clip((radius - 0.16) * 30, 0, 1))
    alpha = np.clip((1 - outwards) * 6, 0, 1)
    return to_image(np.dstack([np.where(alpha > 0, colour, [0, 1, 0]), alpha]))


def draw_page(rng: np.random.Generator) -> Image.Image:
    """A poor scan: tilted, dusty, grainy and dark in one corner."""
    sheet = Image.new("L", (WIDTH * 2, HEIGHT * 2), 255)
    font = ImageFont.load_default(62)
    ImageDraw.Draw(sheet).text((40, 34), PAGE_TEXT, 80, font, spacing=16, stroke_width=1)
    tilted = sheet.rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255).reduce(2)
    x, y = grid(WIDTH, HEIGHT)
    lamp = 0.25 + 0.65 * np.exp(-((x + 0.7) ** 2 + (y - 0.5) ** 2) / 1.6)
    dust = np.where(rng.random(x.shape) < 0.004, 0.3, 1)
    return to_image(np.asarray(tilted) / 255 * lamp * dust + rng.normal(0, 0.008, x.shape))


def draw_stars(rng: np.random.Generator) -> Image.Image:
    """A dim 16-bit frame of a spiral galaxy."""
    x, y = grid(WIDTH // 2, HEIGHT // 2)
    across = 1.6 * y - 0.5 * x
    radius, angle = np.hypot(x, across), np.arctan2(across, x)
    arms = np.cos(angle - 2.6 * np.log(radius)) ** 4
    photons = 100 + 2000 * np.exp(-9 * radius) + 1400 * arms * np.exp(-3.5 * radius)
    for star_x, star_y, brightness in rng.uniform(-1, 1, (70, 3)):
        photons += 1500 * brightness**4 * np.exp(-((x - star_x) ** 2 + (y - star_y) ** 2) * 5000)
    return Image.fromarray((8 * rng.poisson(photons)).astype(np.uint16))


def draw_dark(rng: np.random.Generator) -> Image.Image:
    """What the camera of the stars sees with its cap on: a glow in one corner, and hot pixels."""
    x, y = grid(WIDTH // 2, HEIGHT // 2)
    glow = 600 + 900 * np.exp(-((x - 1) ** 2 + (y - 0.7) ** 2) * 3)
    return Image.fromarray(np.where(rng.random(x.shape) < 0.002, 9000, glow).astype(np.uint16))


def draw_flat() -> Image.Image:
    """What it sees of an even light: dim corners, and the shadow of a speck."""
    x, y = grid(WIDTH // 2, HEIGHT // 2)
    speck = 0.3 * np.exp(-((x + 0.5) ** 2 + (y - 0.3) ** 2) * 150)
    return to_image((0.9 - speck) / (1 + 0.35 * (x**2 + y**2)) ** 2)


def make_references(cuimg: Path) -> None:
    for name, (steps, source) in json.loads((SAMPLES / "references.json").read_text()).items():
        options = ["--device", "cpu", "--compression", "9", "--overwrite"]
        (SAMPLES / "reference").mkdir(exist_ok=True)
        command = [str(cuimg), steps, source, f"reference/{name}", *options]
        subprocess.run(command, cwd=SAMPLES, check=True)


def make_before_and_after() -> None:
    panels = {
        "marbles.png": "marbles.png",
        "gray,smooth": "reference/smooth.png",
        "page.pgm": "page.pgm",
        "median=3,threshold=sauvola": "reference/threshold.png",
    }
    margin, caption = 12, 26
    size = (len(panels) * (WIDTH + margin) + margin, margin + HEIGHT + caption + margin // 2)
    strip = Image.new("RGB", size, "#20242c")
    for index, (label, name) in enumerate(panels.items()):
        left = margin + index * (WIDTH + margin)
        strip.paste(Image.open(SAMPLES / name), (left, margin))
        middle = (left + WIDTH // 2, size[1] - caption * 2 // 3)
        ImageDraw.Draw(strip).text(middle, label, "white", ImageFont.load_default(17), "mm")
    (ROOT / "docs/images").mkdir(exist_ok=True)
    strip.save(ROOT / "docs/images/before-after.png", optimize=True)


def main() -> None:
    rng = np.random.default_rng(SEED)
    pictures = {
        "marbles.png": draw_marbles(),
        "flower.png": draw_flower(),
        "page.pgm": draw_page(rng),
        "stars.png": draw_stars(rng),
        "dark.png": draw_dark(rng),
        "flat.png": draw_flat(),
    }
    for name, picture in pictures.items():
        picture.save(SAMPLES / name, optimize=True)
    linear = PngImagePlugin.PngInfo()
    linear.add(b"gAMA", (100_000).to_bytes(4, "big"))
    light = (np.asarray(pictures["marbles.png"].reduce(2)) / 255) ** 2.2
    to_image(light).save(SAMPLES / "linear.png", optimize=True, pnginfo=linear)
    make_references(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "build/cuimg")
    make_before_and_after()


if __name__ == "__main__":
    main()
