"""From a pyramid to described components, on the device (Tonouchi et al., 3.1, steps 1 to 3)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.planes import NiblackPlanes, Planes
from gpu_textdet.detection.rows import Rows
from gpu_textdet.detection.stages import passed
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.component_features import describe_components
from gpu_textdet.ops.component_sums import component_sums
from gpu_textdet.ops.contours import contour_points, sample_owners
from gpu_textdet.ops.gradients import gradient_magnitude
from gpu_textdet.ops.kernels import chunk_size
from gpu_textdet.ops.labelling import label_runs
from gpu_textdet.ops.pyramid import MARGIN, Pyramid
from gpu_textdet.ops.shape_context import contour_histograms
from gpu_textdet.ops.stroke_width import LONGEST_RAY, stroke_widths

SHARP_GRADIENT = 10
"""The paper's T_gm, as the height of a step in grey levels. The verifier's features depend on it."""


@dataclass(frozen=True)
class ComponentConfig:
    planes: tuple[Planes, ...] = (NiblackPlanes(),)
    join_by_stroke_width: bool = False
    """Whether pixels join only if their stroke widths are alike, as in the paper."""
    min_sharpness: float = 0.0
    """The paper's T_sh: the least share of a component's pixels that have a strong gradient."""
    min_height: int = 6
    """This and the next two are in pixels of the component's own level."""
    max_height: int = 96
    max_width: int = 256
    min_score: float = 0.15
    """The least probability of being a character with which a component goes on to grouping."""
    contour_test: bool = False
    """Whether the second paper's SVM must pass a component too."""
    tile_pixels: int = 8_000_000
    """A larger canvas is worked in overlapping tiles, which bounds memory and changes no result."""


class Described(NamedTuple):
    """Components on the device."""

    table: Tensor
    """(K, 12) float32: photo, plane, value, canvas box (4), colour (3), contrast and stroke width."""
    features: Tensor
    contour_histograms: Callable[[Tensor], Tensor]
    """Gives the second paper's 36 features for some of the rows. They cost too much to take for all."""


@dataclass(frozen=True)
class Components(Rows):
    """Components on the host, in pixels of their photo's full-size level."""

    image: np.ndarray
    plane: np.ndarray
    level: np.ndarray
    value: np.ndarray
    """-1 for dark and 1 for light."""
    box: np.ndarray
    """Left, top, right and bottom."""
    colour: np.ndarray
    contrast: np.ndarray
    stroke: np.ndarray
    score: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return (self.box[:, :2] + self.box[:, 2:]) / 2

    @property
    def size(self) -> np.ndarray:
        return self.box[:, 2:] - self.box[:, :2]


def find_components(pyramid: Pyramid, config: ComponentConfig, models: Models) -> Components:
    """The components that the verifiers pass, from all tiles, in an order that tiling does not change."""
    tables = []
    for tile in describe_tiles(pyramid, config):
        passed("components", partial(_as_boxes, pyramid, tile.table, slice(None)))
        score = models.component_verifier(tile.features).sigmoid()
        rows = (score >= config.min_score).nonzero()[:, 0]  # a host sync
        passed("component verifier", partial(_as_boxes, pyramid, tile.table, rows))
        if config.contour_test:
            rows = rows[models.contour_svm(tile.contour_histograms(rows)) >= 0]  # a host sync
            passed("contour SVM", partial(_as_boxes, pyramid, tile.table, rows))
        tables.append(torch.cat([tile.table[rows], score[rows, None]], 1))
    found = to_host(torch.cat(tables), pyramid)
    return found[np.lexsort((found.box[:, 0], found.box[:, 1], found.level, found.plane, found.image))]


def to_host(scored_table: Tensor, pyramid: Pyramid) -> Components:
    """Bring over a `Described.table` with a column of scores added: the batch's one transfer of components."""
    table = scored_table.cpu().numpy().astype(np.float64)
    image, plane, value = table[:, :3].astype(np.int64).T
    level = pyramid.level_at(table[:, 3], table[:, 4])
    box = (table[:, 3:7] - np.tile(pyramid.origins[level], 2)) * (1 << level)[:, None]
    contrast, stroke, score = table[:, 10:].T
    return Components(image, plane, level, value, box, table[:, 7:10], contrast, stroke * (1 << level), score)


def _as_boxes(pyramid: Pyramid, table: Tensor, rows: Tensor | slice) -> Boxes:
    found = to_host(F.pad(table[rows], (0, 1), value=1), pyramid)
    return Boxes(found.image, found.centre, found.size, np.zeros(len(found)), found.score)


