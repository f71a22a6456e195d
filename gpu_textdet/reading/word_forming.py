"""Choosing among rival glyphs and their readings. Height and context settle case, 0 and O, and 1, l and I."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gpu_textdet.detection.rows import Segments
from gpu_textdet.ops.kernels import kernel
from gpu_textdet.reading.glyphs import HEIGHT, Pieces

TWINS = ("oO0", "lI1", ",'", *(letter + letter.upper() for letter in "cpsuvwxz"))
"""Characters that a shape alone cannot tell apart."""
_SHARED_BY_SCRIPTS = "AΑА BΒВв EΕЕ HΗНн KΚКкκ MΜМм NΝ TΤТт YΥ aа eе yу 3Зз OΟОоο IΙ PΡРрρ CСс XΧХх ZΖ vν ΓГг ΠПп ΦФ"
_X_HEIGHT = 0.74
_LEAST_WIDTH = 0.35  # a sliver fits some thin glyph, so it must not come cheap
_MARK = 0  # the kind of punctuation, which leaves the context as it was


@dataclass(frozen=True)
class FormingConfig:
    """Costs are in units of the embedding's distance, and count for each height of width that a glyph covers."""

    height_weight: float = 0.25
    change: float = 0.03
    """Of going from letters to digits, from small letters to capitals, or to another script."""
    mark: float = 0.02
    """Of a punctuation mark."""
    cut: float = 0.2
    """Of cutting through a height of ink."""
    skip: float = 0.5
    """Of leaving a piece out as dirt."""
    twin: float = 0.015
    """Of taking a shape for its twin."""


def form_words(
    pieces: Pieces,
    costs: np.ndarray,
    alphabet: Sequence[str],
    spans: np.ndarray,
    is_short: np.ndarray,
    config: FormingConfig,
) -> tuple[list[str], np.ndarray]:
    """Each word's text and its mean cost, from the (N, C) costs of reading each piece as each character.

    `is_short` marks the words that are well under their line's height, and so are likely all small letters.
    """
    kinds, changes, twins = _grammar(tuple(alphabet))
    for group in twins:
        costs[:, group] = np.minimum(costs[:, group], costs[:, group].min(1, keepdims=True) + config.twin)
    costs = costs + config.mark * (kinds == _MARK)
    texts, mean_costs = [""] * len(is_short), np.full(len(is_short), np.inf)
    fixed = config.cut * pieces.ink_cut / HEIGHT
    groups, table = Segments(pieces.word), np.column_stack([pieces.first, pieces.stop, pieces.box])
    settings = changes * config.change, config.height_weight, config.skip
    for start, count in zip(groups.starts, groups.count, strict=True):
        own, word = slice(start, start + count), pieces.word[start]
        mean_costs[word], letters = _best_reading(
            table[own], costs[own], fixed[own], spans, kinds, *settings, is_short[word]
        )
        texts[word] = "".join(alphabet[letter] for letter in letters)
    return texts, mean_costs


@lru_cache(maxsize=8)
def _grammar(alphabet: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray, list[list[int]]]:
    """Each character's kind, the relative cost of each change of kind, and the groups of twins."""
    names = [_kind(text[0]) for text in alphabet]
    known = [("", "mark"), *sorted(set(names) - {("", "mark")})]
    changes = np.array([[_change(before, after) for after in known] for before in known])
    groups = [set(group) for group in (*TWINS, *_SHARED_BY_SCRIPTS.split())]
    groups += [{letter, letter.upper()} for letter in "жилцчшщъыьэюя"]  # small Cyrillic letters are small capitals
    groups = [set().union(*(other for other in groups if other & group)) for group in groups]
    twins = sorted({tuple(place for place, letter in enumerate(alphabet) if letter in group) for group in groups})
    return np.array([known.index(name) for name in names]), changes, [list(group) for group in twins if len(group) > 1]


def _kind(letter: str) -> tuple[str, str]:
    if not letter.isalpha():
        return "", "digit" if letter.isdigit() else "mark"
    return unicodedata.name(letter, "").partition(" ")[0], "capital" if letter.isupper() else "small"


