"""Reading with the line reader, which also decides what is text, where words end and where their gaps are."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from gpu_textdet.detection.boxes import Boxes, Texts, enclose, turn
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.overlaps import keep_best
from gpu_textdet.detection.rows import Segments
from gpu_textdet.detection.strips import snapped, strip_widths, strips_in_chunks
from gpu_textdet.detection.words import recalibrated
from gpu_textdet.models.bundle import Models
from gpu_textdet.models.line_reader import TEXT_ROWS
from gpu_textdet.models.strip_network import STRIDE
from gpu_textdet.models.word_frequencies import word_keys
from gpu_textdet.ops.kernels import to_device
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.reading.decoding import Tokens, decode_frames

_CLASSES = 5  # of each frame, that go to the host
_SYMBOLS = np.array(list("&$%+=#@/-*<>"), object)


@dataclass(frozen=True)
class Readings(Texts):
    """With the word finder's scores, and `Tokens`' counts and sureness."""

    signs: np.ndarray
    sureness: np.ndarray


@dataclass(frozen=True)
class LineReading:
    """Lengths are in text heights."""

    min_candidate_score: float = 0.2
    margin: float = 0.5
    """How far beyond a line's ends it is read."""
    overhang: float = 0.3
    """From the frame of a word's outermost character to the word's end."""
    snap: float = 0.7
    """A word keeps the word finder's end if its reading ends within this distance."""
    sure: float = 0.9
    """A word that is read less surely is read again, alone."""
    evidence: tuple[float, float, float] = (0.3, 2.5, 0.7)
    """What a reading adds to the logit of being text: a constant, and factors of its sureness and its log length."""
    illegible: float = 0.6
    """The share of its score that a word keeps if its reading is hopeless."""
    lonely: float = 1.5
    """What a word loses from that logit if its photo has no sure word, as most such photos have no text."""
    temper: float = 0.6
    """The slope on the final logit that makes the scores match how often words are right."""
    rarest: float = 1e-7
    """The share of all words at which a known word is no likelier than an unknown one."""
    word_weight: float = 0.5
    """The power of a word's frequency in the choice among unsure readings."""

    def __call__(self, pyramid: Pyramid, words: Boxes, models: Models, allowed: str | None) -> Texts:
        if not len(words):
            return Texts.of(words, [], words.score)
        read = partial(self._read, pyramid, models, allowed)
        found = read(words, *join_words(words), self.margin)
        if len(alone := found[found.sureness < self.sure]):
            found = Readings.concatenate([found, read(alone, alone, np.arange(len(alone)), 0.3)])
        return self.judge(found)

    def judge(self, found: Readings) -> Texts:
        """Score the rival readings, and keep the best in each place."""
        constant, by_sureness, by_length = self.evidence
        added = constant + by_sureness * (found.sureness - 1) + by_length * np.log(np.clip(found.signs, 1, 6) / 3)
        is_sure = recalibrated(found.score, 1, added) > 0.9
        added -= self.lonely * ~np.isin(found.image, found.image[is_sure])
        score = recalibrated(found.score, 1, added) * (self.illegible + (1 - self.illegible) * found.sureness)
        words = Texts.of(found, found.text.tolist(), recalibrated(score, self.temper, 0))
        return keep_best(words, score * (found.signs + 0.1) ** 0.15)

    def _read(
        self,
        pyramid: Pyramid,
        models: Models,
        allowed: str | None,
        words: Boxes,
        lines: Boxes,
        line_of_word: np.ndarray,
        margin: float,
    ) -> Readings:
        lines = snapped(lines).grown(margin)
        tops, owners = [], []
        for inputs, owner in strips_in_chunks(pyramid, lines, TEXT_ROWS):
            odds, classes = models.line_reader(*inputs)[0].softmax(1).topk(_CLASSES)
            tops.append(torch.cat([classes, odds], 1))
            owners.append(owner[::STRIDE])
        top, strip = torch.cat(tops).cpu().numpy(), np.concatenate(owners)  # one transfer
        favour = partial(self._favour, models, pyramid.pixels.device)
        tokens = decode_frames(
            top[:, :_CLASSES].astype(np.int64), top[:, _CLASSES:].astype(np.float64), strip, favour, allowed
        )
        # A symbol counts beside words. Alone, it is more likely a scratch.
        among_words = np.bincount(tokens.strip, tokens.signs, len(lines))[tokens.strip] > 0
        tokens = tokens[(tokens.signs > 0) | (among_words & np.isin(tokens.text, _SYMBOLS))]
        frames = strip_widths(lines, TEXT_ROWS) // STRIDE
        middles = np.flatnonzero(strip >= 0)[frames.cumsum() - frames] + frames / 2 - 0.5
        return self._place(tokens, words, lines, line_of_word, middles)

    def _favour(self, models: Models, device: torch.device, texts: list[str]) -> np.ndarray:
        shares = models.word_frequencies(to_device(np.array(word_keys(texts), np.int32), device))
        return (1 + shares.cpu().numpy() / self.rarest) ** self.word_weight

    def _place(
        self, tokens: Tokens, words: Boxes, lines: Boxes, line_of_word: np.ndarray, middles: np.ndarray
    ) -> Readings:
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
        score = under.mean(parts.score, parts.length)
        return Readings(
            lines.image[tokens.strip], centre, size, angle, score, tokens.text, tokens.signs, tokens.sureness
        )
