"""Reading with the line reader, which also decides what is text, where words end and where their gaps are."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from gpu_textdet.detection.boxes import Boxes, Texts, enclose, turn
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.overlaps import keep_best
from gpu_textdet.detection.rows import Segments
from gpu_textdet.detection.strips import snapped, strip_widths, strips_in_chunks
from gpu_textdet.models.bundle import Models
from gpu_textdet.models.line_reader import TEXT_ROWS
from gpu_textdet.models.strip_network import STRIDE
from gpu_textdet.models.word_frequencies import word_keys
from gpu_textdet.ops.kernels import to_device
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.reading.decoding import Tokens, decode_frames

_CLASSES = 5  # of each frame, that go to the host


@dataclass(frozen=True)
class LineReading:
    """Lengths are in text heights."""

    min_candidate_score: float = 0.3
    margin: float = 0.8
    """How far beyond a line's ends it is read."""
    overhang: float = 0.3
    """From the frame of a word's outermost character to the word's end."""
    snap: float = 0.5
    """A word keeps the word finder's end if its reading ends within this distance."""
    sure: float = 0.9
    """A word that is read less surely is read again, alone."""
    doubt: float = 0.3
    rarest: float = 1e-7
    """The share of all words at which a known word is no likelier than an unknown one."""
    word_weight: float = 0.5
    """The power of a word's frequency in the choice among unsure readings."""

    def __call__(self, pyramid: Pyramid, words: Boxes, models: Models, allowed: str | None) -> Texts:
        if not len(words):
            return Texts.of(words, [], words.score)
        first, sureness, signs = self._read(pyramid, words, *join_words(words), self.margin, models)
        unsure = np.flatnonzero(sureness < self.sure)
        if len(unsure):
            alone = first[unsure]
            second, second_sureness, second_signs = self._read(
                pyramid, alone, alone, np.arange(len(alone)), 0.3, models
            )
            first = Texts.concatenate([first, second])
            sureness, signs = np.concatenate([sureness, second_sureness]), np.concatenate([signs, second_signs])
        read = replace(first, score=first.score * sureness**self.doubt * (signs > 0))
        return keep_best(read, read.score * (signs + 0.01) ** 0.15)

    def _read(
        self, pyramid: Pyramid, words: Boxes, lines: Boxes, line_of_word: np.ndarray, margin: float, models: Models
    ) -> tuple[Texts, np.ndarray, np.ndarray]:
        lines = snapped(lines).grown(margin)
        tops, owners = [], []
        for inputs, owner in strips_in_chunks(pyramid, lines, TEXT_ROWS):
            odds, classes = models.line_reader(*inputs)[0].softmax(1).topk(_CLASSES)
            tops.append(torch.cat([classes, odds], 1))
            owners.append(owner[::STRIDE])
        top, strip = torch.cat(tops).cpu().numpy(), np.concatenate(owners)  # one transfer
        favour = partial(self._favour, models, pyramid.pixels.device)
        tokens = decode_frames(top[:, :_CLASSES].astype(np.int64), top[:, _CLASSES:].astype(np.float64), strip, favour)
        frames = strip_widths(lines, TEXT_ROWS) // STRIDE
        middles = np.flatnonzero(strip >= 0)[frames.cumsum() - frames] + frames / 2 - 0.5
        return self._place(tokens, words, lines, line_of_word, middles)

    def _favour(self, models: Models, device: torch.device, texts: list[str]) -> np.ndarray:
        shares = models.word_frequencies(to_device(np.array(word_keys(texts), np.int32), device))
        return (1 + shares.cpu().numpy() / self.rarest) ** self.word_weight

    def _place(
        self, tokens: Tokens, words: Boxes, lines: Boxes, line_of_word: np.ndarray, middles: np.ndarray
    ) -> tuple[Texts, np.ndarray, np.ndarray]:
        """Give each token the height and tilt of the found words under it. `middles` are the lines' middle frames."""
        frame = STRIDE / TEXT_ROWS
        own = lines[line_of_word]
        along = own.locate(words.centre)[:, 0] / own.height / frame + middles[line_of_word]
        order = np.argsort(along, kind="stable")
        words, along, half = words[order], along[order], (words.length / own.height / frame / 2)[order]
        low = np.searchsorted(np.maximum.accumulate(along + half), tokens.first)
        count = np.searchsorted(np.maximum.accumulate(along - half), tokens.last) - low
        tokens, low, count = tokens[count > 0], low[count > 0], count[count > 0]
        under = Segments(np.repeat(np.arange(len(tokens)), count))
        rows = low[under.index] + np.arange(count.sum()) - under.starts[under.index]
        parts = words[rows]
        angle = under.mean(parts.angle, parts.length**2)
        centre, size = enclose(under, parts.centre, parts.size, angle)

        found = np.stack([under.min((along - half)[rows]), under.max((along + half)[rows])], 1)
        ends = np.stack([tokens.first, tokens.last], 1) + np.array([-1, 1]) * self.overhang / frame
        shared = np.append(low[1:] < (low + count)[:-1], False)[: len(low)]
        keeps = (np.abs(ends - found) < self.snap / frame) & ~np.stack([np.roll(shared, 1), shared], 1)
        moved = np.where(keeps, 0, ends - found) * frame * lines.height[tokens.strip, None]
        centre = centre + turn(moved.mean(1)[:, None] * (1, 0), angle)
        size = np.maximum(size + np.diff(moved) * (1, 0), 1)
        placed = Texts(
            lines.image[tokens.strip], centre, size, angle, under.mean(parts.score, parts.length), tokens.text
        )
        return placed, tokens.sureness, tokens.signs
