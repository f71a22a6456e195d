"""Joining words into lines."""

import numpy as np

from gpu_textdet.detection.boxes import Boxes, enclose, turn
from gpu_textdet.detection.grouping import group_along_lines
from gpu_textdet.detection.overlaps import touching_pairs
from gpu_textdet.detection.rows import Segments


def join_words(words: Boxes) -> tuple[Boxes, np.ndarray]:
    """The lines that the words form, and the line of each word."""
    quarters = quarter_turns(words.angle)
    if not quarters.any():
        return _join_upright(words)
    # Text that is turned another way is joined apart, as if it were an upright photo of its own.
    lines, index = _join_upright(_turned(words, -quarters, words.image * 4 + quarters))
    return _turned(lines, lines.image % 4, lines.image // 4), index


def quarter_turns(angle: np.ndarray) -> np.ndarray:
    """0 for text tilted by up to 60°, else the nearest number of quarter turns clockwise, from 1 to 3."""
    return np.where(np.cos(angle) > 0.5, 0, np.rint(angle / (np.pi / 2)).astype(np.int64) % 4)


def _turned(boxes: Boxes, quarters: np.ndarray, image: np.ndarray) -> Boxes:
    angle = (boxes.angle + quarters * np.pi / 2 + np.pi) % (2 * np.pi) - np.pi
    return Boxes(image, turn(boxes.centre, quarters * np.pi / 2), boxes.size, angle, boxes.score)


def _join_upright(words: Boxes) -> tuple[Boxes, np.ndarray]:
    a, b = touching_pairs(words.image, words.grown(0.9).bounds)
    first, second = words[a], words[b]
    taller, shorter = np.maximum(first.height, second.height), np.minimum(first.height, second.height)
    # A long word's direction is surer than a short one's.
    angle = (first.angle * first.length + second.angle * second.length) / (first.length + second.length)
    along, across = np.abs(turn(second.centre - first.centre, -angle)).T
    gap = (along - (first.length + second.length) / 2) / taller
    in_line = (across < 0.3 * taller + 0.02 * along) & (np.abs(first.angle - second.angle) < 0.3)
    near = np.flatnonzero(in_line & (taller < 1.9 * shorter) & (gap < 1.5))
    edges = np.stack([a, b], 1)[near[np.argsort(gap[near], kind="stable")]]
    groups = Segments(group_along_lines(words.centre, np.ascontiguousarray(words.height), edges, 0.4))

    # The direction of the words' centres counts for more as they spread beyond the words' own lengths.
    own = groups.mean(words.angle, words.length**2)
    u, v = turn(words.centre - groups.mean(words.centre, words.length)[groups.index], -own[groups.index]).T
    inertia = groups.sum(words.length * (u * u + words.length**2 / 12 + 4 * words.height**2))
    angle = own + np.arctan(groups.sum(words.length * u * v) / inertia)
    centre, size = enclose(groups, words.centre, words.size, angle)
    lines = Boxes(words.image[groups.first], centre, size, angle, groups.mean(words.score, words.length))
    return lines, groups.index
