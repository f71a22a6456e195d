"""Ways to mark a canvas so that characters become connected components."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from gpu_textdet.ops.bands import blur_and_close, grey_bands
from gpu_textdet.ops.niblack import niblack


class Planes(Protocol):
    @property
    def coarse_only(self) -> bool:
        """Whether to skip the full-size level, which holds three quarters of the pixels."""

    def mark(self, pixels: Tensor) -> Tensor:
        """From (B, 3, H, W) bytes in Y, Cb and Cr to (B, P, H, W) int8 planes, zero where unmarked.

        A mark of -1 says dark and 1 light. Any other only tells pixels apart, and the polarity is measured.
        """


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


@dataclass(frozen=True)
class BandPlanes:
    """The even and the odd bands of each step (Saabni and Zwilling, section 3)."""

    steps: tuple[int, ...] = (32, 72)
    """In grey levels. Faint text needs a small step, and shaded text a large one."""
    chroma: bool = False
    """Whether to band a blend of Cb and Cr in place of Y. It is their difference, as they tend to move apart."""
    coarse_only: bool = False

    def mark(self, pixels: Tensor) -> Tensor:
        grey = (pixels[:, 2] >> 1) + (~pixels[:, 1] >> 1) if self.chroma else pixels[:, 0]
        even = blur_and_close(grey)
        return torch.cat([grey_bands(even, step) for step in self.steps], 1)
