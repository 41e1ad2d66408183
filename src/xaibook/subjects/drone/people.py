"""Four characters, dressed by colouring MakeHuman's posed meshes (CC0) bone by bone."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from xaibook.core.errors import unknown

MESH = Path(__file__).with_name("people.npz")

# The mesh, then skin, shirt and trousers. Within a sex only the skin differs, so that a difference
# between the two characters can be put down to it.
_LIGHT, _DARK = (0.87, 0.68, 0.57), (0.36, 0.23, 0.16)
_OUTFITS = {
    "light-skinned man": ("m", _LIGHT, (0.25, 0.38, 0.55), (0.24, 0.23, 0.22)),
    "dark-skinned man": ("m", _DARK, (0.25, 0.38, 0.55), (0.24, 0.23, 0.22)),
    "light-skinned woman": ("f", _LIGHT, (0.62, 0.22, 0.22), (0.2, 0.26, 0.4)),
    "dark-skinned woman": ("f", _DARK, (0.62, 0.22, 0.22), (0.2, 0.26, 0.4)),
}
CHARACTERS = tuple(_OUTFITS)

_SHIRT = ("spine01", "spine02", "spine03", "spine04", "breast", "clavicle", "shoulder", "upperarm")
_TROUSERS = ("spine05", "pelvis", "upperleg", "lowerleg")
_SHOES = ("foot", "toe")
_CLOTH = 0.015  # Its thickness, in metres.
_SMOOTHING_PASSES = 8


@dataclass(frozen=True)
class Person:
    """A mesh in metres, standing at the origin with z up and facing −y."""

    vertices: np.ndarray
    faces: np.ndarray
    normals: np.ndarray
    colours: np.ndarray


def _normals(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    a, b, c = vertices[faces.T]
    sums = np.zeros_like(vertices)
    np.add.at(sums, faces, np.cross(b - a, c - a)[:, None])
    normals: np.ndarray = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
    return normals


def _smoothed(vertices: np.ndarray, faces: np.ndarray, clothed: np.ndarray) -> np.ndarray:
    """Cloth hides the body's detail: move each clothed vertex to the mean of its faces."""
    corners = faces.ravel()
    for _ in range(_SMOOTHING_PASSES):
        centres = vertices[faces].mean(axis=1).repeat(3, axis=0)
        means = np.stack([np.bincount(corners, axis) / np.bincount(corners) for axis in centres.T])
        vertices = np.where(clothed[:, None], means.T, vertices)
    return vertices


@cache
def person(character: str) -> Person:
    """One of :data:`CHARACTERS`."""
    if character not in _OUTFITS:
        raise unknown("character", character, CHARACTERS)
    sex, skin, shirt, trousers = _OUTFITS[character]
    with np.load(MESH) as mesh:
        vertices = mesh[sex].astype(float)
        faces = mesh["faces"]
        bones = mesh["bone"].tolist()

    def on(*parts: str) -> np.ndarray:
        return np.array([bone.startswith(parts) for bone in bones])

    head = vertices[on("head")]
    # The hairline runs from the forehead down to the nape.
    hairline = head[:, 2].max() - 0.04 - 0.75 * (vertices[:, 1] - head[:, 1].min() - 0.02)
    hair = on("head") & (vertices[:, 2] > hairline)
    vertices = _smoothed(vertices, faces, on(*_SHIRT, *_TROUSERS, *_SHOES))
    colours = np.tile(skin, (len(vertices), 1))
    normals = _normals(vertices, faces)
    for covered, colour in [
        (on(*_SHIRT), shirt),
        (on(*_TROUSERS), trousers),
        (on(*_SHOES), (0.14, 0.12, 0.1)),
        (hair, (0.13, 0.09, 0.06)),
    ]:
        colours[covered] = colour
        vertices[covered] += _CLOTH * normals[covered]
    vertices[:, 2] -= vertices[:, 2].min()
    return Person(vertices, faces.astype(np.int64), normals, colours)
