"""The stroke width transform (after Epshtein et al.) on marked planes."""

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.borders import neighbour
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel

LONGEST_RAY = 32
"""Steps after which a ray gives up: a power of two."""
_DIRECTIONS = ((1, 0, 128), (0, 1, 128), (1, 1, 181), (-1, 1, 181))  # dx, dy, and a step's length in 128ths


def stroke_widths(planes: Tensor) -> Tensor:
    """The width in pixels of the stroke through each marked pixel of (B, H, W) int8 planes, as bytes.

    Rays leave each pixel both ways along the rows, the columns and the two diagonals, and stop where the
    value changes. The shortest of the four chords is the width. Epshtein's rays follow the gradient from
    edge pixels and so write to scattered places; these need only shifts, and give every pixel a width.

    >>> bar = torch.tensor([0, 1, 1, 1, 0], dtype=torch.int8).repeat(1, 9, 1)
    >>> stroke_widths(bar)[0, 4].tolist()
    [0, 3, 3, 3, 0]
    """
    check_tensor(planes, torch.int8, "B, H, W")
    if use_kernel(planes):
        return torch.from_numpy(_widths_kernel(planes.contiguous().numpy()))
    widths = (planes != 0).byte() * LONGEST_RAY
    for dx, dy, length in _DIRECTIONS:
        steps = _ray(planes, dx, dy) + _ray(planes, -dx, -dy) + 1
        widths = widths.minimum(((steps.short() * length + 64) >> 7).byte())
    return widths


def _ray(planes: Tensor, dx: int, dy: int) -> Tensor:
    """Steps until the value changes. A ray that has not stopped adds the ray at its tip, and so doubles."""
    steps = (neighbour(planes, dx, dy) == planes).byte()
    for reach in (1 << power for power in range(LONGEST_RAY.bit_length() - 1)):
        steps = steps + (steps == reach) * neighbour(steps, dx * reach, dy * reach)
    return steps


@kernel
def _widths_kernel(planes: np.ndarray) -> np.ndarray:
    batch, height, width = planes.shape
    widths = np.empty(planes.shape, np.uint8)
    steps = np.empty((height, width), np.uint8)
    for image in range(batch):
        plane = planes[image]
        for y in range(height):
            start = 0
            for x in range(1, width + 1):
                if x == width or plane[y, x] != plane[y, start]:
                    widths[image, y, start:x] = min(x - start, LONGEST_RAY) if plane[y, start] else 0
                    start = x
        for dx, _, length in _DIRECTIONS[1:]:
            upper, lower = slice(max(-dx, 0), width - max(dx, 0)), slice(max(dx, 0), width - max(-dx, 0))
            # Count along each chord going down, then carry its total back up.
            steps[:] = 1
            for y in range(1, height):
                a, b, known, out = plane[y - 1, upper], plane[y, lower], steps[y - 1, upper], steps[y, lower]
                for x in range(len(out)):
                    out[x] = min(np.uint8(known[x] * np.uint8(a[x] == b[x]) + 1), np.uint8(LONGEST_RAY))
            for y in range(height - 1, 0, -1):
                a, b, known, out = plane[y - 1, upper], plane[y, lower], steps[y, lower], steps[y - 1, upper]
                for x in range(len(out)):
                    out[x] = max(np.uint8(known[x] * np.uint8(a[x] == b[x])), out[x])
            chords, shortest = steps.ravel(), widths[image].ravel()
            for i in range(len(chords)):
                shortest[i] = min(shortest[i], np.uint8(np.uint16(chords[i] * np.uint16(length) + 64) >> 7))
    return widths
