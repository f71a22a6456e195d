"""The neighbourhood graph, and grouping along it into lines (Tonouchi et al., 3.1, step 4)."""

from dataclasses import dataclass

import numpy as np

from gpu_textdet.detection.components import Components
from gpu_textdet.detection.overlaps import touching_pairs
from gpu_textdet.ops.kernels import kernel


@dataclass(frozen=True)
class GroupingConfig:
    """When two components are alike enough to share an edge. The paper gives no values; these are untuned."""

    height_ratio: float = 2.1
    stroke_ratio: float = 2.2
    gap: float = 1.6
    """Between their boxes, in mean heights."""
    slope: float = 1.3
    """Of the step from one centre to the other: about 52°."""
    brightness: float = 0.8
    """The difference in Y, as a share of the higher contrast."""
    colour: float = 0.4
    """The distance in Cb and Cr, likewise."""
    line_tolerance: float = 0.35
    """How far from a group's line a centre still lies on it, in the group's mean height."""


def neighbourhood_graph(components: Components, pool: np.ndarray, config: GroupingConfig) -> np.ndarray:
    """(E, 2) edges, nearest first, between components of one `pool` that are alike and close."""
    centre, size = components.centre, components.size
    height = size[:, 1]
    reach = height[:, None] * np.array([config.gap / 2, 0.05])
    a, b = touching_pairs(pool, components.box + np.hstack([-reach, reach]))

    def within(values: np.ndarray, ratio: float) -> np.ndarray:
        return (values[a] <= ratio * values[b]) & (values[b] <= ratio * values[a])

    dx, dy = np.abs(centre[a] - centre[b]).T
    luma, blue, red = (components.colour[a] - components.colour[b]).T
    contrast = np.maximum(components.contrast[a], components.contrast[b]) + 10
    alike = within(height, config.height_ratio) & within(components.stroke, config.stroke_ratio)
    alike &= (np.abs(luma) <= config.brightness * contrast) & (np.hypot(blue, red) <= config.colour * contrast)
    alike &= (dy <= config.slope * dx) & (dx >= np.abs(size[a, 0] - size[b, 0]) / 2)
    # Height counts double, so that a letter joins its own line before the next one down.
    gap = np.maximum(dx - (size[a, 0] + size[b, 0]) / 2, 0)
    distance = ((gap + 2 * dy) / (height[a] + height[b]))[alike]
    edges = np.sort(np.stack([a[alike], b[alike]], 1), 1)
    return edges[np.lexsort((edges[:, 1], edges[:, 0], distance))]


@kernel
def group_along_lines(centre: np.ndarray, height: np.ndarray, edges: np.ndarray, tolerance: float) -> np.ndarray:
    """Take the edges in order, by the paper's three cases. Gives each node the lowest node of its group.

    The three are one rule: an edge joins its ends if each lies on the line of the other's group, and a
    node with no group has no line to miss.
    """
    parents = np.arange(len(centre))
    x, y = centre[:, 0], centre[:, 1]
    sums = np.stack((np.ones(len(x)), x, y, x * x, x * y, height), 1)
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        root_a, root_b = _root(parents, a), _root(parents, b)
        if root_a == root_b:
            continue
        if _on_line(sums[root_a], x[b], y[b], tolerance) and _on_line(sums[root_b], x[a], y[a], tolerance):
            low, high = min(root_a, root_b), max(root_a, root_b)
            parents[high] = low
            for column in range(6):
                sums[low, column] += sums[high, column]
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]
    return parents


@kernel
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _on_line(sums: np.ndarray, x: float, y: float, tolerance: float) -> bool:
    count = sums[0]
    if count == 1:
        return True
    mean_x, mean_y, height = sums[1] / count, sums[2] / count, sums[5] / count
    spread = max(sums[3] - count * mean_x * mean_x, 0.0)
    slope = (sums[4] - count * mean_x * mean_y) / (spread + 0.1 * height * height)
    miss = abs(y - mean_y - slope * (x - mean_x)) / np.sqrt(1 + slope * slope)
    # Ascenders and descenders make a short group's slope unsure, so it is given more room.
    return miss <= height * (tolerance + 0.25 * abs(x - mean_x) / np.sqrt(spread + height * height))
