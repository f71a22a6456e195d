"""The shapes of components, as masks of one size and as points on their contours."""

from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.gradients import sobel
from gpu_textdet.ops.kernels import check_tensor, kernel, to_device, use_kernel
from gpu_textdet.ops.labelling import Labelling

SIDE = 32
"""Of a mask. Its shape leaves two pixels free all round."""
POINTS = 64
_FILLED = SIDE - 4
_STEEPEST = 64  # the largest Sobel response of a mask that was smoothed to values up to 16


def sample_owners(labelling: Labelling, boxes: Tensor) -> Tensor:
    """For (K, 4) boxes of a labelled plane, the (K, SIDE, SIDE) int32 component at each sample, or -1.

    The longer side fills the mask. The shorter keeps the square root of its share, so that condensed and wide
    faces look alike while an I stays thinner than an H.
    """
    corner, size = boxes[:, :2, None].long(), (boxes[:, 2:] - boxes[:, :2])[..., None].long()
    span = ((size.double() / size.amax(1, keepdim=True)).sqrt() * (_FILLED / 2)).round().long().clamp(min=1) * 2
    step = torch.arange(SIDE, device=boxes.device) - (SIDE - span) // 2
    at = torch.where((step >= 0) & (step < span), corner + (2 * step + 1) * size // (2 * span), -1)
    runs = labelling.runs.long()
    firsts = (runs[:, 0] << 32) + runs[:, 1]
    if not len(runs):
        return labelling.owners.new_full((len(boxes), SIDE, SIDE), -1)
    if use_kernel(boxes):
        return torch.from_numpy(_owners_kernel(firsts.numpy(), runs.numpy(), labelling.owners.numpy(), at.numpy()))
    x, y = at[:, 0, None, :], at[:, 1, :, None]
    run = (torch.searchsorted(firsts, (y << 32) + x, right=True) - 1).clamp(min=0)
    row, start, stop = runs[run].unbind(3)
    return torch.where((row == y) & (start <= x) & (x < stop), labelling.owners[run], -1)


def contour_points(masks: Tensor) -> Tensor:
    """`POINTS` points spread over the outer and inner contours of (K, SIDE, SIDE) bool masks: (K, POINTS, 3) bytes.

    Each is an x, a y, and the direction of the ink in 256ths of a turn, clockwise from the right. Every second
    point is an even spread too. Directions are those of the smoothed mask, which stands in for simplifying a
    traced polygon: tracing is sequential.
    """
    check_tensor(masks, torch.bool, f"K, {SIDE}, {SIDE}")
    if not len(masks):
        return masks.new_zeros((0, POINTS, 3), dtype=torch.uint8)
    ink = F.pad(masks.byte(), (1, 1, 1, 1))
    rows = ink[:, :-2] + 2 * ink[:, 1:-1] + ink[:, 2:]
    across, down = sobel(rows[..., :-2] + 2 * rows[..., 1:-1] + rows[..., 2:])
    beside = (ink[:, :-2, 1:-1] | ink[:, 2:, 1:-1] | ink[:, 1:-1, :-2] | ink[:, 1:-1, 2:]) > ink[:, 1:-1, 1:-1]
    order, directions = (to_device(table, masks.device) for table in _tables())
    passed = beside.flatten(1).index_select(1, order).cumsum(1, dtype=torch.int32)
    wanted = (2 * torch.arange(POINTS, device=masks.device, dtype=torch.int32) + 1) * passed[:, -1:] // (2 * POINTS)
    pixel = order[torch.searchsorted(passed, wanted, right=True).clamp(max=SIDE * SIDE - 1)]
    dx, dy = (response.flatten(1).gather(1, pixel).long() + _STEEPEST for response in (across, down))
    return torch.stack([pixel % SIDE, pixel // SIDE, directions[dy, dx]], 2).byte()


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """The pixels in Z order, in which neighbours stay close, and the direction of each pair of responses."""
    y, x = np.divmod(np.arange(SIDE * SIDE), SIDE)
    order = np.argsort(sum((x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1 for bit in range(5)))
    dy, dx = np.mgrid[-_STEEPEST : _STEEPEST + 1, -_STEEPEST : _STEEPEST + 1]
    return order, np.rint(np.arctan2(dy, dx) / np.pi * 128).astype(np.int64) % 256


@kernel
def _owners_kernel(firsts: np.ndarray, runs: np.ndarray, owners: np.ndarray, at: np.ndarray) -> np.ndarray:
    out = np.full((len(at), SIDE, SIDE), -1, np.int32)
    for box in range(len(at)):
        for row in range(SIDE):
            y, run = at[box, 1, row], -1
            for column in range(SIDE if y >= 0 else 0):
                x = at[box, 0, column]
                if x < 0:
                    continue
                if run < 0:
                    run = max(np.searchsorted(firsts, (y << 32) + x, side="right") - 1, 0)
                while run + 1 < len(firsts) and firsts[run + 1] <= (y << 32) + x:
                    run += 1
                if runs[run, 0] == y and runs[run, 1] <= x < runs[run, 2]:
                    out[box, row, column] = owners[run]
    return out
