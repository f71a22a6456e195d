"""Histograms of `contour_points`: shape contexts (Belongie et al., 2002) and the second paper's summaries."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.contours import SIDE
from gpu_textdet.ops.kernels import check_tensor, to_device

BINS = 8
"""Along each axis of `edge_histograms`."""
_ANGLE_BINS = 18


def shape_contexts(points: Tensor, radii: int = 4, angles: int = 12) -> Tensor:
    """For each of (K, P, 3) points, where the others lie, in log-polar bins: (K, P, radii · angles) int32 counts.

    >>> pair = torch.tensor([[[0, 0, 0], [30, 0, 0]]], dtype=torch.uint8)
    >>> shape_contexts(pair, radii=1, angles=2).tolist()
    [[[1, 0], [0, 1]]]
    """
    check_tensor(points, torch.uint8, "K, P, 3")
    place = points[..., 1].int().clamp(max=SIDE - 1) * 2 * SIDE + points[..., 0].clamp(max=SIDE - 1)
    steps = place[:, None] - place[:, :, None] + (2 * SIDE + 1) * SIDE
    bins = to_device(_log_polar(radii, angles), points.device).index_select(0, steps.flatten()).view(steps.shape)
    counts = place.new_zeros((*place.shape, radii * angles + 1))
    return counts.scatter_add_(2, bins, place.new_ones(()).expand(bins.shape))[..., :-1]


def contour_histograms(points: Tensor) -> Tensor:
    """(K, 36) features for telling text from the rest: 18 bins of pooled shape contexts and 18 of contour angles.

    Each half sums to 1.
    """
    # Pooled over all points, a context is the same half a turn on, so only one half of the angles is kept.
    pooled = shape_contexts(points[:, ::2], 3, 12).sum(1).unflatten(1, (3, 12))[..., :6].flatten(1)
    angle = (points[..., 2].long() * _ANGLE_BINS + 128) // 256 % _ANGLE_BINS
    angles = torch.zeros_like(pooled).scatter_add_(1, angle, torch.ones_like(angle))
    return torch.cat([half / half.sum(1, keepdim=True).clamp(min=1) for half in (pooled, angles)], 1)


def edge_histograms(points: Tensor) -> Tensor:
    """(K, 8, 8, 8) histograms over y, x and direction, with soft bins. They sum to 1, and are exact in float32."""
    check_tensor(points, torch.uint8, "K, P, 3")
    places, turns = (to_device(table, points.device) for table in _soft_bins())
    x, y, direction = points.long().unbind(2)
    cells = (places[y][..., None] * places[x][..., None, :]).flatten(2)
    return (cells.mT @ turns[direction]).view(-1, BINS, BINS, BINS) / points.shape[1]


@cache
def _log_polar(radii: int, angles: int) -> np.ndarray:
    """The bin of each step (dy, dx) from -SIDE. The outermost ring starts at 0.6 sides; no step gets the last bin."""
    dy, dx = np.mgrid[-SIDE:SIDE, -SIDE:SIDE]
    ring = np.digitize(np.hypot(dx, dy), 0.6 * SIDE * 0.55 ** np.arange(radii - 1)[::-1])
    sector = np.floor(np.arctan2(dy, dx) / (2 * np.pi) * angles + 0.5 + 1e-9).astype(np.int64) % angles
    return np.where((dx == 0) & (dy == 0), radii * angles, ring * angles + sector).ravel()


@cache
def _soft_bins() -> tuple[np.ndarray, np.ndarray]:
    values, centres = np.arange(256)[:, None], np.arange(BINS)
    places = np.abs(np.clip((values + 0.5) * BINS / SIDE - 0.5, 0, BINS - 1) - centres)
    turns = np.abs((values * BINS / 256 - centres + BINS / 2) % BINS - BINS / 2)
    return np.maximum(1 - places, 0).astype(np.float32), np.maximum(1 - turns, 0).astype(np.float32)
