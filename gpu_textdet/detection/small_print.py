"""A closer look at the places where a photo that was shrunk shows text that is barely large enough."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gpu_textdet.detection.boxes import AnyBoxes, Boxes
from gpu_textdet.detection.overlaps import keep_best
from gpu_textdet.detection.rows import Rows
from gpu_textdet.ops.kernels import tensor_forms
from gpu_textdet.ops.labelling import label_runs

SMALL = 10.5
"""Words under this many working pixels high call for a closer look."""
HINT_SCORE = 0.5
"""The least score with which they do."""
_LEAST_ZOOM, _MOST_ZOOM = 1.3, 2.6
_TILE = 32  # working pixels
_REACH = np.array([3, 2])  # tiles, across and down, that are taken in around a small word


@dataclass(frozen=True)
class Regions(Rows):
    image: np.ndarray
    box: np.ndarray
    """Left, top, right and bottom in working pixels."""
    zoom: np.ndarray
    """How much larger the photo is worked on there."""


def find_regions(words: Boxes, sizes: np.ndarray, full_sizes: np.ndarray) -> Regions:
    """The places of small words, joined where they are close, in photos that have more detail to give."""
    zoom = np.minimum(full_sizes[:, 0] / sizes[:, 0], _MOST_ZOOM)
    hints = words[(words.height < SMALL) & (words.score >= HINT_SCORE) & (zoom[words.image] >= _LEAST_ZOOM)]
    if not len(hints):
        return Regions(hints.image, np.zeros((0, 4)), hints.score)
    tiles = -(-sizes // _TILE)
    columns, rows = tiles.max(0) + 1
    low = np.clip(hints.bounds[:, :2] // _TILE - _REACH, 0, tiles[hints.image]).astype(np.int64)
    high = np.clip(hints.bounds[:, 2:] // _TILE + _REACH + 1, 0, tiles[hints.image]).astype(np.int64)
    corners = np.zeros((len(sizes), rows, columns), np.int64)
    for x, y, step in ((low, low, 1), (high, low, -1), (low, high, -1), (high, high, 1)):
        np.add.at(corners, (hints.image, y[:, 1], x[:, 0]), step)
    covered = (corners.cumsum(1).cumsum(2) > 0).view(np.int8).reshape(-1, columns)
    with tensor_forms(False):  # this is host work
        boxes = label_runs(torch.from_numpy(covered)).boxes.numpy().astype(np.int64)
    image = boxes[:, 1] // rows
    boxes[:, 1::2] -= image[:, None] * rows
    return Regions(image, np.minimum(boxes * _TILE, np.tile(sizes[image], 2)), zoom[image])


def merge_closer(words: AnyBoxes, closer: AnyBoxes, regions: Regions, sizes: np.ndarray) -> AnyBoxes:
    """Add the small words of the closer looks, whose `image` is their region. They win over those seen from afar."""
    own = regions[closer.image]
    centre, size = closer.centre / own.zoom[:, None] + own.box[:, :2], closer.size / own.zoom[:, None]
    closer = replace(closer, image=own.image, centre=centre, size=size)
    at_edge = np.abs(closer.bounds - own.box) < 0.5 * closer.height[:, None]
    cut = (at_edge & (own.box > 0) & (own.box < np.tile(sizes[own.image], 2))).any(1)
    closer = closer[~cut & (closer.height < 1.5 * SMALL)]
    merit = np.concatenate([words.score * np.where(words.height < 1.2 * SMALL, 0.6, 1.2), closer.score])
    return keep_best(type(words).concatenate([words, closer]), merit)
