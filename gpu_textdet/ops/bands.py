"""Overlapping bands of grey levels (Saabni and Zwilling, section 3)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.borders import repeat_edges
from gpu_textdet.ops.kernels import check_tensor, to_device

FIRST_BAND = 2
"""The mark of band 0. Marks of -1 and 1 are kept for planes that know dark from light."""


def blur_and_close(grey: Tensor) -> Tensor:
    """A 3×3 mean of (B, H, W) bytes, then a 3×3 grey closing: both even out the tone within a character."""
    check_tensor(grey, torch.uint8, "B, H, W")
    total = _over_squares(repeat_edges(grey, 3).short(), torch.add)
    mean = total.float().add_(4.5).mul_(1 / 9).byte()
    return _over_squares(_over_squares(mean, torch.maximum), torch.minimum)


def grey_bands(grey: Tensor, step: int, alpha: float = 0.75) -> Tensor:
    """Mark the pixels of band i, with step·(i - α) < grey < step·(i + α), as i + `FIRST_BAND`: (B, 2, H, W) int8.

    As α < 1, the even bands are disjoint and share one plane, and the odd ones share the other.

    >>> grey_bands(torch.tensor([[[0, 20, 50, 80]]], dtype=torch.uint8), 40).squeeze().tolist()
    [[2, 2, 0, 4], [0, 3, 3, 0]]
    """
    check_tensor(grey, torch.uint8, "B, H, W")
    if step < 3 or not 0 < alpha < 1:
        raise ValueError("expected a step of at least 3 grey levels, and an alpha between 0 and 1")
    levels, parity = np.arange(256) / step, np.arange(2)[:, None]
    band = np.rint((levels - parity) / 2) * 2 + parity
    tables = to_device(((band + FIRST_BAND) * (np.abs(levels - band) < alpha)).astype(np.int8), grey.device)
    index = grey.int().flatten()
    return torch.stack([table.index_select(0, index).view(grey.shape) for table in tables], 1)


def _over_squares(planes: Tensor, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    rows = combine(combine(planes[:, :-2], planes[:, 1:-1]), planes[:, 2:])
    return combine(combine(rows[..., :-2], rows[..., 1:-1]), rows[..., 2:])
