"""Composing scenes: where signs go, and which of their words can still be read in the end."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops

from gpu_textdet.training.synthetic import camera, grounds, painting
from gpu_textdet.training.synthetic.colours import any_colour
from gpu_textdet.training.synthetic.dice import Dice
from gpu_textdet.training.synthetic.fonts import font_weights
from gpu_textdet.training.synthetic.geometry import corners, project, random_view, scale_and_shift, warp
from gpu_textdet.training.synthetic.labels import Scene, SceneLine, SceneWord
from gpu_textdet.training.synthetic.phrases import Phrases
from gpu_textdet.training.synthetic.signs import Sign, make_sign
from gpu_textdet.training.synthetic.typesetting import FlatLine, enclose, random_style, set_line, stack_lines

Box = tuple[int, int, int, int]

_SMALLEST_EM, _LARGEST_EM = 12, 280
"""Pixels an em; capitals are about 0.7 of it."""
_LEGIBLE_HEIGHT = 6.5
_LEGIBLE_CONTRAST = 18
"""Levels by which a character must change the picture."""
_CHANGE_WEIGHTS = (0.38, 0.46, 0.2, 0)
"""What a change of red, green and blue counts for: flatter than luma, so that hue alone can be legible."""


class SceneMaker:
    """Paints labelled scenes. With no fonts, background photos or words, it uses built-in ones.

    >>> scene = SceneMaker(fonts=[]).make(seed=0, size=(320, 240))
    >>> scene.pixels.shape, scene.lines[0].quad.shape
    ((240, 320, 3), (4, 2))
    """

    def __init__(self, fonts: Sequence[Path], backgrounds: Sequence[Path] = (), *word_lists: Sequence[str]) -> None:
        self._fonts: list[Path | None] = [*fonts] or [None]
        self._cumulative_weights = list(accumulate(font_weights(self._fonts)))
        self._backgrounds = list(backgrounds)
        self._phrases = Phrases(*word_lists)

    def make(self, seed: int, size: tuple[int, int] = (640, 480)) -> Scene:
        """The scene of this seed, `size` being its width and height."""
        dice = Dice(int(seed))
        page = dice.chance(0.12)
        picture, trace = self._ground(dice, size, page), Image.new("L", size)
        overhang = int(0.06 * min(size)) if dice.chance(0.25) else 0
        free = [(-overhang, -overhang, size[0] + overhang, size[1] + overhang)]
        placed: list[tuple[FlatLine, np.ndarray]] = []
        for wanted_em in _text_sizes(dice, page):
            rooms = [room for room in free if _largest_em(room) >= _SMALLEST_EM]
            if not rooms:
                break
            room = dice.choices(rooms, [_largest_em(room) ** 3 for room in rooms])[0]
            em = min(wanted_em, _largest_em(room))
            sign, scale = self._sign(dice, em, room, page)
            view = scale_and_shift(scale) @ (np.eye(3) if page else random_view(dice, sign.panel.size))
            view, box, shrinkage = _place(dice, sign, view, room, picture)
            _paint(dice, sign, view, box, picture, trace, em * shrinkage, page)
            placed += [(line, view) for line in sign.lines]
            free.remove(room)
            free += _around(box, room)

        if not page and dice.chance(0.07):
            fence = painting.draw_fence(dice, size)
            picture.paste(grounds.flat(any_colour(dice), size), mask=fence)
            trace.paste(0, mask=fence)
        if not page or dice.chance(0.3):
            picture, trace = camera.photograph(dice, picture, trace)
        elif dice.chance(0.3):
            picture = camera.compress(dice, picture)
        visible = np.asarray(trace) >= _LEGIBLE_CONTRAST
        lines = (_label(line, view, visible) for line, view in placed)
        in_frame = (line for line in lines if (line.quad.max(0) > 0).all() and (line.quad.min(0) < size).all())
        return Scene(np.array(picture), tuple(in_frame))

    def _ground(self, dice: Dice, size: tuple[int, int], page: bool) -> Image.Image:
        if page:
            return grounds.page_ground(dice, size)
        if self._backgrounds and dice.chance(0.8):
            return grounds.photo_ground(dice, dice.choice(self._backgrounds), size)
        return grounds.painted_ground(dice, size)

    def _sign(self, dice: Dice, em: float, room: Box, page: bool) -> tuple[Sign, float]:
        """A sign that roughly fits the room, and the scale that brings its text to `em` pixels an em."""
        # Small text is drawn large and shrunk by the warp. Few distinct sizes keep the glyph cache useful.
        size = 6 * round(em / 4) if em < 40 else 8 * round(em / 8)
        scale = em / size
        width = (room[2] - room[0]) / scale * dice.uniform(0.65, 0.95) - 0.4 * size
        count = dice.randint(2, 9) if page else dice.choice((1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6))
        count = min(count, max(1, int((room[3] - room[1]) / em / 1.6)))
        most_words = dice.randint(3, 10) if page else dice.choice((1, 2, 2, 3, 4, 5))
        style = random_style(dice, self._font(dice), size, page)
        lines, sizes = [], []
        for index in range(count):
            if index and dice.chance(0.08 if page else 0.3):
                font = self._font(dice) if dice.chance(0.5) else style.font
                other_size = max(size * dice.uniform(0.45, 1.2), _SMALLEST_EM / scale)
                style = random_style(dice, font, round(other_size), page)
            words = dice.randint(max(1, most_words - 2), most_words)
            lines.append(set_line(dice, self._phrases, style, width, words))
            sizes.append(style.size)
        stack_lines(dice, lines, sizes)
        return make_sign(dice, lines, min(sizes), on_panel=dice.chance(0.2 if page else 0.55)), scale

    def _font(self, dice: Dice) -> Path | None:
        return dice.choices(self._fonts, cum_weights=self._cumulative_weights)[0]


def _text_sizes(dice: Dice, page: bool) -> list[float]:
    """Pixels an em for each sign, largest first, while there is still room."""
    if page:
        return [dice.log_uniform(14, 40), *(dice.log_uniform(_SMALLEST_EM, 19) for _ in range(7))]
    if dice.chance(0.1):
        return [dice.log_uniform(110, _LARGEST_EM) for _ in range(dice.randint(1, 2))]
    sizes = [dice.log_uniform(_SMALLEST_EM + 1, dice.choice((70, 160))) for _ in range(dice.randint(4, 9))]
    return sorted(sizes, reverse=True)


def _largest_em(room: Box) -> float:
    return min((room[2] - room[0]) / 2.8, (room[3] - room[1]) / 1.6)


def _place(dice: Dice, sign: Sign, view: np.ndarray, room: Box, picture: Image.Image) -> tuple[np.ndarray, Box, float]:
    """Shrink a sign to fit the room and move it to a calm spot: its view, its box, and the factor used."""
    outline = project(view, corners((0, 0, *sign.panel.size)))
    shrinkage = float(min(1, *((np.subtract(room[2:], room[:2]) - 1) / np.ptp(outline, axis=0))))
    width, height = (int(side * shrinkage) + 1 for side in np.ptp(outline, axis=0))
    spots = [(dice.randint(room[0], room[2] - width), dice.randint(room[1], room[3] - height)) for _ in range(4)]
    boxes = [(x, y, x + width, y + height) for x, y in spots]
    box = boxes[0] if sign.panel.getbbox() else min(boxes, key=lambda box: painting.clutter(picture.crop(box)))
    return scale_and_shift(shrinkage, *(box[:2] - shrinkage * outline.min(0))) @ view, box, shrinkage


def _around(box: Box, room: Box) -> list[Box]:
    """What is left of a room above, below and beside a box."""
    left, top, right, bottom = room
    beside = [(left, box[1], box[0], box[3]), (box[2], box[1], right, box[3])]
    return [(left, top, right, box[1]), (left, box[3], right, bottom), *beside]


def _paint(
    dice: Dice,
    sign: Sign,
    view: np.ndarray,
    box: Box,
    picture: Image.Image,
    trace: Image.Image,
    em: float,
    plain: bool,
) -> None:
    """Paint a sign on the picture, and record in `trace` how much its lettering changed each pixel."""
    left, top = max(box[0], 0), max(box[1], 0)
    right, bottom = min(box[2], picture.width), min(box[3], picture.height)
    if right <= left or bottom <= top:
        return
    ground = picture.crop((left, top, right, bottom))
    view = scale_and_shift(1, -left, -top) @ view
    letters, ornaments, panel = (warp(m, view, ground.size) for m in (sign.letters, sign.ornaments, sign.panel))
    if letters.getbbox() is None:
        return
    if panel.getbbox():
        painting.paint_panel(dice, ground, panel, em, plain)
    else:
        painting.calm(dice, ground, letters, em)
    bare = ground.copy()
    characters = project(view, corners(np.concatenate([word.boxes for line in sign.lines for word in line])))
    painting.paint_lettering(dice, ground, ImageChops.lighter(letters, ornaments), characters, em, plain)
    picture.paste(ground, (left, top))
    trace.paste(ImageChops.difference(ground, bare).convert("L", _CHANGE_WEIGHTS), (left, top))


def _label(line: FlatLine, view: np.ndarray, visible: np.ndarray) -> SceneLine:
    words = []
    for word in line:
        quad, characters = project(view, corners(enclose([word]))), project(view, corners(word.boxes))
        words.append(SceneWord(word.text, quad, characters, _is_legible(quad, characters, visible)))
    return SceneLine(project(view, corners(enclose(line))), tuple(words))


def _is_legible(quad: np.ndarray, characters: np.ndarray, visible: np.ndarray) -> bool:
    cut = (quad < 0).any() or (quad > visible.shape[::-1]).any()
    if cut or np.linalg.norm(quad[3] + quad[2] - quad[1] - quad[0]) / 2 < _LEGIBLE_HEIGHT:
        return False
    boxes = np.hstack([np.floor(characters.min(1)), np.ceil(characters.max(1))]).astype(int).clip(0)
    crops = [visible[top:bottom, left:right] for left, top, right, bottom in boxes.tolist()]
    return sum(bool(np.count_nonzero(crop) > 0.07 * crop.size) for crop in crops) >= 0.75 * len(crops)
