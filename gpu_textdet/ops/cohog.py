"""Co-occurrence histograms of oriented gradients (Watanabe et al., 2009)."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.gradients import sobel
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel

FLAT = 8
"""The label of a pixel with no clear gradient. It is in no pair."""
_REACH = 4
OFFSETS = tuple(
    (dx, dy)
    for dy in range(_REACH + 1)
    for dx in range(-_REACH, _REACH + 1)
    if dx * dx + dy * dy <= 18 and (dy or dx >= 0)
)
"""The paper's 31: half a disc, and the pixel itself."""


def orientations(grey: Tensor, min_gradient: Tensor | int = 4) -> Tensor:
    """Label (N, H, W) bytes with the direction in which they brighten: 0 is right, 2 is down, and so on to 7.

    A pixel is `FLAT` where the step is under `min_gradient` grey levels, which may be (N,) integers.
    """
    across, down = sobel(grey)
    wide, tall = across.abs(), down.abs()
    level, upright = tall * 12 < wide * 5, wide * 12 < tall * 5  # 5/12 is about tan 22.5°
    left, up = (across < 0).byte(), (down < 0).byte()
    label = torch.where(level, left * 4, torch.where(upright, up * 4 + 2, up * 4 + (left ^ up) * 2 + 1))
    least = min_gradient[:, None, None].short() if isinstance(min_gradient, Tensor) else min_gradient
    return label.masked_fill_(wide.maximum(tall) < 4 * least, FLAT)


def cohog(labels: Tensor, blocks: tuple[int, int] = (4, 2)) -> Tensor:
    """The (N, rows, columns, 31, 8, 8) int16 counts of `orientations` pairs, by the first pixel's block.

    >>> ramp = orientations(torch.arange(0, 40, 10, dtype=torch.uint8).repeat(1, 4, 1))
    >>> cohog(ramp, (1, 1))[0, 0, 0, OFFSETS.index((1, 0)), 0, 0].item()
    12
    """
    counts = []
    for pairs in _pair_codes(labels, blocks):
        histogram = pairs.new_zeros((len(labels), blocks[0] * blocks[1] * 81), dtype=torch.int16)
        counts.append(histogram.scatter_add_(1, pairs, histogram.new_ones(()).expand(pairs.shape)))
    return torch.stack([count.unflatten(1, (*blocks, 9, 9))[..., :FLAT, :FLAT] for count in counts], 3)


def cohog_scores(labels: Tensor, weights: Tensor) -> Tensor:
    """The (N,) products of `cohog` with (rows, columns, 31, 8, 8) weights, by look-ups and with no histogram."""
    check_tensor(weights, torch.float32, f"rows, columns, {len(OFFSETS)}, 8, 8")
    blocks, table = (weights.shape[0], weights.shape[1]), F.pad(weights, (0, 1, 0, 1))
    if use_kernel(labels):
        by_label = table.detach().flatten(0, 1).transpose(1, 2).contiguous().numpy()
        block = _block_map(labels, blocks).numpy()
        return torch.from_numpy(_scores_kernel(_framed(labels).flatten(1).numpy(), block, by_label))
    by_offset = table.movedim(2, 0).flatten(1)
    return torch.stack([by_offset[i][pairs].sum(1) for i, pairs in enumerate(_pair_codes(labels, blocks))]).sum(0)


def _framed(labels: Tensor) -> Tensor:
    check_tensor(labels, torch.uint8, "N, H, W")
    return F.pad(labels.clamp(max=FLAT), (_REACH, _REACH, 0, _REACH), value=FLAT).contiguous()


def _block_map(labels: Tensor, blocks: tuple[int, int]) -> Tensor:
    y, x = (
        torch.arange(side, device=labels.device) * n // side for side, n in zip(labels.shape[1:], blocks, strict=True)
    )
    return y[:, None] * blocks[1] + x


def _pair_codes(labels: Tensor, blocks: tuple[int, int]) -> Iterator[Tensor]:
    """For each offset, every pixel's (block, label, partner's label) as one index."""
    framed, (height, width) = _framed(labels), labels.shape[1:]
    own = _block_map(labels, blocks) * 81 + labels.clamp(max=FLAT) * 9
    for dx, dy in OFFSETS:
        yield (own + framed[:, dy : dy + height, _REACH + dx : _REACH + dx + width]).flatten(1)


@kernel
def _scores_kernel(framed: np.ndarray, block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    height, width = block.shape
    stride = width + 2 * _REACH
    steps = np.array([dy * stride + dx for dx, dy in OFFSETS], np.uint32)
    scores = np.empty(len(framed), np.float32)
    for window in range(len(framed)):
        labels, total = framed[window], np.float64(0)
        for y in range(height):
            for x in range(width):
                at = np.uint32(y * stride + x + _REACH)
                if labels[at] != FLAT:
                    own, pixel = weights[block[y, x], labels[at]], np.float32(0)
                    for offset in range(len(OFFSETS)):
                        pixel += own[offset, labels[at + steps[offset]]]
                    total += pixel
        scores[window] = total
    return scores
