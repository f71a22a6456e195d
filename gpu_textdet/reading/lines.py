"""Reading with the line reader."""

from dataclasses import dataclass

import numpy as np

from gpu_textdet.detection.boxes import Boxes, Texts
from gpu_textdet.detection.strips import snapped, strips_in_chunks
from gpu_textdet.models.bundle import Models
from gpu_textdet.models.line_reader import ALPHABET, FRAME, TEXT_ROWS
from gpu_textdet.ops.pyramid import Pyramid


@dataclass(frozen=True)
class LineReading:
    min_candidate_score: float = 0.4

    def __call__(self, pyramid: Pyramid, words: Boxes, models: Models, allowed: str | None) -> Texts:
        texts = [""] * len(words)
        for inputs, owner in strips_in_chunks(pyramid, snapped(words).grown(0.2), TEXT_ROWS):
            best = models.line_reader(*inputs)[0].argmax(1).cpu().numpy() * (owner[::FRAME] >= 0)
            for frame in np.flatnonzero((best > 0) & (np.diff(best, prepend=0) != 0)):
                texts[owner[frame * FRAME]] += ALPHABET[best[frame] - 1].strip()
        return Texts.of(words, texts, words.score)
