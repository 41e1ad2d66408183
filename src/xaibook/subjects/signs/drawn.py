"""Drawn signs and lights: a stand-in for the photographs, so the book builds with no data.

Like GTSRB it comes in tracks. Each track is one sign, with its own paint, place and
background, seen several times from other distances and angles and in other light.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from xaibook.subjects.signs.classes import GO_LIGHT, STOP_LIGHT
from xaibook.subjects.signs.packs import SIZE, Signs, track_id

_CANVAS = 96
_MIDDLE = (48, 48)
_RED = (200, 30, 35)
_BLUE = (25, 75, 175)
_YELLOW = (245, 190, 30)
_WHITE = (240, 240, 235)
_BLACK = (20, 20, 20)
_GREEN = (40, 235, 160)
_FRAMES = 5

Pen = ImageDraw.ImageDraw
Colour = tuple[int, int, int]


def _write(pen: Pen, text: str, size: int, colour: Colour = _BLACK, y: int = 48) -> None:
    pen.text((48, y), text, colour, ImageFont.load_default(size), anchor="mm", stroke_width=1)


def _ring(pen: Pen, text: str = "") -> None:
    pen.circle(_MIDDLE, 38, _WHITE, _RED, 9)
    _write(pen, text, 36 if len(text) < 3 else 27)


def _triangle(pen: Pen, pointing_down: bool = False) -> None:
    centre = (48, 38) if pointing_down else (48, 58)
    turn = 180 if pointing_down else 0
    pen.regular_polygon((centre, 48), 3, turn, _RED)
    pen.regular_polygon((centre, 31), 3, turn, _WHITE)


def _danger(pen: Pen) -> None:
    _triangle(pen)
    _write(pen, "!", 34, y=56)


def _lights_ahead(pen: Pen) -> None:
    _triangle(pen)
    for y, colour in ((45, _RED), (56, _YELLOW), (67, (20, 130, 70))):
        pen.circle((48, y), 5, colour)


def _priority(pen: Pen) -> None:
    pen.regular_polygon((_MIDDLE, 43), 4, 45, _WHITE)
    pen.regular_polygon((_MIDDLE, 27), 4, 45, _YELLOW)


def _stop(pen: Pen) -> None:
    pen.regular_polygon((_MIDDLE, 41), 8, 0, _RED, _WHITE, 2)
    _write(pen, "STOP", 25, _WHITE)


def _no_entry(pen: Pen) -> None:
    pen.circle(_MIDDLE, 38, _RED)
    pen.rectangle((18, 41, 78, 55), _WHITE)


def _arrow(pen: Pen, degrees: int) -> None:
    pen.circle(_MIDDLE, 38, _BLUE)
    outline = np.array([28, 8 + 17j, 8 + 6j, -27 + 6j, -27 - 6j, 8 - 6j, 8 - 17j])
    points = outline * np.exp(-1j * np.radians(degrees)) + complex(*_MIDDLE)
    pen.polygon([(point.real, point.imag) for point in points], _WHITE)


def _light(pen: Pen, lit: int) -> None:
    pen.rounded_rectangle((20, 4, 76, 92), 10, (35, 35, 35))
    for lamp, colour in enumerate(((255, 60, 50), _YELLOW, _GREEN)):
        y = 21 + 27 * lamp
        pen.ellipse((28, y - 11, 68, y + 11), colour if lamp == lit else (60, 60, 60))


# Each class under its GTSRB number, with the ways it can look.
_FACES: dict[int, list[Callable[[Pen], None]]] = {
    **{
        label: [partial(_ring, text=str(speed))]
        for label, speed in {1: 30, 2: 50, 3: 60, 4: 70, 5: 80, 7: 100, 8: 120}.items()
    },
    12: [_priority],
    13: [partial(_triangle, pointing_down=True)],
    14: [_stop],
    15: [_ring],
    17: [_no_entry],
    18: [_danger],
    26: [_lights_ahead],
    35: [partial(_arrow, degrees=90)],
    38: [partial(_arrow, degrees=-45)],
    39: [partial(_arrow, degrees=225)],
    STOP_LIGHT: [partial(_light, lit=0), partial(_light, lit=1)],
    GO_LIGHT: [partial(_light, lit=2)],
}


def _scene(face: Image.Image, random: np.random.Generator) -> Image.Image:
    """One physical sign: faded paint, a cluttered background and sometimes a sticker."""
    greys = random.normal(random.uniform(50, 190), 35, (5, 5, 1))
    blotches = greys + random.normal(0, 16, (5, 5, 3))
    scene = Image.fromarray(blotches.clip(0, 255).astype(np.uint8))
    scene = scene.resize(face.size, Image.Resampling.BICUBIC)
    pen = ImageDraw.Draw(scene)
    for _ in range(random.integers(1, 5)):
        ends = random.uniform(0, _CANVAS, 4).tolist()
        pen.line(ends, (int(random.integers(20, 200)),) * 3, int(random.integers(2, 9)))
    faded = Image.blend(face, face.convert("LA").convert("RGBA"), random.uniform(0, 0.45))
    scene.paste(faded, mask=face)
    if random.random() < 0.3:
        colour = tuple(random.integers(0, 255, 3).tolist())
        pen.circle(random.uniform(24, 72, 2).tolist(), random.uniform(3, 8), colour)
    return scene


def _photograph(scene: Image.Image, size: int, random: np.random.Generator) -> np.ndarray:
    """One view, taken ``size`` pixels wide: askew, blurred, unevenly lit and noisy."""
    corners = np.array([(0, 0), (0, 1), (1, 1), (1, 0)]) * 86 + 5 + random.uniform(-5, 5, (4, 2))
    view = scene.rotate(random.uniform(-9, 9), Image.Resampling.BILINEAR, fillcolor=(110,) * 3)
    view = view.transform(scene.size, Image.Transform.QUAD, corners.ravel().tolist())
    view = view.resize((size, size), Image.Resampling.BILINEAR)
    view = view.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.7)))
    pixels = np.asarray(view.resize((SIZE, SIZE), Image.Resampling.BILINEAR), dtype=float)
    ramp = np.linspace(-1, 1, SIZE)
    light = 1 + random.uniform(-0.3, 0.3) * ramp[:, None] + random.uniform(-0.3, 0.3) * ramp
    pixels *= light[..., None] * random.uniform(0.2, 1.25) * random.uniform(0.88, 1.12, 3)
    return random.normal(pixels, random.uniform(1, 6)).clip(0, 255).astype(np.uint8)


@cache
def draw_signs(training_tracks: int = 40, test_tracks: int = 16, seed: int = 0) -> Signs:
    """Draw 17 kinds of sign and the 2 lights: five views of each track of each class."""
    random = np.random.default_rng(seed)
    rows = []
    for label, painters in _FACES.items():
        faces = [Image.new("RGBA", (_CANVAS, _CANVAS)) for _ in painters]
        for face, paint in zip(faces, painters, strict=True):
            paint(ImageDraw.Draw(face))
        for track in range(training_tracks + test_tracks):
            scene = _scene(faces[track % len(faces)], random)
            split = "train" if track < training_tracks else "test"
            for frame, size in enumerate(random.integers(15, 56, _FRAMES).tolist()):
                image = _photograph(scene, size, random)
                name = f"{label}_{track}_{frame}"
                rows.append((image, label, split, track_id(label, track), name, (size, size)))
    return Signs(*map(np.array, zip(*rows, strict=True)))
