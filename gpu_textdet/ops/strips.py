"""Cutting straightened strips of equal height out of pictures, in fixed point."""

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.kernels import check_tensor, kernel, to_device, use_kernel

ONE = 1 << 16
"""One pixel, in the fixed point of a strip table."""


def sample_strips(pixels: Tensor, table: np.ndarray, height: int, width: int) -> Tensor:
    """Sample tilted strips of (B, C, H, W) bytes bilinearly, and lay them side by side: (C, height, width).

    Each int64 row of `table` is one strip, in order of its first column:

    - its photo, its first column in the output, and its number of columns;
    - the x and y of its top left sample, in `ONE`ths of a pixel, with pixel centres on whole numbers;
    - the step (dx, dy) from one column to the next; a row down is (-dy, dx);
    - the left, top, right and bottom pixel, inclusive, to which its samples are clamped.

    Columns of no strip are zero. Unlike `grid_sample`, the bytes do not depend on the canvas or the device.
    """
    check_tensor(pixels, torch.uint8, "B, C, H, W")
    if use_kernel(pixels) and len(table):
        return torch.from_numpy(_sample_kernel(pixels.contiguous().numpy(), table, height, width))
    if not len(table):
        return pixels.new_zeros((pixels.shape[1], height, width))
    strips = to_device(table, pixels.device)
    column = torch.arange(width, device=pixels.device)
    owner = (torch.searchsorted(strips[:, 1].contiguous(), column, right=True) - 1).clamp(min=0)
    image, first, count, x0, y0, dx, dy, left, top, right, bottom = strips[owner].unbind(1)
    column, row = column - first, torch.arange(height, device=pixels.device)[:, None]
    x = (x0 + column * dx - row * dy).clamp(left * ONE, right * ONE)
    y = (y0 + column * dy + row * dx).clamp(top * ONE, bottom * ONE)
    share_x, share_y, x, y = (x >> 8 & 255).int(), (y >> 8 & 255).int(), x >> 16, y >> 16
    planes = pixels.transpose(0, 1)
    upper, lower = (
        planes[:, image, line, x] * (256 - share_x) + planes[:, image, line, (x + 1).minimum(right)] * share_x
        for line in (y, (y + 1).minimum(bottom))
    )
    blend = (upper * (256 - share_y) + lower * share_y + ONE // 2) >> 16
    return blend.byte() * ((column >= 0) & (column < count))


@kernel
def _sample_kernel(pixels: np.ndarray, table: np.ndarray, height: int, width: int) -> np.ndarray:
    out = np.zeros((pixels.shape[1], height, width), np.uint8)
    at = np.uint64  # an unsigned index spares Numba's test for a negative one
    for strip in range(len(table)):
        image, first, count, x0, y0, dx, dy, left, top, right, bottom = table[strip]
        planes = pixels[image]
        for row in range(height):
            for column in range(count):
                x = min(max(x0 + column * dx - row * dy, left * ONE), right * ONE)
                y = min(max(y0 + column * dy + row * dx, top * ONE), bottom * ONE)
                share_x, share_y = x >> 8 & 255, y >> 8 & 255
                xa, xb = at(x >> 16), at(min((x >> 16) + 1, right))
                ya, yb = at(y >> 16), at(min((y >> 16) + 1, bottom))
                for c in range(len(planes)):
                    upper = planes[c, ya, xa] * (256 - share_x) + planes[c, ya, xb] * share_x
                    lower = planes[c, yb, xa] * (256 - share_x) + planes[c, yb, xb] * share_x
                    blend = (upper * (256 - share_y) + lower * share_y + ONE // 2) >> 16
                    out[c, row, at(first + column)] = blend
    return out
