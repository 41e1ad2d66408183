"""A z-buffer: which triangle each pixel sees."""

import numpy as np

from xaibook.core.jit import njit


@njit(cache=True)
def rasterise(
    points: np.ndarray, faces: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Draw triangles whose corners are rows of ``points``: column, row and depth.

    Returns, for each pixel of a square image, the nearest face (−1 for none), its depth there,
    and the weights of its three corners. A pixel is sampled at its centre.
    """
    seen = np.full((size, size), -1, np.int32)
    depth = np.full((size, size), np.inf, np.float32)
    weights = np.empty((size, size, 3), np.float32)
    for face in range(len(faces)):
        ax, ay, az = points[faces[face, 0]]
        bx, by, bz = points[faces[face, 1]]
        cx, cy, cz = points[faces[face, 2]]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if area == 0:
            continue
        for row in range(max(int(min(ay, by, cy)), 0), min(int(max(ay, by, cy)) + 1, size)):
            for column in range(max(int(min(ax, bx, cx)), 0), min(int(max(ax, bx, cx)) + 1, size)):
                x, y = column + 0.5, row + 0.5
                a = ((bx - x) * (cy - y) - (by - y) * (cx - x)) / area
                b = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) / area
                c = 1 - a - b
                here = a * az + b * bz + c * cz
                if min(a, b, c) >= 0 and here < depth[row, column]:
                    seen[row, column] = face
                    depth[row, column] = here
                    weights[row, column] = a, b, c
    return seen, depth, weights
