"""The line reader: convolutions, trained with CTC."""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from gpu_textdet.models.strip_network import ROWS, StripNetwork

ALPHABET = "".join(map(chr, range(32, 127)))
"""Class 0 is CTC's blank, and class n + 1 is `ALPHABET[n]`."""
TEXT_ROWS = 22
"""How many of a strip's rows the text fills."""


class LineReader(StripNetwork):
    """Reads every character that lies wholly in a strip, with the spaces between words."""

    NAME = "line_reader"
    FEATURES: ClassVar[dict[str, Any]] = {
        "channels": ("Y", "Cb", "Cr"),
        "rows": ROWS,
        "text_rows": TEXT_ROWS,
        "alphabet": ALPHABET,
    }

    def __init__(self, widths: Sequence[int] = (24, 64, 64, 96, 96, 160)) -> None:
        super().__init__(widths=list(widths))
        self.build(widths, (1, 2, 4, 2, 4), len(ALPHABET) + 1)

    def forward(self, strips: Tensor, valid: Tensor) -> Tensor:
        """(N, 3, ROWS, W) standardised strips and their (N, W) mask give (N, W / STRIDE, 96) logits."""
        return self.cells(strips, valid).transpose(1, 2)
