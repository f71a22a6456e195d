"""Reaching past the edge of a plane."""

import torch
import torch.nn.functional as F
from torch import Tensor


def repeat_edges(planes: Tensor, margin: int) -> Tensor:
    """Pad the last two axes with their edge pixels, in any dtype and on any device."""
    for axis in (-2, -1):
        size = planes.shape[axis]
        index = torch.arange(-margin, size + margin, device=planes.device).clamp(0, size - 1)
        planes = planes.index_select(axis, index)
    return planes


def neighbour(planes: Tensor, dx: int, dy: int) -> Tensor:
    """The pixel at (x + dx, y + dy) for each (x, y), or zero beyond the edge."""
    height, width = planes.shape[-2:]
    padded = F.pad(planes, (max(-dx, 0), max(dx, 0), max(-dy, 0), max(dy, 0)))
    return padded[..., max(dy, 0) : max(dy, 0) + height, max(dx, 0) : max(dx, 0) + width]
