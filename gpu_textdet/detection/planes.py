"""Ways to mark a canvas so that characters become connected components."""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from gpu_textdet.ops.niblack import niblack


class Planes(Protocol):
    @property
    def coarse_only(self) -> bool:
        """Whether to skip the full-size level, which holds three quarters of the pixels."""

    def mark(self, pixels: Tensor) -> Tensor:
        """From (B, 3, H, W) bytes in Y, Cb and Cr to (B, P, H, W) int8 planes, zero where unmarked."""


@dataclass(frozen=True)
class NiblackPlanes:
    """One three-valued plane for each k."""

    ks: tuple[float, ...] = (0.25, 0.7)
    """A low k keeps thin strokes whole; a high one parts letters that touch."""
    channel: int = 0
    """0 for Y, 1 for Cb and 2 for Cr."""
    coarse_only: bool = False

    def mark(self, pixels: Tensor) -> Tensor:
        return niblack(pixels[:, self.channel], self.ks)
