"""The AdaBoost cascade of joint Haar-like features."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from gpu_textdet.models.store import StoredModule
from gpu_textdet.ops.haar import JOINED, UNIT, WINDOW, Windows, joint_haar_scores
from gpu_textdet.ops.integral import CELL, CHANNELS

TEXT_HEIGHT = 13.5
"""The height of a line in a window that fits it, in pixels."""


class HaarCascade(StoredModule):
    """Stages of joint features. Each adds to a window's score, and drops it if that is under the stage's bar.

    All its tensors are integers, so every device decides alike.
    """

    NAME = "haar_cascade"
    FEATURES: ClassVar[dict[str, Any]] = {
        "window": WINDOW,
        "cell": CELL,
        "text_height": TEXT_HEIGHT,
        "channels": CHANNELS,
        "unit": UNIT,
    }
    features: Tensor
    thresholds: Tensor
    tables: Tensor
    bars: Tensor

    def __init__(self, stages: Sequence[int] = (2, 4, 10, 24, 60)) -> None:
        """`stages` gives the number of joint features in each."""
        super().__init__(stages=list(stages))
        self.stages, count = list(stages), sum(stages)
        shapes = (count * JOINED, 10), (count * JOINED,), (count, 1 << JOINED), (len(stages),)
        for name, shape in zip(("features", "thresholds", "tables", "bars"), shapes, strict=True):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.int64))

    def stage_scores(self, stage: int, integrals: Tensor, windows: Windows) -> Tensor:
        first, last = sum(self.stages[:stage]), sum(self.stages[: stage + 1])
        own = slice(first * JOINED, last * JOINED)
        return joint_haar_scores(integrals, windows, self.features[own], self.thresholds[own], self.tables[first:last])

    def forward(self, integrals: Tensor, windows: Windows, stages: int | None = None) -> tuple[Windows, Tensor]:
        """The windows that pass the first `stages`, by default all, and their scores."""
        scores = torch.zeros_like(windows.position)
        for stage in range(len(self.stages) if stages is None else stages):
            scores = scores + self.stage_scores(stage, integrals, windows)
            passed = (scores >= self.bars[stage]).nonzero()[:, 0]  # a host sync
            windows, scores = windows.take(passed), scores[passed]
        return windows, scores
