"""The support vector machines of both papers."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor

from gpu_textdet.models.cascade import TEXT_HEIGHT
from gpu_textdet.models.store import StoredModule
from gpu_textdet.ops.cohog import OFFSETS, cohog_scores
from gpu_textdet.ops.contours import POINTS, SIDE
from gpu_textdet.ops.haar import WINDOW

WEIGHT_STEP = 2.0**-14
"""Weights are multiples of this, so that their float32 sums are exact in any order."""


class CohogSvm(StoredModule):
    """A linear SVM over CoHOG. It maps (N, 20, 20) `ops.cohog.orientations` to (N,) margins."""

    NAME = "cohog_svm"
    FEATURES: ClassVar[dict[str, Any]] = {"window": WINDOW, "text_height": TEXT_HEIGHT, "offsets": OFFSETS}
    weight: Tensor
    bias: Tensor

    def __init__(self, blocks: Sequence[int] = (4, 2)) -> None:
        super().__init__(blocks=list(blocks))
        self.register_buffer("weight", torch.zeros(*blocks, len(OFFSETS), 8, 8))
        self.register_buffer("bias", torch.zeros(()))

    def forward(self, labels: Tensor) -> Tensor:
        return cohog_scores(labels, self.weight) + self.bias


class ContourSvm(StoredModule):
    """An SVM with a Gaussian kernel. It maps (N, 36) `ops.shape_context.contour_histograms` to (N,) margins."""

    NAME = "contour_svm"
    FEATURES: ClassVar[dict[str, Any]] = {"side": SIDE, "points": POINTS, "bins": (18, 18)}
    vectors: Tensor
    gamma: Tensor
    weight: Tensor
    bias: Tensor

    def __init__(self, vectors: int = 384) -> None:
        super().__init__(vectors=vectors)
        for name, shape in {"vectors": (vectors, 36), "gamma": (), "weight": (vectors,), "bias": ()}.items():
            self.register_buffer(name, torch.zeros(shape))

    def kernel(self, histograms: Tensor) -> Tensor:
        """Each row's likeness to each support vector."""
        return (-self.gamma * torch.cdist(histograms.sqrt(), self.vectors.sqrt()).square()).exp()

    def forward(self, histograms: Tensor) -> Tensor:
        return self.kernel(histograms) @ self.weight + self.bias
