"""What the modules should answer, worked out from labelled words."""

from typing import NamedTuple

import numpy as np

from gpu_textdet.detection.boxes import Boxes, oval_extent, turn
from gpu_textdet.detection.components import Components
from gpu_textdet.models.word_finder import WORD_INSET

UNKNOWN = -1
"""The label of what is neither clearly text nor clearly not."""
_AT_ONCE = 32  # words or lines that are compared with all the others, which keeps a dense page in memory


def component_targets(components: Components, words: Boxes) -> np.ndarray:
    """1 for a component that lies in a word, is about as tall, and is of the word's polarity; else 0."""
    is_text, is_unsure = np.zeros((2, len(components)), bool)
    for start in range(0, len(words), _AT_ONCE):
        own = words[start : start + _AT_ONCE]
        bounds = own.grown(0.3, 0.3).bounds + np.array([-2, -2, 2, 2])
        near = np.flatnonzero(
            ((components.centre >= bounds[:, :2].min(0)) & (components.centre <= bounds[:, 2:].max(0))).all(1)
        )
        if len(near):
            text, unsure = _against_words(components[near], own)
            is_text[near] |= text
            is_unsure[near] |= unsure
    return np.where(is_text, 1, np.where(is_unsure, UNKNOWN, 0))


def _against_words(components: Components, words: Boxes) -> tuple[np.ndarray, np.ndarray]:
    place = np.abs(turn(components.centre[:, None] - words.centre, -words.angle))
    extent = oval_extent(components.size[:, None], words.angle)
    tallness = extent[..., 1] / words.height
    within = (place + extent / 2 <= words.size / 2 + 0.15 * words.height[:, None] + 1).all(2)
    fits = within & (tallness > 0.42)
    # The holes and gaps of a word have the other polarity. In each plane, those that span less are they.
    plane = np.unique(components.plane, return_inverse=True)[1]
    votes = np.zeros((plane.max() + 1, len(words)))
    np.add.at(votes, plane, fits * extent[..., 0] * tallness**2 * np.sign(components.value)[:, None])
    agrees = votes[plane] * components.value[:, None] > 0
    touches = (place <= words.size / 2 + 1).all(2) & (tallness < 1.8)
    unsure = touches & ((agrees & (tallness > 0.25)) | (words.score == 0) | (votes[plane] == 0) & (tallness > 0.42))
    return (fits & agrees & (words.score > 0)).any(1), unsure.any(1)


class ColumnTargets(NamedTuple):
    """The word finder's outputs, for T columns. The first two may be `UNKNOWN`."""

    text: np.ndarray
    in_word: np.ndarray
    offset: np.ndarray
    log_height: np.ndarray
    slope: np.ndarray
    placed: np.ndarray
    """Whether the three before this are known."""


def column_targets(lines: Boxes, along: np.ndarray, words: Boxes, whole_lines: bool) -> ColumnTargets:
    """The targets at the point that is `along[i]` pixels from the centre of `lines[i]`."""
    if not len(words):
        zeros = np.zeros(len(lines))
        return ColumnTargets(zeros, zeros + UNKNOWN, zeros, zeros, zeros, zeros)
    points = lines.centre + turn(np.stack([along, 0 * along], 1), lines.angle)
    u, v = np.moveaxis(turn(points[:, None] - words.centre, -words.angle), 2, 0)
    ratio, offset = words.height / lines.height[:, None], -v / lines.height[:, None]
    tilt = words.angle - lines.angle[:, None]
    beyond = (np.abs(u) - words.length / 2) / words.height
    astray, counted = np.abs(offset) / np.maximum(ratio, 1), words.score > 0

    close = (ratio > 0.33) & (ratio < 2.1) & (astray < 0.6) & (np.abs(tilt) < 0.6) & (beyond < 0.4)
    two_rows = (close & (offset > 0.2)).any(1) & (close & (offset < -0.2)).any(1) & ~(close & (astray < 0.15)).any(1)
    fits = (ratio > 0.45) & (ratio < 1.6) & (astray < 0.4) & (np.abs(tilt) < 0.35) & counted & ~two_rows[:, None]
    covers = fits & (beyond <= 0)
    excused = (~counted & (ratio > 0.25) & (astray < 0.8) & (beyond < 0.4)).any(1)
    text = np.where(covers.any(1), 1, np.where(excused | (close.any(1) & ~two_rows), UNKNOWN, 0))

    inset = np.minimum(WORD_INSET, words.length / words.height / 2 - WORD_INSET)  # an I keeps some width
    in_word = (fits & (beyond < -inset)).any(1)
    blurred = ~covers.any(1) & (excused | (close & ~fits & (beyond < 0)).any(1))
    known = (fits & (beyond < 1.2)).any(1) & ~blurred & (not whole_lines)

    best = np.arange(len(lines)), np.where(covers, astray, np.inf).argmin(1)
    geometry = offset[best], np.log(ratio[best]), np.tan(np.clip(tilt[best], -1, 1))
    return ColumnTargets(text, np.where(known, in_word, UNKNOWN), *geometry, covers.any(1) & (not whole_lines))


def line_targets(lines: Boxes, words: Boxes, samples: int = 8) -> np.ndarray:
    """1 for a line that runs along text for most of its length, 0 for one that hardly does."""
    if len(lines) > _AT_ONCE and len(words) > _AT_ONCE:
        return np.concatenate([line_targets(lines[at : at + _AT_ONCE], words) for at in range(0, len(lines), _AT_ONCE)])
    each = lines[np.repeat(np.arange(len(lines)), samples)]
    along = np.tile((np.arange(samples) + 0.5) / samples - 0.5, len(lines)) * each.length
    text = column_targets(each, along, words, whole_lines=True).text.reshape(-1, samples)
    return np.where((text == 1).mean(1) >= 0.5, 1, np.where((text == 0).mean(1) >= 0.75, 0, UNKNOWN))
