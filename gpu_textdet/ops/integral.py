"""Integer integral images."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.gradients import sobel
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel

CELL = 2
"""The side of a cell in pixels. Windows and Haar rectangles start and end on cell borders."""
CHANNELS = ("grey", "across", "down", "squared_grey")
"""`across` and `down` are the absolute Sobel responses over 4."""


def integral_image(planes: Tensor) -> Tensor:
    """For (..., H, W) integers, the (..., H + 1, W + 1) int32 sums of all that lies above and to the left.

    The sums may wrap. That of a rectangle is still exact if it fits 31 bits.

    >>> integral_image(torch.ones(2, 2, dtype=torch.uint8)).tolist()
    [[0, 0, 0], [0, 1, 2], [0, 2, 4]]
    """
    return F.pad(planes, (1, 0, 1, 0)).cumsum(-2, dtype=torch.int32).cumsum(-1, dtype=torch.int32)


def cell_integrals(grey: Tensor) -> Tensor:
    """The integral images of `CHANNELS` at every cell corner of (B, H, W) bytes: (B, H/2 + 1, W/2 + 1, 4)."""
    check_tensor(grey, torch.uint8, "B, H, W")
    across, down = sobel(grey)
    if use_kernel(grey):
        return torch.from_numpy(_integrals_kernel(grey.contiguous().numpy(), across.numpy(), down.numpy()))
    rows, columns = grey.shape[1] // CELL, grey.shape[2] // CELL
    cells = [
        plane[:, : rows * CELL, : columns * CELL]
        .reshape(len(grey), rows, CELL, columns, CELL)
        .sum((2, 4), dtype=torch.int32)
        for plane in (grey, across.abs() >> 2, down.abs() >> 2, grey.int().square())
    ]
    return integral_image(torch.stack(cells, 1)).permute(0, 2, 3, 1).contiguous()


@kernel
def _integrals_kernel(grey: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    rows, columns = grey.shape[1] // CELL, grey.shape[2] // CELL
    out = np.empty((len(grey), rows + 1, columns + 1, 4), np.int32)
    above = np.empty((4, columns * CELL), np.int32)  # the sums down each pixel column
    for image in range(len(grey)):
        above[:], out[image, 0], out[image, :, 0] = 0, 0, 0
        sums, lefts, tops, squares = above[0], above[1], above[2], above[3]
        for y in range(rows * CELL):
            tones, dx, dy = grey[image, y], across[image, y], down[image, y]
            for x in range(columns * CELL):
                sums[x] += tones[x]
                squares[x] += np.int32(tones[x]) * np.int32(tones[x])
            for x in range(columns * CELL):
                lefts[x] += abs(dx[x]) >> 2
                tops[x] += abs(dy[x]) >> 2
            if y % CELL:
                row, a, b, c, d = out[image, y // CELL + 1, 1:], 0, 0, 0, 0
                for cell in range(columns):
                    w, z = np.uint64(2 * cell), np.uint64(2 * cell + 1)
                    a, b = a + sums[w] + sums[z], b + lefts[w] + lefts[z]
                    c, d = c + tops[w] + tops[z], d + squares[w] + squares[z]
                    row[cell, 0], row[cell, 1], row[cell, 2], row[cell, 3] = a, b, c, d
    return out