def _change(before: tuple[str, str], after: tuple[str, str]) -> float:
    if before[1] == "mark":  # nothing came before
        return 0.2 * (after[1] == "digit")
    if before[0] and after[0] and before[0] != after[0]:
        return 2.0
    return {("capital", "small"): 0.3}.get((before[1], after[1]), float(before != after))


@kernel
def _best_reading(
    table: np.ndarray,
    costs: np.ndarray,
    fixed: np.ndarray,
    spans: np.ndarray,
    kinds: np.ndarray,
    changes: np.ndarray,
    height_weight: float,
    skip: float,
    is_short: bool,
) -> tuple[float, np.ndarray]:
    """Try two baselines, and the tallest glyph as a capital and as a small letter. Gives the cheapest reading."""
    first, stop = table[:, 0] - table[0, 0], table[:, 1] - table[0, 0]
    top, bottom = table[:, 3], table[:, 5]
    tall = bottom - top > 0.5 * (bottom - top).max()
    widths = np.zeros(stop.max() + 1)
    for piece in range(len(table)):
        if stop[piece] == first[piece] + 1:
            widths[stop[piece]] = (table[piece, 4] - table[piece, 2] + 3) / HEIGHT
    covered = np.cumsum(widths)
    best, letters = np.inf, np.zeros(0, np.int64)
    for baseline in (np.median(bottom[tall]), float(bottom[tall].min())):
        for reach in (1.0, _X_HEIGHT):
            capital = max(baseline - top[tall].min(), 1) / reach
            placed = np.empty_like(costs)
            for piece in range(len(table)):
                above, below = (baseline - top[piece]) / capital, (baseline - bottom[piece]) / capital
                weight = max(covered[stop[piece]] - covered[first[piece]], _LEAST_WIDTH)
                for letter in range(len(spans)):
                    miss = max(abs(above - spans[letter, 0]) - 0.06, 0) + max(abs(below - spans[letter, 1]) - 0.06, 0)
                    miss *= spans[letter, 0] != spans[letter, 1]
                    placed[piece, letter] = (costs[piece, letter] + height_weight * miss) * weight + fixed[piece]
            skips = (covered[stop] - covered[first]) * skip * (0.5 + np.minimum((bottom - top) / capital, 1))
            total, path = _viterbi(first, stop, placed, skips, kinds, changes)
            total += 0.2 * (reach == 1) if is_short else 0.02 * (reach < 1)
            if total < best - 1e-9:
                best, letters = total, path
    return best / covered[-1], letters


@kernel
def _viterbi(
    first: np.ndarray, stop: np.ndarray, costs: np.ndarray, skips: np.ndarray, kinds: np.ndarray, changes: np.ndarray
) -> tuple[float, np.ndarray]:
    """The cheapest way across the atoms. A state is an atom and the kind of the last letter or digit."""
    total = np.full((stop.max() + 1, len(changes)), np.inf)
    came = np.zeros((len(total), len(changes), 3), np.int64)
    total[0, _MARK] = 0
    for piece in range(len(first)):
        cheapest, choice = np.full(len(changes), np.inf), np.full(len(changes), -1)
        cheapest[_MARK] = skips[piece]
        for letter in range(len(kinds)):
            if costs[piece, letter] < cheapest[kinds[letter]]:
                cheapest[kinds[letter]], choice[kinds[letter]] = costs[piece, letter], letter
        for before in range(len(changes)):
            for kind in range(len(changes)):
                after = before if kind == _MARK else kind
                cost = total[first[piece], before] + cheapest[kind] + (changes[before, kind] if kind != _MARK else 0)
                if cost < total[stop[piece], after]:
                    total[stop[piece], after] = cost
                    came[stop[piece], after] = first[piece], before, choice[kind]
    atom, kind = len(total) - 1, total[-1].argmin()
    best, letters, count = total[atom, kind], np.empty(len(total), np.int64), 0
    while atom:
        atom, kind, letters[count] = came[atom, kind]
        count += letters[count] >= 0
    return best, letters[:count][::-1].copy()
