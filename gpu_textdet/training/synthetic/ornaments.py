"""Marks that keep text company but are not text."""

import math

from PIL import ImageDraw

from gpu_textdet.training.synthetic.dice import Dice

Box = tuple[float, float, float, float]
_ARROW = ((-1, -0.25), (0.1, -0.25), (0.1, -0.8), (1, 0), (0.1, 0.8), (0.1, 0.25), (-1, 0.25))
_HOUSE = ((-0.7, 1), (-0.7, 0), (-1, 0), (0, -1), (1, 0), (0.7, 0), (0.7, 1))
_FIGURE = (
    *((-0.6, -0.5), (0.6, -0.5), (0.8, 0.2), (0.35, -0.1), (0.45, 1), (0.15, 1)),
    *((0, 0.3), (-0.15, 1), (-0.45, 1), (-0.35, -0.1), (-0.8, 0.2)),
)


def draw_pictogram(dice: Dice, draw: ImageDraw.ImageDraw, x: float, y: float, radius: float) -> None:
    """An arrow, bullet, star, house, figure or logo around (x, y), sometimes on a badge."""
    fill = 255
    if dice.chance(0.3):
        draw.rounded_rectangle(_square(x, y, radius), radius * dice.choice((0, 0.3, 0.9)), fill)
        fill, radius = 0, 0.7 * radius
    elif radius > 8 and dice.chance(0.2):
        reach, width = 0.68 * radius, int(radius / 6)
        draw.ellipse(_square(x, y, radius), outline=fill, width=width)
        draw.line(_square(x, y, reach), fill, width)
        radius *= 0.6
    kind = dice.choice(("arrow", "arrow", "bullet", "star", "polygon", "logo", "logo", "house", "figure"))
    if kind == "bullet":
        draw.ellipse(_square(x, y, radius * dice.uniform(0.25, 0.8) * bool(fill) + 0.3), fill)
        return
    if kind == "figure":
        draw.ellipse(_square(x, y - 0.78 * radius, 0.22 * radius), fill)
    turn = dice.randrange(8) * math.pi / 4 if kind == "arrow" else 0
    outline = {"arrow": _ARROW, "house": _HOUSE, "figure": _FIGURE}.get(kind) or _spokes(dice, kind)
    corners = (complex(*point) * radius * complex(math.cos(turn), math.sin(turn)) for point in outline)
    draw.polygon([(x + corner.real, y + corner.imag) for corner in corners], fill)


def draw_row(dice: Dice, draw: ImageDraw.ImageDraw, box: Box) -> None:
    """A bar code, or a row of windows, bricks, bars, discs or pictograms: regular, like a line of text."""
    left, top, right, bottom = box
    height = bottom - top
    kind = dice.choice(("bar code", "windows", "bricks", "discs", "pictograms"))
    width = height * (dice.log_uniform(0.15, 2) if kind == "bricks" else 0.7 if kind == "windows" else 1)
    gap = height * dice.uniform(0.12, 0.6)
    while left + width <= right:
        if kind == "bar code":
            width, gap = (max(1.5, height / 25) * dice.randint(1, 3) for _ in range(2))
        if kind == "pictograms":
            draw_pictogram(dice, draw, left + height / 2, top + height / 2, height / 2)
        else:
            shape = draw.ellipse if kind == "discs" else draw.rectangle
            shape((left, top, left + max(width - 1, 0), bottom), 255)
        if kind == "windows":
            draw.line((left + width / 2, top, left + width / 2, bottom), 0, 1 + int(height / 16))
            draw.line((left, top + height / 2, left + width, top + height / 2), 0, 1 + int(height / 16))
        left += width + gap


def draw_frame(dice: Dice, draw: ImageDraw.ImageDraw, box: Box, margin: float, rounding: float) -> None:
    """A border, four screws or neither, in the outer `margin` of a box."""
    left, top, right, bottom = box
    if dice.chance(0.45):
        inset = margin * dice.choice((0, 0.25))
        inner = left + inset, top + inset, right - inset, bottom - inset
        draw.rounded_rectangle(inner, rounding, outline=255, width=1 + int(margin * dice.uniform(0.05, 0.4)))
    elif dice.chance(0.3):
        for x in (left + margin / 2, right - margin / 2):
            for y in (top + margin / 2, bottom - margin / 2):
                draw.ellipse(_square(x, y, margin / 4), 255)


def _square(x: float, y: float, radius: float) -> Box:
    return x - radius, y - radius, x + radius, y + radius


def _spokes(dice: Dice, kind: str) -> list[tuple[float, float]]:
    if kind == "star":
        lengths = [1, dice.uniform(0.4, 0.7)] * dice.randint(5, 9)
    elif kind == "polygon":
        lengths = [1] * dice.randint(3, 6)
    else:
        lengths = [dice.uniform(0.35, 1) for _ in range(dice.randint(7, 18))]
    step = math.tau / len(lengths)
    return [(r * math.sin(i * step), -r * math.cos(i * step)) for i, r in enumerate(lengths)]
