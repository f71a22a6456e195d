"""Setting words in lines and lines in a flat block, keeping the box of every character."""

import statistics
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image

from gpu_textdet.training.synthetic.dice import Dice
from gpu_textdet.training.synthetic.fonts import Glyph, glyph, has_lower_case
from gpu_textdet.training.synthetic.phrases import Case, Phrases


@dataclass(frozen=True)
class Style:
    """How a line is set. `size` is in pixels an em; `bold`, `tracking` and `word_gap` are in ems."""

    font: Path | None
    size: int
    case: Case
    bold: float = 0
    tracking: float = 0
    word_gap: float = 0.1
    dotted: bool = False
    stencil: bool = False


@dataclass
class FlatWord:
    """`boxes` has a row of left, top, right and bottom for each character."""

    text: str
    inks: list[Image.Image]
    boxes: np.ndarray


FlatLine = list[FlatWord]


def random_style(dice: Dice, font: Path | None, size: int, plain: bool) -> Style:
    cases: list[Case] = [str.upper, str.capitalize, str.lower]
    case = dice.choices(cases, [1, 2, 6] if plain else [4, 3.5, 2.5])[0]
    if plain:
        return Style(font, size, case, word_gap=dice.uniform(0.02, 0.16))
    spaced = dice.chance(0.25 if case is str.upper else 0.04)
    style = Style(
        font,
        size,
        case,
        bold=dice.choice((0.012, 0.025)) if dice.chance(0.2) else 0,
        tracking=dice.uniform(0.1, 0.55) if spaced else dice.triangular(-0.08, 0.08, 0),
        word_gap=dice.log_uniform(0.03, 0.45),
        stencil=dice.chance(0.025),
    )
    return replace(style, dotted=True, tracking=0.08) if size >= 30 and dice.chance(0.05) else style


def set_line(dice: Dice, phrases: Phrases, style: Style, width: float, most_words: int) -> FlatLine:
    """Words on the baseline y = 0 that fit in `width`, except that a line always has one character."""
    numeric = dice.chance(0.1)
    words: FlatLine = []
    for attempt in range(most_words + 2):
        text = phrases.word(dice, style.case, numeric)
        text = text if has_lower_case(style.font) else text.upper()
        room = width - (enclose(words)[2] + 0.3 * style.size if words else 0)
        fitting = int(room / style.size / (0.55 + style.tracking))
        if len(text) <= fitting or (not words and attempt >= 2):
            start = text.lstrip('("$') if len(text) > fitting else text
            words.append(_set_word((start or text)[: max(fitting, 1)], style))
            _space_words(words, style)
        if len(words) == most_words:
            break
    return words


def stack_lines(dice: Dice, lines: list[FlatLine], sizes: list[int]) -> None:
    """Move lines into a block whose ink starts at (0, 0)."""
    leading, alignment = dice.log_uniform(0.85, 1.8), dice.choice((0, 0, 0, 0.5, 0.5, 0.5, 1))
    extents = [enclose(line) for line in lines]
    width = max(right for _, _, right, _ in extents)
    baseline = floor = 0
    for index, (line, size, (_, top, right, bottom)) in enumerate(zip(lines, sizes, extents, strict=True)):
        baseline = max(baseline + round(leading * size), floor + 1 + size // 16 - top) if index else -top
        floor = baseline + bottom
        for word in line:
            word.boxes += (int(alignment * (width - right)), baseline) * 2


def enclose(words: list[FlatWord]) -> np.ndarray:
    """The box around all the characters of some words."""
    boxes = np.concatenate([word.boxes for word in words])
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def _set_word(text: str, style: Style) -> FlatWord:
    pen, inks, boxes = 0.0, [], []
    for character in text:
        ink, left, top, advance = _styled_glyph(character, style)
        left += round(pen)
        inks.append(ink)
        boxes.append((left, top, left + ink.width, top + ink.height))
        pen += advance + style.tracking * style.size
    return FlatWord(text, inks, np.array(boxes))


def _space_words(words: FlatLine, style: Style) -> None:
    """Lay words from x = 0, with gaps clearly wider than any between their letters."""
    gaps = [0, *(b[0] - a[2] for word in words for a, b in pairwise(word.boxes.tolist()))]
    least = max(1.6 * statistics.median(gaps) + 0.14 * style.size, 1.2 * max(gaps) + 0.09 * style.size)
    gap, pen = round(least + style.word_gap * style.size), 0
    for word in words:
        word.boxes[:, ::2] += pen - word.boxes[:, 0].min()
        pen = word.boxes[:, 2].max() + gap


def _styled_glyph(character: str, style: Style) -> Glyph:
    if style.dotted:
        return _dotted_glyph(character, style)
    drawn = glyph(style.font, style.size, character, style.bold)
    width, height = drawn.ink.size
    if not style.stencil or width < 0.4 * style.size or character in "TYIil1":
        return drawn
    ink, bridge = drawn.ink.copy(), 1 + style.size // 18
    ink.paste(0, ((width - bridge) // 2, 0, (width + bridge) // 2, height))
    return _cropped(drawn._replace(ink=ink))


def _dotted_glyph(character: str, style: Style) -> Glyph:
    """A tiny rendering with one round dot for each of its pixels."""
    pitch = style.size // 10
    ink, left, top, advance = glyph(style.font, 11, character)
    offsets = np.arange(pitch) - (pitch - 1) / 2
    dot = np.clip(0.43 * pitch + 0.5 - np.hypot(offsets, offsets[:, None]), 0, 1)
    levels = np.asarray(ink)
    dots = np.kron(levels >= 0.4 * levels.max(), 255 * dot).astype(np.uint8)
    return _cropped(Glyph(Image.fromarray(dots), left * pitch, top * pitch, advance * pitch))


def _cropped(loose: Glyph) -> Glyph:
    box = loose.ink.getbbox() or (0, 0, *loose.ink.size)
    return Glyph(loose.ink.crop(box), loose.left + box[0], loose.top + box[1], loose.advance)
