"""From the line reader's frames to words: their text, their place along the strip and how sure they are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gpu_textdet.detection.rows import Rows, Segments
from gpu_textdet.models.line_reader import ALPHABET
from gpu_textdet.ops.kernels import kernel
from gpu_textdet.results import plain

CONFIDENT = 0.93
"""A reading that is this sure is never given up for a commoner word. Nor is a number or a code."""
_BLANK, _SPACE = 0, ALPHABET.index(" ") + 1
_CODES = np.array([0, *map(ord, ALPHABET)])
_FOLDED = np.array([0, *map(ord, ALPHABET.lower())])
_IS_SIGN = np.array([False, *map(str.isalnum, ALPHABET)])
_IS_DIGIT = np.array([False, *map(str.isdigit, ALPHABET)])
_CASE = np.array([0, *(letter.isupper() - letter.islower() for letter in ALPHABET)])
_ALLOWED_FAVOUR = 100
_BEAM = 10
_NEGLIGIBLE = 0.004

Favour = Callable[[list[str]], np.ndarray]
"""Gives the factor by which each reading is likelier for being the word that it is."""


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


def decode_frames(
    classes: np.ndarray, odds: np.ndarray, strip: np.ndarray, favour: Favour, allowed: str | None = None
) -> Tokens:
    """Decode each frame's (T, K) best classes and their probabilities. `strip` is each frame's, or -1 in a gap.

    The best path gives the spaces. A beam search between them gives each word's rival readings.
    """
    best = np.where(strip < 0, _SPACE, classes[:, 0])
    parts = np.flatnonzero(best != _SPACE)
    stretch = (best == _SPACE).cumsum()
    emitted = parts[best[parts] != _BLANK]
    words = Segments(stretch[emitted])
    first, last = emitted[words.first], words.max(emitted)
    classes = _with_settled_case(classes, odds, emitted, words)
    starts, stops = (np.searchsorted(stretch[parts], stretch[first], side) for side in ("left", "right"))  # type: ignore[call-overload]
    token, chances, lengths, letters = _readings(classes[parts], odds[parts], starts, stops)

    joined, ends = _CODES[letters].astype(np.uint8).tobytes().decode(), lengths.cumsum().tolist()
    texts = np.array([joined[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)], object)
    # Readings that differ only in punctuation are one word.
    alike = Segments(np.unique([plain(text) for text in texts], return_inverse=True)[1] * len(first) + token)
    sureness, rivals = alike.sum(chances)[alike.index], Segments(token)
    owner = np.repeat(np.arange(len(token)), lengths)
    signs, digits = (np.bincount(owner, kind[letters], len(token)) for kind in (_IS_SIGN, _IS_DIGIT))
    likeliest, factor = np.lexsort((-sureness, token))[rivals.starts], np.ones(len(token))
    open_to_words = (sureness < CONFIDENT) & (digits <= 0.2 * signs)
    if len(unsure := np.flatnonzero(open_to_words[likeliest][token])):
        factor[unsure] = favour(texts[unsure].tolist())
    if allowed:
        unwanted = _IS_SIGN & ~np.isin(_FOLDED, list(map(ord, allowed.lower())))
        factor *= np.where(np.bincount(owner, unwanted[letters], len(token)) < signs.clip(max=1), _ALLOWED_FAVOUR, 1)
    unseen = np.maximum(1 - rivals.sum(chances), 0)
    sureness = sureness * factor / (rivals.sum(chances * factor) + unseen)[token]
    chosen = np.lexsort((-chances, -sureness, token))[rivals.starts]
    return Tokens(strip[first], first, last, texts[chosen], signs[chosen], sureness[chosen])


def _with_settled_case(classes: np.ndarray, odds: np.ndarray, emitted: np.ndarray, words: Segments) -> np.ndarray:
    """A letter whose case is in doubt takes that of the rest of its word, except that a first may stay a capital."""
    best, second = classes[emitted, 0], classes[emitted, 1]
    in_doubt = (_FOLDED[best] == _FOLDED[second]) & (odds[emitted, 1] > 0.02)
    in_doubt &= ~words.max(_IS_DIGIT[best])[words.index]  # a code may mix its cases
    is_first = emitted <= emitted[words.first][words.index] + 1  # a letter may last two frames
    vote = _CASE[best] * (odds[emitted, 0] - in_doubt * odds[emitted, 1]) * ~is_first
    others = np.sign(words.sum(vote)[words.index] - vote)
    changed = emitted[in_doubt & (others == -_CASE[best]) & ~(is_first & (others < 0))]
    classes = classes.copy()
    classes[changed, :2] = classes[changed, 1::-1]
    return classes


@kernel
def _readings(
    classes: np.ndarray, odds: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For every likely reading: its word, its probability and its length; and all their classes end to end."""
    token, lengths = np.empty(len(starts) * _BEAM, np.int64), np.empty(len(starts) * _BEAM, np.int64)
    chances, letters = np.empty(len(token)), np.empty(len(classes) * _BEAM, np.int64)
    count = used = 0
    for word in range(len(starts)):
        texts, sizes, mass = _beam_search(classes[starts[word] : stops[word]], odds[starts[word] : stops[word]])
        for beam in range(len(mass)):
            token[count], chances[count], lengths[count] = word, mass[beam], sizes[beam]
            letters[used : used + sizes[beam]] = texts[beam, : sizes[beam]]
            count, used = count + 1, used + sizes[beam]
    return token[:count], chances[:count], lengths[:count], letters[:used]


