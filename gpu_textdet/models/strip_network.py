"""The convolutional body that the word finder and the line reader share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gpu_textdet.models.store import StoredModule

ROWS = 32
"""The height of a strip."""
STRIDE = 4
"""Columns to a cell. Strips start and end on cell borders."""
GAP = 16
"""Empty columns around each strip: no layer reaches across as many."""


class StripNetwork(StoredModule):
    """Looks along straightened strips that lie side by side, each as if it were alone."""

    def build(self, widths: Sequence[int], reaches: Sequence[int], outputs: int) -> None:
        """`widths` are the channels of five or six layers; `reaches` are the 1-D layers' dilations."""
        *inner, last = widths
        strides = [2, 1, (2, 1), 1] if len(inner) == 5 else [2, (2, 1), 1]
        middle = zip(pairwise(inner), strides, strict=True)
        self.trunk = nn.ModuleList(
            [
                nn.Conv2d(3, inner[0], 4, 2, 1),
                *(nn.Conv2d(a, b, 3, stride, 1) for (a, b), stride in middle),  # type: ignore[arg-type]
                nn.Conv2d(inner[-1], last, (ROWS // 8, 1)),
            ]
        )
        self.context = nn.ModuleList(
            nn.Conv2d(last, last, (1, 3), padding=(0, reach), dilation=(1, reach)) for reach in reaches
        )
        self.head = nn.Conv2d(last, outputs, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def cells(self, strips: Tensor, valid: Tensor) -> Tensor:
        """(N, 3, ROWS, W) standardised strips and their (N, W) mask of real columns give (N, C, W / STRIDE)."""
        cells, mask = strips.contiguous(memory_format=torch.channels_last), valid[:, None, None, ::STRIDE]
        for layer in self.trunk:
            cells = layer(cells).relu_()
        for layer in self.context:
            cells = cells * mask
            cells = cells + layer(cells).relu_()
        return self.head(cells)[:, :, 0].float()
