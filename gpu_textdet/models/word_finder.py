"""The convolutional verifier of rival lines, which also places the words along them."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from gpu_textdet.models.strip_network import ROWS, STRIDE, StripNetwork

LINE_ROWS = 18
"""How many of a strip's rows the line fills; the rest show what lies above and below it."""
WORD_INSET = 0.08
"""The `in_word` output stops this many word heights short of each end, so that tight gaps stay open."""
OUTPUTS = ("text", "in_word", "offset", "log_height", "slope")


class WordFinder(StripNetwork):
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

    def __init__(self, widths: Sequence[int] = (16, 48, 64, 64, 96)) -> None:
        super().__init__(widths=list(widths))
        self.build(widths, (1, 2, 4), STRIDE + len(OUTPUTS) - 1)

    def forward(self, strips: Tensor, valid: Tensor) -> Tensor:
        """(N, 3, ROWS, W) standardised strips and their (N, W) mask of real columns give (N, 5, W)."""
        out = self.cells(strips, valid)
        # Only the word's ends need to be placed more finely than a cell.
        in_word = out[:, -STRIDE:].transpose(1, 2).flatten(1)[:, None]
        others = out[:, :-STRIDE].repeat_interleave(STRIDE, 2)
        return torch.cat([others[:, :1], in_word, others[:, 1:]], 1)
