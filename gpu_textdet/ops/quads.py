"""Areas and overlaps of convex quadrilaterals, on the host."""

import numpy as np

from gpu_textdet.ops.kernels import kernel


def quad_areas(quads: np.ndarray) -> np.ndarray:
    """The area of each (4, 2) quad, whichever way round it runs."""
    x, y = quads[..., 0], quads[..., 1]
    return np.abs((x * np.roll(y, -1, -1) - y * np.roll(x, -1, -1)).sum(-1)) / 2


def quad_intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that `a[i]` shares with `b[i]`, for two (N, 4, 2) arrays of convex quads.

    >>> square = np.array([[[0, 0], [2, 0], [2, 2], [0, 2]]])
    >>> quad_intersections(square, square + 1)
    array([1.])
    """
    return _intersections(np.ascontiguousarray(a, np.float64), np.ascontiguousarray(b, np.float64))


@kernel
def _signed_area(points: np.ndarray, count: int) -> float:
    total = 0.0
    for i in range(count):
        j = i + 1 if i + 1 < count else 0
        total += points[i, 0] * points[j, 1] - points[j, 0] * points[i, 1]
    return total / 2


@kernel
def _intersections(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Sutherland-Hodgman: cut `a` by each side of `b` in turn."""
    areas = np.zeros(len(a))
    polygon, clipped = np.empty((64, 2)), np.empty((64, 2))
    for row in range(len(a)):
        turn = np.sign(_signed_area(b[row], 4))
        count = 4 if turn else 0
        for i in range(4):
            polygon[i, 0], polygon[i, 1] = a[row, i, 0], a[row, i, 1]
        for side in range(4):
            x, y = b[row, side, 0], b[row, side, 1]
            dx, dy = turn * (b[row, (side + 1) % 4, 0] - x), turn * (b[row, (side + 1) % 4, 1] - y)
            kept = 0
            for i in range(count):
                j = i + 1 if i + 1 < count else 0
                here = dx * (polygon[i, 1] - y) - dy * (polygon[i, 0] - x)
                there = dx * (polygon[j, 1] - y) - dy * (polygon[j, 0] - x)
                if here >= 0:
                    clipped[kept, 0], clipped[kept, 1] = polygon[i, 0], polygon[i, 1]
                    kept += 1
                if here * there < 0:
                    share = here / (here - there)
                    for axis in range(2):
                        clipped[kept, axis] = polygon[i, axis] + share * (polygon[j, axis] - polygon[i, axis])
                    kept += 1
            polygon, clipped, count = clipped, polygon, kept
        areas[row] = abs(_signed_area(polygon, count))
    return areas
