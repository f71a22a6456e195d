"""What the integer sums of a component mean: its shape, its contrast and how sharp it is."""

from typing import NamedTuple

import torch
from torch import Tensor

from gpu_textdet.ops.component_sums import GRID, ComponentSums

MAPS = ("luma", "blue_chroma", "red_chroma", "gradient", "sharp")
"""The maps, in order, on which `component_sums` must have been taken. `sharp` is 0 or 1."""
FEATURE_NAMES = (
    *("log_height", "log_width", "fill", "log_stroke", "log_stroke_share", "holes", "runs_per_row"),
    *("runs_per_column", "run_length_spread", "slant", "log_contrast", "log_chroma_contrast"),
    *("inner_spread", "outer_spread", "rim_depth", "inner_chroma_spread", "outer_chroma_spread"),
    *("rim_gradient", "rim_gradient_spread", "inner_gradient", "outer_gradient", "sharpness", "sharp_rim"),
    *(f"cell_{row}_{column}" for row in range(GRID) for column in range(GRID)),
    *(f"crossings_{row}" for row in range(GRID)),
)


class Description(NamedTuple):
    """float32 measures of K components."""

    features: Tensor
    """(K, len(FEATURE_NAMES)), the same for dark text as for light."""
    colour: Tensor
    """(K, 3): the mean Y, Cb and Cr."""
    contrast: Tensor
    """(K,): the distance in Y, Cb and Cr from the surroundings."""
    lighter: Tensor
    """(K,) bool: whether it is lighter than its surroundings."""
    stroke: Tensor
    """(K,): the stroke width in pixels, as twice the area over the perimeter."""
    sharpness: Tensor
    """(K,): the share of pixels with a strong gradient. Tonouchi et al. print this ratio upside down."""


def describe_components(boxes: Tensor, areas: Tensor, sums: ComponentSums) -> Description:
    width, height = (boxes[:, 2:] - boxes[:, :2]).float().unbind(1)
    runs, squared_lengths, covered, stretches, products = sums.shape.float().unbind(1)
    area = areas.float()
    stroke = area / (runs + area - covered)

    # The variances are differences of large numbers, so they are taken before leaving the integers.
    counts = torch.stack([areas.long(), 2 * sums.shape[:, 0], 2 * sums.shape[:, 0]], 1)[:, None]
    means = sums.tones[..., 0] / counts
    spreads = (sums.tones[..., 1] * counts - sums.tones[..., 0].square()).float().sqrt() / counts
    inner, rim, outer = means.unbind(2)
    step = inner[:, :3] - outer[:, :3]
    contrast = step.square().sum(1).sqrt() + 1

    rows = sums.grid[:, :, -1:].clamp(min=1)
    cells = sums.grid[:, :, :GRID] / (rows * width[:, None, None])
    centres = (torch.arange(GRID, device=boxes.device) + 0.5) / GRID
    mass = cells.sum((1, 2))
    centre_x, centre_y = (cells.sum(1) * centres).sum(1) / mass, (cells.sum(2) * centres).sum(1) / mass
    slant = products / (2 * area * width * height) - centre_x * (centre_y - 0.5 / height)

    shape = [
        height.log(),
        width.log(),
        area / (width * height),
        stroke.log(),
        (stroke / height).log(),
        (stretches - runs + 1).clamp(min=0).log1p(),
        (runs / height).log(),
        ((area - covered).clamp(min=1) / width).log(),
        (squared_lengths * runs / area.square()).log(),
        slant,
        (step[:, 0].abs() + 1).log(),
        (step[:, 1:].abs().sum(1) + 1).log(),
    ]
    against_contrast = [
        spreads[:, 0, 0],
        spreads[:, 0, 2],
        (inner[:, 0] - rim[:, 0]).abs(),
        spreads[:, 1:3, 0].sum(1),
        spreads[:, 1:3, 2].sum(1),
        rim[:, 3],
        spreads[:, 3, 1],
        inner[:, 3],
        outer[:, 3],
    ]
    features = [
        torch.stack(shape, 1),
        (torch.stack(against_contrast, 1) / contrast[:, None] + 0.02).log(),
        means[:, 4, :2],
        cells.flatten(1),
        (sums.grid[:, :, GRID] / rows[..., 0]).log1p(),
    ]
    return Description(torch.cat(features, 1), inner[:, :3], contrast, step[:, 0] > 0, stroke, inner[:, 4])
