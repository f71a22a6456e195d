"""A block of text with its ornaments and panel, seen from the front."""

from dataclasses import dataclass

from PIL import Image, ImageDraw

from gpu_textdet.training.synthetic.dice import Dice
from gpu_textdet.training.synthetic.ornaments import draw_frame, draw_pictogram, draw_row
from gpu_textdet.training.synthetic.typesetting import FlatLine, enclose


@dataclass(frozen=True)
class Sign:
    """Three masks of one size, and the lines whose boxes refer to them."""

    letters: Image.Image
    ornaments: Image.Image
    panel: Image.Image
    lines: list[FlatLine]


def make_sign(dice: Dice, lines: list[FlatLine], em: int, on_panel: bool) -> Sign:
    """Surround stacked lines, whose text has about `em` pixels an em, with margins and ornaments."""
    words = [word for line in lines for word in line]
    width, height = enclose(words)[2:].tolist()
    margin = 3 + int(em * (dice.log_uniform(0.22, 0.9) if on_panel else 0.18))
    before, after, below = (int(em * dice.uniform(1, 2)) * dice.chance(odds) for odds in (0.17, 0.12, 0.13))
    size = before + width + after + 2 * margin, height + below + 2 * margin
    letters, ornaments, panel = (Image.new("L", size) for _ in range(3))
    for word in words:
        word.boxes += (margin + before, margin) * 2
        for ink, box in zip(word.inks, word.boxes.tolist(), strict=True):
            letters.paste(255, box, ink)

    draw = ImageDraw.Draw(ornaments)
    share = dice.uniform(0.25, 0.4)
    for index, line in enumerate(lines):
        left, top, right, bottom = enclose(line).tolist()
        for room, x in ((before, left - 0.6 * before), (after, right + 0.6 * after)):
            if room and (index == 0 or dice.chance(0.5)):
                draw_pictogram(dice, draw, x, (top + bottom) / 2, min(share * room, 0.65 * (bottom - top)))
        floor = enclose(lines[index + 1])[1] if index + 1 < len(lines) else bottom + margin
        if floor - bottom > 0.15 * em and dice.chance(0.07):
            y = bottom + (floor - bottom) * dice.uniform(0.15, 0.5)
            draw.line((left, y, right, y), 255, 1 + int(em * dice.uniform(0, 0.07)))
    if below:
        draw_row(dice, draw, (margin, margin + height + 0.4 * below, size[0] - margin, size[1] - margin))
    if on_panel:
        edge, rounding = (1, 1, size[0] - 2, size[1] - 2), margin * dice.choice((0, 0, 0.5, 1))
        ImageDraw.Draw(panel).rounded_rectangle(edge, rounding, 255)
        draw_frame(dice, draw, edge, margin, rounding)
    return Sign(letters, ornaments, panel, lines)
