"""Antialiased resizing that gives the same bytes on every device."""

from functools import reduce

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.kernels import check_tensor, to_device, use_kernel


def resize(images: Tensor, height: int, width: int) -> Tensor:
    """Resize (B, C, H, W) bytes with a triangle filter.

    PyTorch resizes bytes only on the CPU, in fixed point. The tensor form repeats that arithmetic, as a
    float resize on the GPU would round some pixels the other way and so change the components.

    >>> resize(torch.tensor([[[[0, 0, 90, 90]]]], dtype=torch.uint8), 1, 1).item()
    45
    """
    check_tensor(images, torch.uint8, "B, C, H, W")
    if images.shape[2:] == (height, width):
        return images
    if use_kernel(images):
        return F.interpolate(images, (height, width), mode="bilinear", antialias=True)
    return _resize_axis(_resize_axis(images, 3, width), 2, height)


def _resize_axis(images: Tensor, axis: int, size: int) -> Tensor:
    if images.shape[axis] == size:
        return images
    taps, weights, bits = _filter(images.shape[axis], size)
    table = to_device(np.stack([taps, weights], 1).astype(np.int32), images.device)
    shape = (-1, 1) if axis == 2 else (-1,)
    total = reduce(torch.add, (images.index_select(axis, tap) * weight.view(shape) for tap, weight in table))
    return ((total + (1 << bits - 1)) >> bits).clamp(0, 255).to(torch.uint8)


def _filter(source: int, size: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Source positions and integer weights, each (taps, size), and the weights' binary places."""
    scale = source / size
    support = max(scale, 1.0)
    centres = scale * (np.arange(size) + 0.5)
    first = np.maximum((centres - support + 0.5).astype(int), 0)
    taps = first + np.arange(int(np.ceil(2 * support)) + 1)[:, None]
    weights = np.maximum(1 - np.abs((taps - centres + 0.5) * (1 / support)), 0) * (taps < source)
    weights /= weights.sum(0)
    bits = next((n for n in range(22) if int(0.5 + weights.max() * (2 << n)) >= 1 << 15), 22)
    return np.minimum(taps, source - 1), np.floor(weights * (1 << bits) + 0.5), bits
