"""Reading by the earth mover's distance to known glyphs (Saabni and Zwilling, 3.3 and 3.4)."""

from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes, Texts
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.rows import Segments
from gpu_textdet.models.bundle import Models
from gpu_textdet.models.glyph_index import GlyphIndex
from gpu_textdet.ops.exact_emd import exact_emd, point_descriptions
from gpu_textdet.ops.kernels import chunk_size, to_device
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.reading.glyphs import Pieces, cut_glyphs
from gpu_textdet.reading.word_forming import FormingConfig, form_words

_CHUNK_HEIGHTS = 60, 4000  # the length of text that is read at once


@dataclass(frozen=True)
class EmdReading:
    shortlist: int = 0
    """How many of a doubtful glyph's nearest neighbours are ranked again by exact EMD."""
    neighbours: int = 10
    softness: float = 0.02
    """Neighbours vote for their character with a weight that falls by e over this distance."""
    exact_weight: float = 0.6
    """Of the exact distance against the embedding's."""
    nonsense: float = 0.52
    """The mean cost at which a word is as likely to be nothing as to be text."""
    forming: FormingConfig = field(default_factory=FormingConfig)
    min_candidate_score: float = 0.45

    def __call__(self, pyramid: Pyramid, words: Boxes, models: Models, allowed: str | None) -> Texts:
        index = models.glyph_index
        classes, spans = index.classes.cpu().numpy(), index.spans.cpu().numpy().astype(np.float64)
        unwanted = np.array([allowed is not None and letter not in allowed for letter in index.alphabet])
        line = join_words(words)[1]
        lengths = np.bincount(line, words.length / words.height + 1)
        chunks = Segments((lengths.cumsum() // chunk_size(pyramid.pixels, *_CHUNK_HEIGHTS))[line])
        texts, mean_costs = np.full(len(words), "", object), np.zeros(len(words))
        for own in chunks.rows():
            pieces, points = cut_glyphs(pyramid, words[own], index.is_taught)
            costs = self.class_costs(points, index, classes) + 3 * self.softness * unwanted
            is_short = _short_for_their_lines(pieces, words.height[own], Segments(line[own]))
            texts[own], mean_costs[own] = form_words(pieces, costs, index.alphabet, spans, is_short, self.forming)
        sense = 1 / (1 + np.exp(np.minimum((mean_costs - self.nonsense) / self.softness, 50)))
        return Texts.of(words, texts.tolist(), words.score * sense)

    def class_costs(self, points: Tensor, index: GlyphIndex, classes: np.ndarray) -> np.ndarray:
        """(Q, C): a soft minimum of the distances to each character's glyphs among the neighbours."""
        found = index(points, self.neighbours)
        distances, rows = found[0].cpu().numpy().astype(np.float64), found[1].cpu().numpy()
        if self.shortlist:
            distances = distances + self._corrections(points, index, distances, rows, classes[rows])
        nearest, cells = (
            distances.min(1, keepdims=True),
            classes[rows] + np.arange(len(rows))[:, None] * len(index.alphabet),
        )
        weights = np.exp((nearest - distances) / self.softness)
        votes = np.bincount(cells.ravel(), weights.ravel(), len(rows) * len(index.alphabet))
        votes = votes.reshape(len(rows), len(index.alphabet)) + 0.2 * weights.min(1, keepdims=True)
        return nearest - self.softness * np.log(votes + 1e-30)

    def _corrections(
        self, points: Tensor, index: GlyphIndex, distances: np.ndarray, rows: np.ndarray, classes: np.ndarray
    ) -> np.ndarray:
        """How much nearer or further than its rivals exact EMD finds each glyph of a shortlist that disagrees."""
        count = min(self.shortlist, rows.shape[1])
        doubtful = np.flatnonzero((classes[:, :count] != classes[:, :1]).any(1))
        corrections = np.zeros_like(distances)
        if len(doubtful):
            queries = point_descriptions(points[to_device(doubtful, points.device), ::2])
            glyphs = point_descriptions(index.points[to_device(rows[doubtful, :count].ravel(), points.device), ::2])
            exact = exact_emd(torch.repeat_interleave(queries, count, 0), glyphs).reshape(-1, count)
            change = self.exact_weight * (exact - distances[doubtful, :count])
            corrections[doubtful, :count] = change - change.mean(1, keepdims=True)
        return corrections


def _short_for_their_lines(pieces: Pieces, heights: np.ndarray, lines: Segments) -> np.ndarray:
    """Whether a word's tallest glyph is well under a neighbour's usual one. A lone tall j or ( proves nothing."""
    sizes, tallest = (pieces.box[:, 3] - pieces.box[:, 1]) * heights[pieces.word], np.zeros(len(heights))
    np.maximum.at(tallest, pieces.word, sizes)
    usual = np.bincount(pieces.word, sizes, len(heights)) / np.bincount(pieces.word, minlength=len(heights)).clip(1)
    return tallest < 0.88 * lines.max(usual)[lines.index]