def describe_tiles(pyramid: Pyramid, config: ComponentConfig) -> Iterator[Described]:
    """Describe every component of a plausible size and sharpness, one tile of the whole batch at a time.

    A tile owns the components whose top left corner lies in its core, and reaches far enough beyond the
    core to see the largest of them whole. So each is found exactly once.
    """
    height, width = pyramid.pixels.shape[2:]
    halo = MARGIN + LONGEST_RAY + 2
    core_width = min(width, max(int(config.tile_pixels**0.5), config.tile_pixels // height))
    core_height = min(height, max(1, config.tile_pixels // core_width))
    for y, x in product(range(0, height, core_height), range(0, width, core_width)):
        rows = slice(max(y - halo, 0), y + core_height + config.max_height + halo)
        columns = slice(max(x - halo, 0), x + core_width + config.max_width + halo)
        yield _describe_tile(pyramid, config, rows, columns, (x, y, x + core_width, y + core_height))


def _describe_tile(
    pyramid: Pyramid, config: ComponentConfig, rows: slice, columns: slice, core: tuple[int, ...]
) -> Described:
    pixels, inside = pyramid.pixels[:, :, rows, columns], pyramid.inside[:, rows, columns]
    stack, origin = _stack_planes(pixels, inside, max(pyramid.coarse_top - rows.start, 0), config)
    passed("planes")
    widths = stroke_widths(stack[None])[0] if config.join_by_stroke_width else None
    found = label_runs(stack, widths)
    passed("labelling")

    size = found.boxes[:, 2:] - found.boxes[:, :2]
    plausible = (size[:, 1] >= config.min_height) & (size[:, 1] <= config.max_height)
    plausible &= (size[:, 0] <= config.max_width) & (found.areas * 16 >= size[:, 0] * size[:, 1])
    chosen = plausible.nonzero()[:, 0]  # a host sync

    gradient = gradient_magnitude(pixels[:, 0])[None]
    sharp = (gradient > SHARP_GRADIENT).view(torch.uint8)
    maps = torch.cat([pixels.transpose(0, 1), gradient, sharp]).flatten(1, 2)
    sums = component_sums(stack, found, chosen, maps, origin[:, 0] * pixels.shape[2] + origin[:, 2])
    boxes, size = found.boxes[chosen], size[chosen]
    measures = describe_components(boxes, found.areas[chosen], sums)

    image, plane, top = origin[boxes[:, 1]].unbind(1)
    left, top = boxes[:, 0] + columns.start, top + rows.start
    polarity = found.values[chosen].where(found.values[chosen].abs() == 1, measures.lighter * 2 - 1)
    whole = [image, plane, polarity, left, top, left + size[:, 0], top + size[:, 1]]
    parts = [measures.colour, measures.contrast[:, None], measures.stroke[:, None]]
    table = torch.cat([torch.stack(whole, 1).float(), *parts], 1)
    owned = (left >= core[0]) & (top >= core[1]) & (left < core[2]) & (top < core[3])
    if config.min_sharpness or core != (0, 0, pyramid.pixels.shape[3], pyramid.pixels.shape[2]):
        kept = (owned & (measures.sharpness >= config.min_sharpness)).nonzero()[:, 0]  # a host sync
    else:
        kept = torch.arange(len(table), device=table.device)

    def histograms(rows: Tensor) -> Tensor:
        parts = kept[rows].split(chunk_size(rows, 256, 1 << 15))
        masks = (sample_owners(found, boxes[part]) == chosen[part, None, None] for part in parts)
        return torch.cat([contour_histograms(contour_points(part)) for part in masks])

    return Described(table[kept], measures.features[kept], histograms)


def _stack_planes(pixels: Tensor, inside: Tensor, coarse_top: int, config: ComponentConfig) -> tuple[Tensor, Tensor]:
    """All planes of all photos as one (R, W) plane, and the photo, plane and tile row of each of its rows."""
    planes, origins, first_plane = [], [], 0
    for source in config.planes:
        # A tile with no coarse rows still marks its last row, which is halo or margin, to keep the numbering.
        top = min(coarse_top, pixels.shape[2] - 1) if source.coarse_only else 0
        marks = source.mark(pixels[:, :, top:]) * inside[:, None, top:].view(torch.int8)
        planes.append(F.pad(marks, (0, 0, 1, 0)).flatten(0, 2))
        spans = (0, len(marks)), (first_plane, first_plane + marks.shape[1]), (top - 1, pixels.shape[2])
        origins.append(torch.cartesian_prod(*(torch.arange(*span, device=pixels.device) for span in spans)))
        first_plane += marks.shape[1]
    return torch.cat(planes), torch.cat(origins).clamp(min=0)