@kernel
def _beam_search(classes: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CTC prefix search, case aside. A prefix has a mass that ends in a blank, and one that ends in its last letter."""
    texts, spare = np.zeros((_BEAM, len(classes)), np.int64), np.zeros((_BEAM, len(classes)), np.int64)
    sizes, keys, mass, beams = np.zeros(_BEAM, np.int64), np.zeros(_BEAM, np.int64), np.zeros((_BEAM, 2)), 1
    room = 2 * _BEAM * classes.shape[1]
    grown, grown_mass = np.empty((room, 3), np.int64), np.empty((room, 3))  # key, parent and added class
    mass[0, 0] = 1
    for frame in range(len(classes)):
        count = 0
        for beam in range(beams):
            tail = _FOLDED[texts[beam, sizes[beam] - 1]] if sizes[beam] else -1
            for rank in range(classes.shape[1]):
                own, chance = classes[frame, rank], odds[frame, rank]
                if rank and chance < _NEGLIGIBLE:
                    break
                whole, longer = (mass[beam, 0] + mass[beam, 1]) * chance, keys[beam] * 131 + _FOLDED[own]
                if own in (_BLANK, _SPACE):
                    count = _add(grown, grown_mass, count, keys[beam], beam, 0, 0, whole)
                elif _FOLDED[own] == tail:
                    count = _add(grown, grown_mass, count, keys[beam], beam, 0, 1, mass[beam, 1] * chance)
                    count = _add(grown, grown_mass, count, longer, beam, own, 1, mass[beam, 0] * chance)
                else:
                    count = _add(grown, grown_mass, count, longer, beam, own, 1, whole)
        totals, old_sizes, beams = grown_mass[:count, 0] + grown_mass[:count, 1], sizes.copy(), 0
        least = totals.max() * _NEGLIGIBLE
        while beams < _BEAM and totals.max() >= least:
            row = totals.argmax()
            keys[beams], parent, added = grown[row]
            for place in range(old_sizes[parent]):
                spare[beams, place] = texts[parent, place]
            spare[beams, old_sizes[parent]], sizes[beams] = added, old_sizes[parent] + (added > 0)
            mass[beams, 0], mass[beams, 1], totals[row] = grown_mass[row, 0], grown_mass[row, 1], -1
            beams += 1
        texts, spare = spare, texts
    return texts[:beams], sizes[:beams], mass[:beams, 0] + mass[:beams, 1]


@kernel
def _add(
    grown: np.ndarray, mass: np.ndarray, count: int, key: int, parent: int, added: int, ending: int, amount: float
) -> int:
    """Add to a prefix's mass. It is spelled, in case, as its largest share was."""
    row = 0
    while row < count and grown[row, 0] != key:
        row += 1
    if row == count:
        mass[row, 0], mass[row, 1], mass[row, 2] = 0, 0, -1
    mass[row, ending] += amount
    if amount > mass[row, 2]:
        grown[row, 0], grown[row, 1], grown[row, 2], mass[row, 2] = key, parent, added, amount
    return max(count, row + 1)
