"""Haar-like features of square windows, normalised for contrast, and joint ones (Mita et al., 2005).

A feature is a row of ten integers: its channel, a weight, and an inner and an outer rectangle as left, top,
right and bottom in cells. Its value is the weight times the inner sum, less the outer sum. So a half, a middle
third or a centre gives the usual edge, line and centre-surround features, and a weight of 0 a plain sum.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.integral import CELL, CHANNELS
from gpu_textdet.ops.kernels import check_tensor, kernel, to_device, use_kernel

WINDOW = 20
"""The side of a window in pixels."""
CELLS = WINDOW // CELL
UNIT = 1024
"""The value of a feature whose raw value is the window's area times its standard deviation."""
JOINED = 4
"""Thresholded features to a joint feature."""
_GATHERED = 1 << 27  # corners that the tensor form looks up at once, which bounds its memory
_WHOLE = (0, 0, CELLS, CELLS)
_BASICS = np.array([(0, 0, *_WHOLE, *_WHOLE), (3, 0, *_WHOLE, *_WHOLE), (0, 2, 0, 3, CELLS, 8, *_WHOLE)])


class Windows(NamedTuple):
    """Windows on (B, R, C, 4) `cell_integrals`, all int64."""

    position: Tensor
    """The top left corner, as an index into the flattened (B, R, C)."""
    spread: Tensor
    """The window's area times its standard deviation, at least 1."""
    sign: Tensor
    """1 if its middle rows are lighter than the rest, else -1. Light and dark text so give the same features."""

    def take(self, index: Tensor | slice) -> "Windows":
        return Windows(*(column[index] for column in self))


def measure_windows(integrals: Tensor, position: Tensor) -> Windows:
    """The contrast and polarity of the windows at these positions, which must lie wholly on the picture."""
    total, squares, middle = _raw_values(integrals, position, to_device(_BASICS, integrals.device)).unbind(1)
    spread = (-squares * WINDOW**2 - total * total).double().add_(0.5).sqrt_().long()
    return Windows(position, spread.clamp_(min=1), (middle > 0) * 2 - 1)


def haar_features(integrals: Tensor, windows: Windows, features: Tensor) -> Tensor:
    """(N, F) int64 values of (F, 10) features, in `UNIT`s and rounded down."""
    raw = _raw_values(integrals, windows.position, features)
    return raw * torch.where(features[:, 0] == 0, windows.sign[:, None], 1) * UNIT // windows.spread[:, None]


def joint_haar_scores(
    integrals: Tensor, windows: Windows, features: Tensor, thresholds: Tensor, tables: Tensor
) -> Tensor:
    """(N,) int64 sums over (J, 16) `tables`. Each is indexed by four features: a bit is value ≥ threshold."""
    check_tensor(tables, torch.int64, f"{len(features) // JOINED}, {1 << JOINED}")
    check_tensor(thresholds, torch.int64, f"{len(tables) * JOINED}")
    if use_kernel(integrals):
        arrays = (*windows, _corners(integrals, windows.position, features), features, thresholds, tables)
        return torch.from_numpy(_joint_kernel(integrals.numpy().ravel(), *(a.contiguous().numpy() for a in arrays)))
    scores, step = [], _GATHERED // (8 * len(features))
    powers = 1 << torch.arange(JOINED, device=integrals.device)
    for start in range(0, max(len(windows.position), 1), step):
        bits = haar_features(integrals, windows.take(slice(start, start + step)), features) >= thresholds
        scores.append(tables.T.gather(0, (bits.unflatten(1, (-1, JOINED)) * powers).sum(2)).sum(1))
    return torch.cat(scores)


def _corners(integrals: Tensor, position: Tensor, features: Tensor) -> Tensor:
    """(F, 8) offsets into the flat integrals: two corners to add and two to subtract, for each rectangle."""
    check_tensor(integrals, torch.int32, f"B, R, C, {len(CHANNELS)}")
    check_tensor(features, torch.int64, "F, 10")
    last = integrals.shape[:3].numel() - CELLS * (integrals.shape[2] + 1)
    if use_kernel(integrals) and len(position) and not 0 <= position.min() <= position.max() < last:
        raise ValueError("expected windows that lie wholly on the picture")
    left, top, right, bottom = features[:, 2:].clamp(0, CELLS).unflatten(1, (2, 4)).unbind(2)
    top, bottom = top * integrals.shape[2], bottom * integrals.shape[2]
    cells = torch.stack([top + left, bottom + right, top + right, bottom + left], 2).flatten(1)
    return cells * len(CHANNELS) + features[:, :1].clamp(0, len(CHANNELS) - 1)


def _raw_values(integrals: Tensor, position: Tensor, features: Tensor) -> Tensor:
    corners, weights = _corners(integrals, position, features), features[:, 1]
    if use_kernel(integrals):
        arrays = (position, corners, weights)
        return torch.from_numpy(_values_kernel(integrals.numpy().ravel(), *(a.contiguous().numpy() for a in arrays)))
    at = integrals.flatten()[position[:, None, None] * len(CHANNELS) + corners].unflatten(2, (2, 4))
    sums = (at[..., 0] + at[..., 1] - at[..., 2] - at[..., 3]).long()
    return weights * sums[..., 0] - sums[..., 1]


@kernel
def _rectangle(flat: np.ndarray, base: int, corners: np.ndarray, feature: int, first: int) -> int:
    added = flat[np.uint64(base + corners[feature, first])] + flat[np.uint64(base + corners[feature, first + 1])]
    taken = flat[np.uint64(base + corners[feature, first + 2])] + flat[np.uint64(base + corners[feature, first + 3])]
    return np.int32(added - taken)  # type: ignore[return-value]


@kernel
def _values_kernel(flat: np.ndarray, position: np.ndarray, corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    values = np.empty((len(corners), len(position)), np.int64)
    for start in range(0, len(position), 256):  # in blocks, whose cells stay in the cache for all features
        block = position[start : start + 256]
        for feature in range(len(corners)):
            out, weight = values[feature, start : start + 256], weights[feature]
            for row in range(len(block)):
                inner = _rectangle(flat, block[row] * 4, corners, feature, 0) if weight else 0
                out[row] = weight * inner - _rectangle(flat, block[row] * 4, corners, feature, 4)
    return values.T


@kernel
def _joint_kernel(
    flat: np.ndarray,
    position: np.ndarray,
    spread: np.ndarray,
    sign: np.ndarray,
    corners: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    tables: np.ndarray,
) -> np.ndarray:
    scores, codes = np.zeros(len(position), np.int64), np.empty(256, np.uint8)
    for start in range(0, len(position), 256):
        part = slice(start, start + 256)
        block, spreads, signs, out = position[part], spread[part], sign[part], scores[part]
        for table in range(len(tables)):
            codes[:] = 0
            for bit in range(JOINED):
                feature = table * JOINED + bit
                signed, weight, threshold = features[feature, 0] == 0, features[feature, 1], thresholds[feature]
                for row in range(len(block)):
                    inner = _rectangle(flat, block[row] * 4, corners, feature, 0) if weight else 0
                    value = weight * inner - _rectangle(flat, block[row] * 4, corners, feature, 4)
                    value = value * signs[row] if signed else value
                    codes[row] |= (value * UNIT >= threshold * spreads[row]) << bit
            for row in range(len(block)):
                out[row] += tables[table, codes[row]]
    return scores
