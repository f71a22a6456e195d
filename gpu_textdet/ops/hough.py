"""The extended Hough transform over (ρ, θ, s) (Tonouchi et al., 3.2, after Kohno et al.)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.kernels import check_tensor, to_device

_ONE = 1 << 12


class Hough(NamedTuple):
    accumulator: Tensor
    """(B, A, R) int64 votes. The ρ bins of every s lie end to end along the last axis, so that its size follows
    the photo's diagonal and not its area."""
    cells: Tensor
    """(N, A): where each candidate voted at each angle, as an index into the flattened accumulator."""


def extended_hough(
    candidates: Tensor, votes: Tensor, photos: int, extents: Sequence[int], angles: np.ndarray, bin_size: float
) -> Hough:
    """Let (N, 4) int64 `candidates` (photo, s, x, y) cast their (N,) integer `votes`, in one scatter.

    x and y are in pixels of scale s, on which all its candidates have one size, and x + y is at most
    `extents[s]`. A line runs at an angle clockwise from the horizontal: ρ = y·cos - x·sin.
    """
    check_tensor(candidates, torch.int64, "N, 4")
    check_tensor(votes, torch.int64, f"{len(candidates)}")
    reach = np.ceil(np.array(extents) / bin_size).astype(np.int64) + 3  # with room for the smoothing
    middles = to_device((2 * reach).cumsum() - reach, candidates.device)
    steps = np.rint(np.stack([np.cos(angles), np.sin(angles)]) / bin_size * _ONE).astype(np.int64)
    (cos, sin), (photo, scale, x, y) = to_device(steps, candidates.device), candidates[:, :, None].unbind(1)
    bins = int(2 * reach.sum())
    rows = photo * len(angles) + torch.arange(len(angles), device=candidates.device)
    cells = rows * bins + middles[scale] + (y * cos - x * sin + _ONE // 2) // _ONE
    accumulator = votes.new_zeros(photos * len(angles) * bins)
    accumulator.index_add_(0, cells.flatten(), votes.repeat_interleave(len(angles)))
    return Hough(accumulator.view(photos, len(angles), bins), cells)


def peak_voters(hough: Hough, min_votes: int) -> Tensor:
    """(M, 3) rows of a candidate, an angle and a peak's cell, for each peak along ρ within a bin of its vote."""
    plain = F.pad(hough.accumulator, (2, 2))
    smooth = plain[..., :-2] + 2 * plain[..., 1:-1] + plain[..., 2:]
    height = smooth[..., 1:-1]
    is_peak = (height >= 2 * min_votes) & (height > smooth[..., :-2]) & (height >= smooth[..., 2:])
    near = hough.cells[..., None] + torch.arange(-1, 2, device=plain.device)
    candidate, angle, side = is_peak.flatten()[near].nonzero().unbind(1)  # a host sync
    return torch.stack([candidate, angle, near[candidate, angle, side]], 1)
