"""From rival lines to words: the word finder looks along each, and the best words join into lines again."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.overlaps import keep_best
from gpu_textdet.detection.rows import Segments
from gpu_textdet.detection.stages import passed
from gpu_textdet.detection.strips import snapped, strip_widths, strips_in_chunks
from gpu_textdet.models.word_finder import LINE_ROWS, WORD_INSET
from gpu_textdet.ops.pyramid import Pyramid

Finder = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True)
class WordConfig:
    margins: tuple[float, ...] = (1.0, 2.5)
    """For each look along the lines, how many heights it sees beyond their ends."""
    min_rival_score: float = 0.25
    """The least score with which a word gets another look."""
    calibration: tuple[float, float] = (0.8, -0.7)
    """The slope and offset that turn the finder's logit into that of being a true, well-placed word."""
    padding: float = 0.03
    """Heights added around each word, as people draw boxes a little loose."""


def find_words(pyramid: Pyramid, lines: Boxes, finder: Finder, config: WordConfig) -> Boxes:
    """Look along the rival lines, then again along the lines that their words form, now better placed."""
    words = lines
    for look, margin in enumerate(config.margins):
        if look:
            lines = join_words(words)[0]
        words, cut_off = _look(pyramid, snapped(lines).grown(margin), finder)
        likely = words.score >= config.min_rival_score
        passed("word finder", partial(words.__getitem__, words.score >= 0.5))
        merit = words.score * words.area**0.1 * np.where(cut_off, 0.85, 1.0)  # the whole before the part
        words = keep_best(words[likely], merit[likely])
    return replace(words, score=recalibrated(words.score, *config.calibration)).grown(config.padding, config.padding)


def recalibrated(chance: np.ndarray, slope: float, offset: float | np.ndarray) -> np.ndarray:
    """The probability whose logit is `slope` times this one's, plus `offset`."""
    return 1 / (1 + ((1 - chance + 1e-6) / (chance + 1e-6)) ** slope * np.exp(-offset))


def _look(pyramid: Pyramid, lines: Boxes, finder: Finder) -> tuple[Boxes, np.ndarray]:
    """The words along each line, and whether each runs off its strip."""
    if not len(lines):
        return lines, np.zeros(0, bool)
    chunks = ((finder(*inputs)[0], owner) for inputs, owner in strips_in_chunks(pyramid, lines, LINE_ROWS))
    outputs, owners = zip(*chunks, strict=True)
    columns = torch.cat(outputs, 1)
    columns[:2].sigmoid_()
    return _read_columns(columns.cpu().numpy(), np.concatenate(owners), lines, strip_widths(lines))  # one transfer


def _read_columns(columns: np.ndarray, owner: np.ndarray, lines: Boxes, widths: np.ndarray) -> tuple[Boxes, np.ndarray]:
    """A word is a run of columns that are both text and in a word."""
    marked = np.flatnonzero((owner >= 0) & (columns[0] > 0.15) & (columns[1] > 0.5))
    runs = Segments(marked - np.arange(len(marked)))
    values = columns[:, marked].T.astype(np.float64)
    score, _, offset, log_height, slope = runs.mean(values).T
    start = marked[runs.first]
    line, width = lines[owner[start]], widths[owner[start]]
    # Within a long word, the drift of the offset tells the slope better than any one column can.
    u = (marked - start[runs.index] - (runs.count[runs.index] - 1) / 2) / LINE_ROWS
    prior = runs.count * 1.0
    slope = (runs.sum(u * values[:, 2]) + prior * slope) / (runs.sum(u * u) + prior)

    real = np.flatnonzero(owner >= 0)
    column = start - real[(widths.cumsum() - widths)[owner[start]]]
    step, height = line.height / LINE_ROWS, line.height * np.exp(np.clip(log_height, -1, 1))
    middle = np.stack([(column + (runs.count - width) / 2) * step, offset * line.height], 1)
    size = np.stack([runs.count * step + 2 * WORD_INSET * height, height], 1)
    words = Boxes(line.image, line.centre + turn(middle, line.angle), size, line.angle + np.arctan(slope), score)
    return words, (column < 2) | (column + runs.count > width - 2)
