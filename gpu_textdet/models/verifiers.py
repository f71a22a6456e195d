"""Small perceptrons that tell characters from other components, and text lines from chance alignments."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from gpu_textdet.models.store import StoredModule
from gpu_textdet.ops.component_features import FEATURE_NAMES


class Perceptron(StoredModule):
    """Maps (N, F) float features to (N,) logits. It standardises its input itself."""

    mean: Tensor
    spread: Tensor

    def __init__(self, hidden: Sequence[int] = (96, 48)) -> None:
        super().__init__(hidden=list(hidden))
        widths = [len(self.FEATURES["names"]), *hidden]
        self.register_buffer("mean", torch.zeros(widths[0]))
        self.register_buffer("spread", torch.ones(widths[0]))
        layers = [layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU(inplace=True))]
        self.layers = nn.Sequential(*layers, nn.Linear(widths[-1], 1))

    def forward(self, features: Tensor) -> Tensor:
        return self.layers((features - self.mean) / self.spread)[:, 0]


class ComponentVerifier(Perceptron):
    """Is this component a character, or a few that touch? Its input is `ops.component_features`."""

    NAME = "component_verifier"
    FEATURES: ClassVar[dict[str, Any]] = {"names": FEATURE_NAMES}


class LineVerifier(Perceptron):
    """Is this group of components a line of text? Its input is `detection.rival_lines.describe_lines`."""

    NAME = "line_verifier"
    FEATURES: ClassVar[dict[str, Any]] = {
        "names": (
            *("log_count", "log_height", "log_aspect", "tilt", "coverage", "misalignment", "best_score"),
            *(
                f"{quantity}_{moment}"
                for quantity in ("score", "support", "height", "width", "stroke", "contrast")
                for moment in ("mean", "spread")
            ),
            "colour_spread",
        )
    }
