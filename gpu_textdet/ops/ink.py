"""Parting ink from ground in straightened words that lie side by side."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.kernels import check_tensor

_WORD_SHARE = 0.25  # how much the whole word counts beside the columns near by, where a gap has no ink to go by


def find_ink(strips: Tensor, owner: Tensor, starts: Tensor, stops: Tensor, margin: int) -> Tensor:
    """The (H, W) bool ink of (3, H, W) bytes whose text leaves `margin` rows free above and below.

    Word n lies in columns `starts[n]` to `stops[n]`, and `owner` gives each column's word or -1. Colours are
    projected on the word's main axis, and cut midway between the two mean tones near by, which follows shadows.
    The side that the rows just beyond the text mostly take is the ground. All sums are of integers.
    """
    check_tensor(strips, torch.uint8, "3, H, W")
    real, owner, values = owner >= 0, owner.clamp(min=0), strips.float()
    rows, column = strips.shape[1] - 2 * margin, torch.arange(len(owner), device=strips.device)
    first, last = starts[owner], stops[owner]

    def totals(columns: Tensor, *spans: tuple[Tensor, Tensor]) -> list[Tensor]:
        running = F.pad(columns.double().cumsum(-1), (1, 0))
        return [running[..., stop] - running[..., start] for start, stop in spans]

    text = values[:, margin:-margin]
    count = (stops - starts) * rows
    (sums,), (products,) = totals(text.sum(1), (starts, stops)), totals((text[:, None] * text).sum(2), (starts, stops))
    covariance = products * count - sums[:, None] * sums
    axis = covariance.take_along_dim(covariance.diagonal().argmax(1)[None, None], 0)[0]
    weights = (axis / axis.abs().sum(0).clamp(min=1) * 64).round().float()
    tone = (values * weights[:, None, owner]).sum(0)

    text, near = tone[margin:-margin], ((column - rows // 2).maximum(first), (column + rows // 2).minimum(last))
    total, cut = text.sum(0), (sums * weights).sum(0).div(count)[owner].floor().float()
    for _ in range(2):
        above = (text > cut).float()
        high = torch.stack([(text * above).sum(0), above.sum(0)])
        close, whole = totals(torch.cat([high, torch.stack([total, total * 0 + rows]) - high]), near, (first, last))
        mixed = close + whole * (_WORD_SHARE * rows / (last - first).double())
        cut = ((mixed[0] / mixed[1].clamp(min=1) + mixed[2] / mixed[3].clamp(min=1)) / 2).floor().float()

    above = tone > cut
    rim = torch.cat([above[margin - 3 : margin], above[-margin : 3 - margin]]).sum(0)
    (ground,) = totals(rim * rows + 3 * above[margin:-margin].sum(0), (starts, stops))  # ink is also the rarer
    return (above ^ (ground > 4.3 * count)[owner]) & real
