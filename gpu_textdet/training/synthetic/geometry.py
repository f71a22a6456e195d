"""Homographies, and boxes carried through them."""

import math

import numpy as np
from PIL import Image

from gpu_textdet.training.synthetic.dice import Dice


def corners(boxes: np.ndarray | tuple[float, ...]) -> np.ndarray:
    """(..., 4) boxes as (..., 4, 2) quads."""
    return np.asarray(boxes, float)[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]


def project(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    lifted = points @ homography[:, :2].T + homography[:, 2]
    return lifted[..., :2] / lifted[..., 2:]


def scale_and_shift(scale: float, x: float = 0, y: float = 0) -> np.ndarray:
    return np.array([[scale, 0, x], [0, scale, y], [0, 0, 1]])


def random_view(dice: Dice, size: tuple[int, int]) -> np.ndarray:
    """A stretch, slant, perspective and tilt of a flat sign about its centre."""
    tilt = math.radians(dice.uniform(-45, 45) if dice.chance(0.22) else dice.triangular(-4, 4))
    stretch = dice.log_uniform(0.65, 1.35) if dice.chance(0.35) else 1
    slant = dice.uniform(-0.28, 0.12) if dice.chance(0.12) else 0
    depth = 0.45 if dice.chance(0.3) else 0.08
    lean_x, lean_y = (dice.uniform(-depth, depth) / max(size) for _ in range(2))
    cos, sin = math.cos(tilt), math.sin(tilt)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    lean = np.array([[stretch, slant, 0], [0, 1, 0], [lean_x, lean_y, 1]])
    return turn @ lean @ scale_and_shift(1, -size[0] / 2, -size[1] / 2)


def warp(mask: Image.Image, homography: np.ndarray, size: tuple[int, int]) -> Image.Image:
    """The mask moved as `project` moves points."""
    if mask.getbbox() is None:
        return Image.new("L", size)
    inverse = np.linalg.inv(homography)
    coefficients = (inverse / inverse[2, 2]).ravel()[:8].tolist()
    return mask.transform(size, Image.Transform.PERSPECTIVE, coefficients, Image.Resampling.BILINEAR)
