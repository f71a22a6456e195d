"""From rival lines to words: the word finder looks along each, and the best words join into lines again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes, enclose, turn
from gpu_textdet.detection.grouping import group_along_lines
from gpu_textdet.detection.overlaps import find_overlaps, suppress, touching_pairs
from gpu_textdet.detection.rows import Segments
from gpu_textdet.detection.strips import Layout, cut_strips, standardise, strip_widths
from gpu_textdet.models.strip_network import GAP
from gpu_textdet.models.word_finder import LINE_ROWS, WORD_INSET
from gpu_textdet.ops.pyramid import Pyramid

Finder = Callable[[Tensor, Tensor], Tensor]
_CHUNK_COLUMNS = {"cpu": 8192, "cuda": 1 << 19}  # a CPU is fastest while a chunk fits its cache


@dataclass(frozen=True)
class WordConfig:
    margins: tuple[float, ...] = (1.0, 2.5)
    """For each look along the lines, how many heights it sees beyond their ends."""
    min_rival_score: float = 0.25
    """The least score with which a word gets another look."""
    min_score: float = 0.6
    """The least score of a word in the result."""
    padding: float = 0.03
    """Heights added around each word, as people draw boxes a little loose."""


def find_words(pyramid: Pyramid, lines: Boxes, finder: Finder, config: WordConfig) -> Boxes:
    """Look along the rival lines, then again along the lines that their words form, now better placed."""
    words = lines
    for look, margin in enumerate(config.margins):
        if look:
            lines = join_words(words)[0]
        words, cut_off = _look(pyramid, _snapped(lines).grown(margin), finder)
        likely = words.score >= config.min_rival_score
        words = _best_rivals(words[likely], cut_off[likely])
    return words[words.score >= config.min_score].grown(config.padding, config.padding)


def join_words(words: Boxes) -> tuple[Boxes, np.ndarray]:
    """The lines that the words form, and the line of each word."""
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


def _snapped(lines: Boxes) -> Boxes:
    """On a coarse grid, so that the last digits of a float, which differ between devices, move no pixel."""
    grid = 2 ** np.floor(np.log2(np.maximum(lines.height, 1) / 8.1))[:, None] / 2
    centre, size = (np.floor(values / grid + 0.4321) * grid for values in (lines.centre, lines.size))
    return replace(lines, centre=centre, size=np.maximum(size, 4), angle=np.rint(lines.angle * 256) / 256)


def _look(pyramid: Pyramid, lines: Boxes, finder: Finder) -> tuple[Boxes, np.ndarray]:
    """The words along each line, and whether each runs off its strip."""
    if not len(lines):
        return lines, np.zeros(0, bool)
    widths = strip_widths(lines)
    chunks = Segments((widths + GAP).cumsum() // _CHUNK_COLUMNS.get(pyramid.pixels.device.type, 8192))
    outputs, owners = [], []
    for start, count in zip(chunks.starts, chunks.count, strict=True):
        layout = Layout.of(widths[start : start + count])
        strips = cut_strips(pyramid, lines[start : start + count], layout)
        outputs.append(finder(*standardise(strips, layout))[0])
        owners.append(np.where(layout.owner < 0, -1, layout.owner + start))
    columns = torch.cat(outputs, 1)
    columns[:2].sigmoid_()
    return _read_columns(columns.cpu().numpy(), np.concatenate(owners), lines, widths)  # one transfer


def _read_columns(
    columns: np.ndarray, owner: np.ndarray, lines: Boxes, widths: np.ndarray
) -> tuple[Boxes, np.ndarray]:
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


def _best_rivals(words: Boxes, cut_off: np.ndarray) -> Boxes:
    """Of words that claim one place, keep the surest, favouring the whole over the part."""
    a, b, shared = find_overlaps(words)
    clash = shared > 0.5 * np.minimum(words.area[a], words.area[b])
    merit = words.score * words.area**0.1 * np.where(cut_off, 0.85, 1.0)
    return words[suppress(merit, a[clash], b[clash])]
