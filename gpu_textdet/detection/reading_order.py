"""The order in which a person would read the lines."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.detection.joining import quarter_turns
from gpu_textdet.detection.rows import Segments

_PROSE_LENGTH = 9.0  # heights: shorter lines side by side are a table or a receipt, which is read by rows
_PROSE_LINES = 3


def reading_order(lines: Boxes) -> np.ndarray:
    """Indices by photo, with its tilt taken out: columns of prose one after another, and all else row by row.

    Text that is turned on its side or its head comes after the upright.
    """
    views = Segments(lines.image * 4 + quarter_turns(lines.angle))
    weight = lines.length**2
    tilt = np.arctan2(views.sum(weight * np.sin(lines.angle)), views.sum(weight * np.cos(lines.angle)))[views.index]
    centre = turn(lines.centre, -tilt)
    block = np.zeros(len(lines), np.int64)
    is_long = (lines.length >= _PROSE_LENGTH * lines.height).astype(np.int64)
    for own in compress(views.rows(), views.sum(is_long) >= 2 * _PROSE_LINES):
        for number, rows in enumerate(_blocks(own, centre, lines.size)):
            block[rows] = number

    down = np.lexsort((centre[:, 1], block, views.index))
    height, opens_row = lines.height[down], np.ones(len(lines), bool)
    opens_row[1:] = np.diff(centre[down, 1]) > 0.5 * np.minimum(height[1:], height[:-1])
    opens_row[1:] |= (np.diff(views.index[down]) != 0) | (np.diff(block[down]) != 0)
    return down[np.lexsort((centre[down, 0], opens_row.cumsum()))]


def _blocks(rows: np.ndarray, centre: np.ndarray, size: np.ndarray) -> Iterator[np.ndarray]:
    """Go down the page, gathering bands of lines for as long as a gutter runs through them all."""
    low, high = centre[rows] - size[rows] / 2, centre[rows] + size[rows] / 2
    bands = _clear_of_each_other(low[:, 1], high[:, 1])
    section: list[np.ndarray] = []
    taken = np.zeros((0, 2))  # the section's spans across the page
    for band in bands.rows():
        own = np.stack([low[band, 0], high[band, 0]], 1)
        joined = _merged(np.vstack([taken, own]))
        if section and (len(joined) < max(len(taken), 2) or len(taken) == 1):
            yield from _columns(rows[np.concatenate(section)], centre, size)
            section, joined = [], _merged(own)
        section.append(band)
        taken = joined
    yield from _columns(rows[np.concatenate(section)], centre, size)


def _columns(rows: np.ndarray, centre: np.ndarray, size: np.ndarray) -> list[np.ndarray]:
    length, height = size[rows].T
    columns = _clear_of_each_other(centre[rows, 0] - length / 2, centre[rows, 0] + length / 2)
    long_lines = columns.sum((length >= _PROSE_LENGTH * height).astype(np.int64))
    is_prose = (long_lines >= _PROSE_LINES) & (2 * long_lines > columns.count)
    return [rows[own] for own in columns.rows()] if is_prose.sum() > 1 else [rows]


def _clear_of_each_other(low: np.ndarray, high: np.ndarray) -> Segments:
    """The spans, in groups with gaps between them."""
    order, group = np.argsort(low, kind="stable"), np.zeros(len(low), np.int64)
    group[order[1:]] = (low[order[1:]] > np.maximum.accumulate(high[order])[:-1]).cumsum()
    return Segments(group)


def _merged(spans: np.ndarray) -> np.ndarray:
    groups = _clear_of_each_other(*spans.T)
    return np.stack([groups.min(spans[:, 0]), groups.max(spans[:, 1])], 1)
