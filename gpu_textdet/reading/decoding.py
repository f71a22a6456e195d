"""From the line reader's frames to words: their text, their place along the strip and how sure they are."""

from dataclasses import dataclass

import numpy as np

from gpu_textdet.detection.rows import Rows, Segments
from gpu_textdet.models.line_reader import ALPHABET

_BLANK, _SPACE = 0, ALPHABET.index(" ") + 1
_LETTERS = np.array(["", *ALPHABET])
_MEANING = np.array([0, *(ord(c.lower()) if c.isalnum() or c == " " else 0 for c in ALPHABET)])
"""Classes with the same number differ only in case, or are punctuation or blank."""


@dataclass(frozen=True)
class Tokens(Rows):
    strip: np.ndarray
    first: np.ndarray
    """This and the next are the frames of its first and last character, counted through all strips."""
    last: np.ndarray
    text: np.ndarray
    signs: np.ndarray
    """How many letters and digits it has."""
    sureness: np.ndarray
    """The probability that those are right, case aside."""


def decode_frames(classes: np.ndarray, odds: np.ndarray, strip: np.ndarray) -> Tokens:
    """Greedy CTC decoding of each frame's (T, 2) best classes and their probabilities. `strip` is -1 in gaps."""
    best = np.where(strip < 0, _SPACE, classes[:, 0])
    emitted = np.flatnonzero((best != np.roll(best, 1)) & (best != _BLANK) & (best != _SPACE))
    word = (best == _SPACE).cumsum()
    tokens = Segments(word[emitted])

    # Doubt about which of two frames a character falls in is no doubt about the character.
    meaning, second = _MEANING[best], _MEANING[classes[:, 1]]
    before, after = np.roll(meaning, 1), np.roll(meaning, -1)
    shifts = ((second == before) | (second == after)) & (before != after) & (meaning == 0)
    is_held = (before == meaning) | (after == meaning)
    is_passed_on = (np.roll(second, 1) == meaning) | (np.roll(second, -1) == meaning)
    handed = np.where(is_held, 1, is_passed_on * np.maximum(np.roll(odds[:, 1], 1), np.roll(odds[:, 1], -1)))
    harmless = np.where(meaning == second, 1, np.where(meaning == 0, shifts, (second == 0) * handed))
    doubt = -np.log(np.clip(odds[:, 0] + odds[:, 1] * harmless, 1e-6, 1)) * (best != _SPACE)

    letters, starts = "".join(_LETTERS[best[emitted]]), tokens.starts.tolist()
    texts = [letters[start : start + count] for start, count in zip(starts, tokens.count.tolist(), strict=True)]
    first = emitted[tokens.first]
    signs, sureness = tokens.sum((meaning[emitted] > 0) * 1), np.exp(-np.bincount(word, doubt)[word[first]])
    return Tokens(strip[first], first, tokens.max(emitted), np.array(texts, object), signs, sureness)
