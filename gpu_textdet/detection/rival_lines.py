"""Rival lines: every way in which the components group, described and then thinned by a verifier."""

from dataclasses import dataclass, field

import numpy as np

from gpu_textdet.detection.boxes import Boxes, enclose, oval_extent
from gpu_textdet.detection.components import Components
from gpu_textdet.detection.grouping import GroupingConfig, group_along_lines, neighbourhood_graph
from gpu_textdet.detection.overlaps import find_overlaps, suppress, touching_pairs
from gpu_textdet.detection.rows import Segments


@dataclass(frozen=True)
class RivalConfig:
    grouping: GroupingConfig = field(default_factory=GroupingConfig)
    confident: float = 0.5
    """Components that score this much may stand alone, and are also grouped across planes and levels."""
    min_score: float = 0.1
    """The least probability of being text with which a line goes on to the word finder."""
    unlikely_length: float = 150
    """The summed length, in heights for each megapixel, of a photo's lines that score under a half and still go on.

    It bounds the work that gravel or foliage makes. Likelier lines have no limit.
    """


def propose_lines(components: Components, config: RivalConfig) -> tuple[Boxes, np.ndarray]:
    """Group within each plane and level, and once more over the best of all. Gives lines and their features."""
    support, best = _agreement(components)
    pooled = np.flatnonzero(best & (components.score >= config.confident))
    rows = np.concatenate([np.arange(len(components)), pooled])
    members, support = components[rows], support[rows]
    source = np.concatenate([components.plane * 32 + components.level + 1, np.zeros_like(pooled)])
    pool = (members.image << 32) + (source << 8) + members.value
    edges = neighbourhood_graph(members, pool, config.grouping)
    height = np.ascontiguousarray(members.size[:, 1])
    groups = Segments(group_along_lines(members.centre, height, edges, config.grouping.line_tolerance))
    lines = _fit_lines(members, groups)
    kept = (groups.count > 1) | ((lines.score >= config.confident) & (source[groups.first] == 0))
    return lines[kept], describe_lines(lines, members, support, groups)[kept]


def choose_lines(lines: Boxes, megapixels: np.ndarray, config: RivalConfig) -> Boxes:
    """Drop the unlikely. `megapixels` is the size of each photo."""
    lines = lines[lines.score >= config.min_score]
    order = np.lexsort((-lines.score.round(3), lines.image))
    ranked = lines[order]
    photos, cost = Segments(ranked.image), (ranked.length / ranked.height + 2) * (ranked.score < 0.5)
    spent = cost.cumsum() - (cost.cumsum() - cost)[photos.starts][photos.index]
    allowed = config.unlikely_length * np.maximum(megapixels, 0.7)[ranked.image]
    return lines[np.sort(order[spent <= allowed])]


def drop_repeats(lines: Boxes) -> Boxes:
    """Drop each line whose strip would show nothing that a better one's does not."""
    a, b, shared = find_overlaps(lines)
    repeats = (shared > 0.65 * lines.area[b]) & (lines.height[a] < 1.6 * lines.height[b])
    return lines[suppress(lines.score * np.sqrt(lines.length), a[repeats], b[repeats])]


def describe_lines(lines: Boxes, members: Components, support: np.ndarray, groups: Segments) -> np.ndarray:
    """The features that `LineVerifier` names, as (N, F) float32."""
    own = lines[groups.index]
    width, height = members.size.T
    score = np.log(np.clip(members.score, 0.01, 0.99) / np.clip(1 - members.score, 0.01, 0.99))
    across = own.locate(members.centre)[:, 1] / own.height
    misalignment = np.minimum(*(groups.spread(across + side * height / own.height) for side in (-0.5, 0.5)))
    ratios = [height / own.height, width / height, members.stroke / own.height, members.contrast]
    quantities = np.stack([score, np.log1p(support), *np.log(ratios)], 1)
    columns = [
        *np.log([groups.count, lines.height, lines.length / lines.height]),
        np.abs(lines.angle),
        groups.sum(width) / lines.length,
        misalignment,
        groups.max(score),
        np.stack([groups.mean(quantities), groups.spread(quantities)], 2).reshape(len(lines), 12),
        groups.spread(members.colour).sum(1) / groups.mean(members.contrast),
    ]
    return np.column_stack(columns).astype(np.float32)


def _agreement(components: Components) -> tuple[np.ndarray, np.ndarray]:
    """The summed scores of each component's twins in other planes, and whether it is the best of its place."""
    a, b = touching_pairs(components.image, components.box)
    first, second, area = components.box[a], components.box[b], components.size.prod(1)
    shared = (np.minimum(first[:, 2:], second[:, 2:]) - np.maximum(first[:, :2], second[:, :2])).prod(1)
    twins = shared > 0.55 * (area[a] + area[b] - shared)
    a, b = np.concatenate([a[twins], b[twins]]), np.concatenate([b[twins], a[twins]])
    # Twins often score alike to the last digits, which differ between devices; the finer level then wins.
    merit = components.score.round(2) - components.level * 1e-4
    return np.bincount(a, components.score[b], len(components)), suppress(merit, a, b)


def _fit_lines(members: Components, groups: Segments) -> Boxes:
    """A box around each group: level, unless tilting makes it clearly thinner."""
    centre = members.centre
    dx, dy = (centre - groups.mean(centre)[groups.index]).T
    tilt = np.arctan2(groups.sum(dx * dy), groups.sum(dx * dx) + 1e-9)

    def fit(angle: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return enclose(groups, centre, oval_extent(members.size, angle[groups.index]), angle)

    angle = tilt * (fit(tilt)[1][:, 1] < fit(0 * tilt)[1][:, 1] * (1 - 0.7 / groups.count))
    return Boxes(members.image[groups.first], *fit(angle), angle, groups.mean(members.score))
