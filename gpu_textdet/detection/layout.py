"""Arranging a batch's words into lines, in reading order and in each photo's own pixels."""

from dataclasses import dataclass

import numpy as np

from gpu_textdet.detection.boxes import Boxes, Texts, turn
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.reading_order import reading_order
from gpu_textdet.results import Line, Word, as_quad


@dataclass(frozen=True)
class Arrangement:
    """Words and lines, both in reading order."""

    words: Boxes
    lines: Boxes
    line_of_word: np.ndarray
    word_quads: np.ndarray
    line_quads: np.ndarray

    def lines_by_photo(self, photos: int) -> list[list[Line]]:
        words: list[list[Word]] = [[] for _ in range(len(self.lines))]
        texts = self.words.text if isinstance(self.words, Texts) else [None] * len(self.words)
        plain = _plain(self.word_quads, self.words)
        for line, (quad, score), text in zip(self.line_of_word, plain, texts, strict=True):
            words[line].append(Word(as_quad(quad), score, text))
        lines: list[list[Line]] = [[] for _ in range(photos)]
        for image, (quad, score), own in zip(self.lines.image, _plain(self.line_quads, self.lines), words, strict=True):
            lines[image].append(Line(as_quad(quad), score, tuple(own)))
        return lines


def arrange(words: Boxes, working_sizes: np.ndarray, full_sizes: np.ndarray) -> Arrangement:
    """Both sizes are (B, 2) widths and heights: that at which the words were found, and that to report."""
    middle = words.centre / working_sizes[words.image]
    words = words[((middle > 0) & (middle < 1)).all(1)]
    lines, line_of_word = join_words(words)
    order = reading_order(lines)
    lines, line_of_word = lines[order], np.argsort(order)[line_of_word]
    along = turn(words.centre, -lines.angle[line_of_word])[:, 0]
    order = np.lexsort((along, line_of_word))
    words, line_of_word = words[order], line_of_word[order]

    def full_size_quads(boxes: Boxes) -> np.ndarray:
        size = full_sizes[boxes.image, None]
        return np.clip(boxes.quads * size / working_sizes[boxes.image, None], 0, size)

    return Arrangement(words, lines, line_of_word, full_size_quads(words), full_size_quads(lines))


def _plain(quads: np.ndarray, boxes: Boxes) -> list[tuple[list[list[float]], float]]:
    return list(zip(quads.round(1).tolist(), boxes.score.round(5).tolist(), strict=True))
