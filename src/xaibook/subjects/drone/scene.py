"""One frame from the drone's camera, with the person's exact box."""

from dataclasses import dataclass

import numpy as np

from xaibook.core.parameters import require_within
from xaibook.subjects.drone.people import Person, person
from xaibook.subjects.drone.raster import rasterise
from xaibook.subjects.drone.sand import sand

SIZE = 256
FIELD_OF_VIEW = 12

_FINE = 2 * SIZE  # Each pixel is the mean of four samples.
_FOCAL = _FINE / 2 / np.tan(np.radians(FIELD_OF_VIEW / 2))
_AIM = np.array([0, 0, 0.88])  # Half-way up the person.
_SHADOW_TEXELS = 384
_SHADOW_METRES = 2.2
_SHADOW_BIAS = 0.012  # Metres by which a surface is lifted, lest it shade itself.
_SKY, _SUN = np.array([0.42, 0.44, 0.5]), np.array([0.78, 0.74, 0.66])


@dataclass(frozen=True)
class Shot:
    """Where the camera and the sun are. Angles are in degrees, and the distance in metres.

    An elevation of 90 is overhead. An azimuth of 0 is in front of the person, and 90 is on their
    left. ``patch`` chooses the piece of desert that they stand on.
    """

    character: str = "light-skinned man"
    distance: float = 25
    camera_elevation: float = 20
    camera_azimuth: float = 0
    sun_elevation: float = 45
    sun_azimuth: float = 60
    patch: int = 0

    def __post_init__(self) -> None:
        require_within(5, 1000, distance=self.distance)
        require_within(10, 90, camera_elevation=self.camera_elevation)
        require_within(5, 90, sun_elevation=self.sun_elevation)


def _frame(azimuth: float, elevation: float) -> np.ndarray:
    """Right, down and forward, as rows, for someone who looks at the person from there."""
    turn, rise = np.radians([azimuth, elevation])
    forward = -np.array([np.sin(turn) * np.cos(rise), -np.cos(turn) * np.cos(rise), np.sin(rise)])
    right = np.array([np.cos(turn), np.sin(turn), 0])
    return np.array([right, np.cross(forward, right), forward])


class _Sunlight:
    """A shadow map: the person's depth as the sun sees it."""

    def __init__(self, body: Person, shot: Shot) -> None:
        self.frame = _frame(shot.sun_azimuth, shot.sun_elevation)
        points = self._project(body.vertices.T).T.copy()
        _, self.depth, _ = rasterise(points, body.faces, _SHADOW_TEXELS)

    def _project(self, points: np.ndarray) -> np.ndarray:
        """Rows of column, row and depth in the map, where depth is in texels too."""
        scaled = self.frame * _SHADOW_TEXELS / _SHADOW_METRES
        projected: np.ndarray = scaled @ points + (_SHADOW_TEXELS / 2 - scaled @ _AIM)[:, None]
        return projected

    def reaching(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """How strongly the sun shines, from 0 to 1, on each column of ``points``."""
        seen = self._project(points + _SHADOW_BIAS * normals)
        columns, rows = seen[:2].clip(0, _SHADOW_TEXELS - 1).astype(np.int32)
        lit = seen[2] <= self.depth.take(rows * _SHADOW_TEXELS + columns)
        strength: np.ndarray = lit * (-self.frame[2] @ normals).clip(0)
        return strength


def _on_film(shot: Shot) -> np.ndarray:
    """The person's vertices, as column and row among the samples, and depth."""
    view = _frame(shot.camera_azimuth, shot.camera_elevation)
    camera = _AIM - shot.distance * view[2]
    points: np.ndarray = (person(shot.character).vertices - camera) @ view.T
    points[:, :2] = points[:, :2] / points[:, 2:] * _FOCAL + _FINE / 2
    return points


def true_box(shot: Shot) -> np.ndarray:
    """The person's box in pixels: left, top, right and bottom."""
    corners = _on_film(shot)[:, :2] / 2
    box: np.ndarray = np.concatenate([corners.min(axis=0), corners.max(axis=0)]).clip(0, SIZE)
    return box


def render(shot: Shot) -> tuple[np.ndarray, np.ndarray]:
    """A 256 × 256 RGB frame, and the person's :func:`true_box`."""
    body = person(shot.character)
    view = _frame(shot.camera_azimuth, shot.camera_elevation)
    camera = _AIM - shot.distance * view[2]
    sun = _Sunlight(body, shot)

    # Where each sample's ray meets the ground. From here on, x, y and z (or R, G and B) are rows.
    across = (np.arange(_FINE) + 0.5 - _FINE / 2) / _FOCAL
    right, down, forward = view[..., None, None]
    rays = right * across + (down * across[:, None] + forward)
    ground = camera[:, None, None] - rays * (camera[2] / rays[2])
    colours = sand(ground[:2, ::2, ::2], 2 * shot.distance / _FOCAL, shot.patch)
    colours = colours.repeat(2, axis=2).repeat(2, axis=1).reshape(3, -1)
    direct = sun.reaching(ground.reshape(3, -1), np.array([[0.0], [0.0], [1.0]]))

    faces, _, weights = rasterise(_on_film(shot), body.faces, _FINE)
    covered = np.flatnonzero(faces >= 0)
    corners = body.faces[faces.take(covered)]
    shares = weights.reshape(-1, 3)[covered]

    def interpolated(at_vertices: np.ndarray) -> np.ndarray:
        at_samples: np.ndarray = np.einsum("pc,pcv->vp", shares, at_vertices[corners])
        return at_samples

    colours[:, covered] = interpolated(body.colours)
    direct[covered] = sun.reaching(interpolated(body.vertices), interpolated(body.normals))

    fine = (colours * (_SKY[:, None] + _SUN[:, None] * direct)).reshape(3, _FINE, _FINE)
    rows = fine[:, ::2] + fine[:, 1::2]
    pixels = (rows[..., ::2] + rows[..., 1::2]).clip(0, 4) * (255 / 4)
    return np.dstack(tuple(pixels.round().astype(np.uint8))), true_box(shot)
