"""Sobel gradients, in integers."""

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.borders import repeat_edges
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel


def sobel(grey: Tensor) -> tuple[Tensor, Tensor]:
    """The rightward and downward Sobel responses of (B, H, W) bytes: int16, unscaled, edges repeated.

    >>> across, down = sobel(torch.tensor([[[0, 0, 10]]], dtype=torch.uint8))
    >>> across.tolist(), down.tolist()
    ([[[0, 40, 40]]], [[[0, 0, 0]]])
    """
    check_tensor(grey, torch.uint8, "B, H, W")
    if use_kernel(grey):
        across, down = _sobel_kernel(grey.contiguous().numpy())
        return torch.from_numpy(across), torch.from_numpy(down)
    padded = repeat_edges(grey, 1).short()
    smooth, change = padded[:, :-2] + 2 * padded[:, 1:-1] + padded[:, 2:], padded[:, 2:] - padded[:, :-2]
    return smooth[..., 2:] - smooth[..., :-2], change[..., :-2] + 2 * change[..., 1:-1] + change[..., 2:]


def gradient_magnitude(grey: Tensor) -> Tensor:
    """√(v² + h²) of the Sobel responses as bytes, scaled so that a sharp step of n grey levels gives n."""
    across, down = sobel(grey)
    if use_kernel(grey):
        return torch.from_numpy(_magnitude_kernel(across.numpy().ravel(), down.numpy().ravel())).view_as(grey)
    return ((across.float().square() + down.float().square()).sqrt() / 4).clamp(max=255).byte()


@kernel
def _sobel_kernel(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    batch, height, width = grey.shape
    across, down = np.empty(grey.shape, np.int16), np.empty(grey.shape, np.int16)
    smooth, change = np.empty(width + 2, np.int16), np.empty(width + 2, np.int16)
    for image in range(batch):
        for y in range(height):
            above, row, below = (
                grey[image, max(y - 1, 0)],
                grey[image, y],
                grey[image, min(y + 1, height - 1)],
            )
            for x in range(width):
                smooth[x + 1] = np.int16(above[x]) + 2 * np.int16(row[x]) + np.int16(below[x])
                change[x + 1] = np.int16(below[x]) - np.int16(above[x])
            smooth[0], smooth[-1], change[0], change[-1] = smooth[1], smooth[-2], change[1], change[-2]
            across_row, down_row = across[image, y], down[image, y]
            for x in range(width):
                across_row[x] = smooth[x + 2] - smooth[x]
                down_row[x] = change[x] + 2 * change[x + 1] + change[x + 2]
    return across, down


@kernel
def _magnitude_kernel(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    magnitudes = np.empty(len(across), np.uint8)
    for i in range(len(across)):
        h, v = np.float32(across[i]), np.float32(down[i])
        magnitudes[i] = min(np.int32(np.sqrt(h * h + v * v)) >> 2, 255)  # type: ignore[call-overload]
    return magnitudes
