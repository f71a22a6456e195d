"""The convolutional verifier of rival lines, which also places the words along them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gpu_textdet.models.store import StoredModule

ROWS = 32
"""The height of a strip."""
LINE_ROWS = 18
"""How many of those rows the line fills; the rest show what lies above and below it."""
STRIDE = 4
"""Columns to a cell. Strips start and end on cell borders."""
GAP = 16
"""Empty columns around each strip: no layer reaches across as many."""
WORD_INSET = 0.08
"""The `in_word` output stops this many word heights short of each end, so that tight gaps stay open."""
OUTPUTS = ("text", "in_word", "offset", "log_height", "slope")


class WordFinder(StoredModule):
    """Looks along straightened strips, and says for each column what `OUTPUTS` names.

    `text` is the logit that a line of about the strip's height and place passes here, and `in_word` that the
    column lies in a word rather than a gap. The rest place that word: its centre's offset downwards in
    line heights, the log of its height over the line's, and its slope against the strip.
    """

    NAME = "word_finder"
    FEATURES: ClassVar[dict[str, Any]] = {
        "channels": ("Y", "Cb", "Cr"),
        "rows": ROWS,
        "line_rows": LINE_ROWS,
        "word_inset": WORD_INSET,
        "outputs": OUTPUTS,
    }

    def __init__(self, widths: Sequence[int] = (16, 32, 48, 48, 96)) -> None:
        super().__init__(widths=list(widths))
        a, b, c, d, e = widths
        self.trunk = nn.ModuleList(
            [
                nn.Conv2d(3, a, 4, 2, 1),
                nn.Conv2d(a, b, 3, 2, 1),
                nn.Conv2d(b, c, 3, (2, 1), 1),
                nn.Conv2d(c, d, 3, 1, 1),
                nn.Conv2d(d, e, (ROWS // 8, 1)),
            ]
        )
        self.context = nn.ModuleList(
            nn.Conv2d(e, e, (1, 3), padding=(0, reach), dilation=(1, reach)) for reach in (1, 2, 4)
        )
        self.head = nn.Conv2d(e, STRIDE + len(OUTPUTS) - 1, 1)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, strips: Tensor, valid: Tensor) -> Tensor:
        """(N, 3, ROWS, W) standardised strips and their (N, W) mask of real columns give (N, 5, W)."""
        cells, mask = strips.contiguous(memory_format=torch.channels_last), valid[:, None, None, ::STRIDE]
        for layer in self.trunk:
            cells = layer(cells).relu_()
        for layer in self.context:
            cells = cells * mask
            cells = cells + layer(cells).relu_()
        out = self.head(cells)[:, :, 0]
        # Only the word's ends need to be placed more finely than a cell.
        in_word = out[:, -STRIDE:].transpose(1, 2).flatten(1)[:, None]
        others = out[:, :-STRIDE].repeat_interleave(STRIDE, 2)
        return torch.cat([others[:, :1], in_word, others[:, 1:]], 1)
