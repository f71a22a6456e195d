"""Character candidates from sliding windows, on the device (Tonouchi et al., 3.2, step 1)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.stages import passed
from gpu_textdet.models.cascade import TEXT_HEIGHT
from gpu_textdet.ops.cohog import orientations
from gpu_textdet.ops.haar import WINDOW, Windows, measure_windows
from gpu_textdet.ops.integral import CELL, cell_integrals
from gpu_textdet.ops.kernels import to_device
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.ops.resize import resize

Cascade = Callable[[Tensor, Windows], tuple[Windows, Tensor]]
PATCH = WINDOW + 2 * CELL
"""A window with a cell around it, which its gradients depend on."""
_BETWEEN = 1.5  # the scales between the pyramid's levels are this much coarser than the finer of the two


@dataclass(frozen=True)
class WindowConfig:
    coarse_only: bool = False
    """Whether to skip the full-size level, and so text under 22 pixels high."""
    min_spread: float = 3.0
    """The least standard deviation of a window, in grey levels."""
    min_margin: float = -0.3
    """The least answer of the SVM with which a window votes."""


class Candidates(NamedTuple):
    places: Tensor
    """(N, 4) int64: photo, scale, and the centre's x and y in pixels of that scale."""
    scores: Tensor


@dataclass(frozen=True)
class Sheet:
    """Every scale of a batch on one grey canvas: the pyramid's levels, and beneath them those between.

    Scale 2n is level n, and scale 2n + 1 is level n at two thirds of its size.
    """

    grey: Tensor
    usable: Tensor
    """(B, R, C) bool: the cell corners at which a window may start."""
    origins: np.ndarray
    """(S, 2): the x and y of each scale, which may be fractions or lie above the canvas."""
    extents: list[int]
    """Each scale's width plus its height, at most."""

    @classmethod
    def of(cls, pyramid: Pyramid, coarse_only: bool = False) -> "Sheet":
        top = pyramid.coarse_top if coarse_only and len(pyramid.origins) > 1 else 0
        grey, inside = pyramid.pixels[:, :1, top:], pyramid.inside[:, top:]
        height, width = grey.shape[2:]
        between = F.pad(resize(grey.contiguous(), height * 2 // 3, width * 2 // 3), (0, width // 3))
        cells = torch.cat([inside[:, ::2, ::2], F.pad(inside[:, ::3, ::3], (0, width // 6))], 1)
        # A window's middle lies on its level, so its rim stays within that level's margin.
        usable = F.pad(cells[:, 3:-4, 3:-4] & cells[:, 7:, 7:], (0, 8, 0, 8))
        origins = pyramid.origins - (0, top)
        origins = np.stack([origins, origins / _BETWEEN + (0, height)], 1).reshape(-1, 2)
        extents = pyramid.sizes.sum(2).max(0).repeat(2) + 2 * WINDOW
        return cls(torch.cat([grey, between], 2)[:, 0], usable, origins, extents.tolist())

    def windows(self, integrals: Tensor, min_spread: float) -> Windows:
        windows = measure_windows(integrals, self.usable.flatten().nonzero()[:, 0])  # two host syncs
        return windows.take((windows.spread >= min_spread * WINDOW**2).nonzero()[:, 0])

    def patches(self, position: Tensor) -> Tensor:
        """(N, PATCH, PATCH) bytes around the windows."""
        photo, row, column = self._unravel(position)
        return self.grey.unfold(1, PATCH, CELL).unfold(2, PATCH, CELL)[photo, row - 1, column - 1]

    def places(self, position: Tensor) -> Tensor:
        photo, row, column = self._unravel(position)
        centre = torch.stack([column, row], 1) * CELL + WINDOW // 2
        origins = to_device(np.rint(self.origins).astype(np.int64), position.device)
        # Of the scales that start above and to the left, a window lies on the last in raster order.
        order = origins[:, 1] * self.grey.shape[2] + origins[:, 0]
        scale = torch.where((centre[:, None] >= origins).all(2), order, order.min() - 1).argmax(1)
        return torch.cat([photo[:, None], scale[:, None], centre - origins[scale]], 1)

    def boxes(self, position: Tensor) -> Boxes:
        return as_boxes(self.places(position).cpu().numpy(), np.ones(len(position)))

    def _unravel(self, position: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, columns = self.usable.shape[1:]
        return position // (rows * columns), position // columns % rows, position % columns


def shrinkage(scale: np.ndarray) -> np.ndarray:
    """Pixels of the full-size level to one of this scale."""
    return 2.0 ** (scale // 2) * np.where(scale % 2, _BETWEEN, 1)


def as_boxes(places: np.ndarray, scores: np.ndarray) -> Boxes:
    """The square that each candidate takes a character to fill."""
    factor = shrinkage(places[:, 1:2])
    return Boxes(
        places[:, 0], places[:, 2:] * factor, factor * (TEXT_HEIGHT, TEXT_HEIGHT), np.zeros(len(places)), scores
    )


def pass_cascade(sheet: Sheet, cascade: Cascade, config: WindowConfig) -> Windows:
    """The windows that the cascade passes, less those with a better one a step away."""
    integrals = cell_integrals(sheet.grey)
    windows, scores = cascade(integrals, sheet.windows(integrals, config.min_spread))
    columns, steps = sheet.usable.shape[2], torch.arange(-1, 2, device=scores.device)
    dense = scores.new_full((sheet.usable.numel(),), -(1 << 30), dtype=torch.int32)
    dense[windows.position] = scores.int()
    around = dense[windows.position[:, None] + (steps[:, None] * columns + steps).flatten()]
    return windows.take((scores >= around.amax(1)).nonzero()[:, 0])  # a host sync


def window_orientations(patches: Tensor, windows: Windows) -> Tensor:
    """The SVM's input: orientations as if the text were light, and flat where weak for the window's contrast."""
    light = patches ^ (windows.sign < 0)[:, None, None].byte() * 255
    return orientations(light, windows.spread // (2 * WINDOW**2) + 1)[:, CELL:-CELL, CELL:-CELL]


def find_candidates(
    sheet: Sheet, cascade: Cascade, svm: Callable[[Tensor], Tensor], config: WindowConfig
) -> Candidates:
    windows = pass_cascade(sheet, cascade, config)
    passed("cascade", lambda: sheet.boxes(windows.position))
    margins = svm(window_orientations(sheet.patches(windows.position), windows))
    kept = (margins > config.min_margin).nonzero()[:, 0]  # a host sync
    passed("CoHOG SVM", lambda: sheet.boxes(windows.position[kept]))
    return Candidates(sheet.places(windows.position[kept]), margins[kept] - config.min_margin)
