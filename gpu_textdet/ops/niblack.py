"""Three-valued Niblack binarisation (Tonouchi et al., equation 1)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.borders import repeat_edges
from gpu_textdet.ops.integral import integral_image
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel

LARGEST_RADIUS = 90  # a window's sum of squares must fit 31 bits


def niblack(grey: Tensor, ks: Sequence[float] = (0.25,), radius: int = 14, min_contrast: int = 4) -> Tensor:
    """Mark (B, H, W) bytes as -1 below μ - kσ, +1 above μ + kσ, and 0 between. Gives (B, len(ks), H, W).

    μ and σ are taken over a square of side 2·radius + 1, with edge pixels repeated. Unlike the paper, a
    pixel must also differ from μ by `min_contrast` grey levels, or flat areas would dissolve into noise.

    >>> row = torch.tensor([[[90, 90, 90, 0, 90, 90, 90]]], dtype=torch.uint8)
    >>> niblack(row, radius=1).flatten().tolist()
    [0, 0, 1, -1, 1, 0, 0]
    """
    check_tensor(grey, torch.uint8, "B, H, W")
    if not 0 < radius <= LARGEST_RADIUS or min(ks) < 0:
        raise ValueError(f"expected a radius from 1 to {LARGEST_RADIUS} and no negative k")
    count = (2 * radius + 1) ** 2
    squared_ks = np.square(ks, dtype=np.float32)
    if use_kernel(grey):
        marks = _niblack_kernel(grey.contiguous().numpy(), squared_ks, radius, min_contrast * count)
        return torch.from_numpy(marks)
    padded = repeat_edges(grey, radius).int()
    total, squares = box_sums(padded, radius), box_sums(padded * padded, radius)
    # Both sides are scaled by the count and squared. Single float steps round alike on every device.
    offset = (grey.int() * count - total).float()
    variance = squares.float() * count - total.float().square()
    side = (offset.sign() * (offset.abs() >= min_contrast * count)).to(torch.int8)
    return torch.stack([side * (offset * offset > variance * k) for k in squared_ks.tolist()], 1)


def box_sums(planes: Tensor, radius: int) -> Tensor:
    """Sums of int32 planes over each whole square window. Running sums may wrap; differences are exact."""
    side, sums = 2 * radius + 1, integral_image(planes)
    down = sums[..., side:, :] - sums[..., :-side, :]
    return down[..., side:] - down[..., :-side]


@kernel
def _niblack_kernel(grey: np.ndarray, squared_ks: np.ndarray, radius: int, least_offset: int) -> np.ndarray:
    batch, height, width = grey.shape
    side = 2 * radius + 1
    count, least = np.float32(side * side), np.float32(least_offset)
    marks = np.empty((batch, len(squared_ks), height, width), np.int8)
    # A column's sum rides in the low half of one integer and its sum of squares in the high half.
    columns, running = np.empty(width + 2 * radius, np.int64), np.zeros(width + side, np.int64)
    inner, ahead = columns[radius : radius + width], running[side:]
    offsets, variances = np.empty(width, np.float32), np.empty(width, np.float32)
    for image in range(batch):
        inner[:] = 0
        for y in range(-radius - 1, radius):
            row = grey[image, min(max(y, 0), height - 1)]
            for x in range(width):
                inner[x] += np.int64(row[x]) + (np.int64(row[x]) * np.int64(row[x]) << 32)
        for y in range(height):
            enters, leaves = grey[image, min(y + radius, height - 1)], grey[image, max(y - radius - 1, 0)]
            for x in range(width):
                new, old = np.int64(enters[x]), np.int64(leaves[x])
                inner[x] += new - old + (np.int64(np.int32(new * new - old * old)) << 32)
            columns[:radius], columns[radius + width :] = inner[0], inner[-1]
            total = 0
            for x in range(len(columns)):
                total += columns[x]
                running[x + 1] = total
            row = grey[image, y]
            for x in range(width):
                window = ahead[x] - running[x]
                sums, squares = np.float32(np.int32(window)), np.float32(np.int32(window >> 32))
                offsets[x] = np.float32(row[x]) * count - sums
                variances[x] = squares * count - sums * sums
            for index in range(len(squared_ks)):
                out, k = marks[image, index, y], squared_ks[index]
                for x in range(width):
                    offset = offsets[x]
                    stands_out = (offset * offset > variances[x] * k) & (abs(offset) >= least)
                    out[x] = np.int8(stands_out & (offset > 0)) - np.int8(stands_out & (offset < 0))
    return marks
