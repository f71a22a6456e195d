"""The image pyramid in Y, Cb and Cr, with all levels of a photo packed on one canvas.

Level 0 lies on top and the halved levels side by side beneath it. Each level's edge pixels are repeated
into a margin, so that one filter call serves every level and never mixes two of them, or padding.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.kernels import check_tensor, kernel, to_device, use_kernel

MARGIN = 16
"""Pixels of repeated edge around each level: the largest radius that a filter may have."""
ALIGNMENT = 6
"""Levels lie a multiple of this apart, so that a grid of 2 or 3 pixels meets them alike in any batch."""
SHORTEST_SIDE = 24
"""Halving stops before a side gets shorter than this: the largest text is small enough by then."""
_YCBCR = ((77, 150, 29, 128), (-43, -85, 128, 32895), (128, -107, -21, 32895))  # JPEG's, in 256ths


@dataclass(frozen=True)
class Pyramid:
    pixels: Tensor
    """(B, 3, H, W) bytes: the canvas in Y, Cb and Cr."""
    inside: Tensor
    """(B, H, W) bool: true on the levels, false on margins and padding."""
    origins: np.ndarray
    """(L, 2): the x and y of each level on the canvas, the same for every photo."""
    sizes: np.ndarray
    """(B, L, 2): each level's width and height, or zeros where a photo is too small to have it."""

    @property
    def coarse_top(self) -> int:
        """The first canvas row that belongs to the halved levels."""
        return int(self.origins[1, 1]) - MARGIN if len(self.origins) > 1 else self.pixels.shape[2]

    def level_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.where(y < self.coarse_top, 0, np.searchsorted(self.origins[1:, 0], x, side="right"))


def build_pyramid(images: Tensor, sizes: np.ndarray | None = None) -> Pyramid:
    """Build the pyramid of (B, 3, H, W) RGB bytes. A level is the rounded 2×2 mean of the one before.

    `sizes` (B, 2) gives each photo's width and height where the batch is padded at the right and bottom.

    >>> build_pyramid(torch.zeros(1, 3, 50, 70, dtype=torch.uint8)).sizes.tolist()
    [[[70, 50], [35, 25]]]
    """
    check_tensor(images, torch.uint8, "B, 3, H, W")
    padded = np.array([images.shape[3], images.shape[2]])
    sizes = np.tile(padded, (len(images), 1)) if sizes is None else np.asarray(sizes, np.int64)
    if sizes.shape != (len(images), 2) or (sizes < 1).any() or (sizes > padded).any():
        raise ValueError(f"expected a width and a height for each photo, from 1 to {padded.tolist()}")
    levels = np.arange(max(1, int(padded.min() // SHORTEST_SIDE).bit_length()))[:, None]
    slots = -((padded >> levels) + 2 * MARGIN) // ALIGNMENT * -ALIGNMENT
    origins = np.full_like(slots, MARGIN)
    origins[1:, 1] += slots[0, 1]
    origins[2:, 0] += slots[1:-1, 0].cumsum()
    level_sizes = sizes[:, None] >> levels
    level_sizes[:, 1:] *= level_sizes[:, 1:].min(2, keepdims=True) >= SHORTEST_SIDE
    width, height = (origins - MARGIN + slots).max(0).tolist()
    pixels = images.new_zeros((len(images), 3, height, width))
    inside = images.new_zeros((len(images), height, width), dtype=torch.bool)
    if use_kernel(images):
        interleaved = images.permute(0, 2, 3, 1).contiguous().flatten(2).numpy()
        _paint_kernel(interleaved, origins, level_sizes, pixels.numpy(), inside.numpy())
    else:
        _paint_tensor(images, origins, to_device(level_sizes, images.device), pixels, inside)
    return Pyramid(pixels, inside, origins, level_sizes)


def _paint_tensor(images: Tensor, origins: np.ndarray, sizes: Tensor, pixels: Tensor, inside: Tensor) -> None:
    red, green, blue = images.int().unbind(1)
    level = torch.stack([((r * red + g * green + b * blue + c) >> 8).byte() for r, g, b, c in _YCBCR], 1)
    for index, (left, top) in enumerate((origins - MARGIN).tolist()):
        if index:
            even = level[..., : level.shape[2] // 2 * 2, : level.shape[3] // 2 * 2].short()
            pairs = even[:, :, ::2] + even[:, :, 1::2]
            level = ((pairs[..., ::2] + pairs[..., 1::2] + 2) >> 2).byte()
        x, y = (torch.arange(-MARGIN, level.shape[d] + MARGIN, device=images.device) for d in (3, 2))
        width, height = sizes[:, index, :1], sizes[:, index, 1:]
        column, row = x.minimum(width - 1).clamp(min=0), y.minimum(height - 1).clamp(min=0)
        framed = level.gather(2, row[:, None, :, None].expand(-1, 3, -1, level.shape[3]))
        framed = framed.gather(3, column[:, None, None].expand(-1, 3, len(y), -1))
        in_margin = ((y < height + MARGIN) & (height > 0))[:, :, None] & (x < width + MARGIN)[:, None]
        slot = (..., slice(top, top + len(y)), slice(left, left + len(x)))
        pixels[slot] = framed * in_margin[:, None]
        inside[slot] = ((y >= 0) & (y < height))[:, :, None] & ((x >= 0) & (x < width))[:, None]


@kernel
def _paint_kernel(
    images: np.ndarray, origins: np.ndarray, sizes: np.ndarray, pixels: np.ndarray, inside: np.ndarray
) -> None:
    for image in range(len(images)):
        for level in range(len(origins)):
            left, top = origins[level]
            width, height = sizes[image, level]
            if not width:
                break
            inside[image, top : top + height, left : left + width] = True
            for channel in range(3):
                plane = pixels[image, channel]
                for y in range(height):
                    row = plane[top + y, left : left + width]
                    if level:
                        x0, y0 = origins[level - 1]
                        _halve_rows(plane[y0 + 2 * y, x0:], plane[y0 + 2 * y + 1, x0:], row)
                    else:
                        _convert_row(images[image, y], _YCBCR[channel], row)
                    plane[top + y, left - MARGIN : left] = row[0]
                    plane[top + y, left + width : left + width + MARGIN] = row[-1]
                x0, x1, last = left - MARGIN, left + width + MARGIN, top + height - 1
                for step in range(1, MARGIN + 1):
                    _copy_row(plane[top, x0:x1], plane[top - step, x0:x1])
                    _copy_row(plane[last, x0:x1], plane[last + step, x0:x1])


@kernel
def _convert_row(rgb: np.ndarray, weights: tuple[int, ...], row: np.ndarray) -> None:
    r, g, b, c = np.int16(weights[0]), np.int16(weights[1]), np.int16(weights[2]), np.uint16(weights[3])
    for x in range(len(row)):
        row[x] = np.uint16(r * rgb[3 * x] + g * rgb[3 * x + 1] + b * rgb[3 * x + 2] + c) >> 8


@kernel
def _halve_rows(upper: np.ndarray, lower: np.ndarray, row: np.ndarray) -> None:
    for x in range(len(row)):
        row[x] = np.uint16(upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2


@kernel
def _copy_row(source: np.ndarray, row: np.ndarray) -> None:
    for x in range(len(row)):  # several times faster than Numba's slice assignment
        row[x] = source[x]
