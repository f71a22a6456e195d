"""What lies behind the text: photos, painted walls and the surfaces of signs."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from gpu_textdet.training.synthetic.colours import any_colour, contrasting
from gpu_textdet.training.synthetic.dice import Dice
from gpu_textdet.training.synthetic.ornaments import draw_row

Size = tuple[int, int]


def flat(colour: np.ndarray, size: Size) -> Image.Image:
    return Image.new("RGB", size, tuple(int(level) for level in colour.clip(0, 255)))


def surface(dice: Dice, colour: np.ndarray, size: Size) -> Image.Image:
    """Paint, stone, wood or brushed metal."""
    if dice.chance(0.4):
        return flat(colour, size)
    shade = dice.ramp(size) * (dice.uniform(0, 45) / max(size))
    if dice.chance(0.55):
        grain = dice.clouds(size, dice.log_uniform(1.5, 25), dice.choice((1, 1, 12)))
        shade += grain * dice.log_uniform(2, 13)
    bands = [Image.fromarray(shade + level).convert("L") for level in colour]
    return Image.merge("RGB", bands)


def photo_ground(dice: Dice, path: Path, size: Size) -> Image.Image:
    """A random crop of a photo."""
    with Image.open(path) as photo:
        photo.draft("RGB", size)
        scale = min(photo.width / size[0], photo.height / size[1]) * dice.uniform(0.45, 0.999)
        width, height = size[0] * scale, size[1] * scale
        left, top = dice.uniform(0, photo.width - width), dice.uniform(0, photo.height - height)
        crop = photo.convert("RGB").resize(size, Image.Resampling.BILINEAR, (left, top, left + width, top + height))
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if dice.chance(0.5) else crop


def painted_ground(dice: Dice, size: Size) -> Image.Image:
    """A wall with a few slabs, edges and rows of windows or bricks."""
    colour = any_colour(dice)
    ground = surface(dice, colour, size)
    for _ in range(dice.randint(0, 4)):
        mask = Image.new("L", size)
        draw = ImageDraw.Draw(mask)
        (left, right), (top, bottom) = (sorted(dice.uniform(-0.2, 1.2) * side for _ in "ab") for side in size)
        if dice.chance(0.4):
            height = dice.log_uniform(8, 60)
            for y in np.arange(top, bottom, height * dice.uniform(1.15, 1.8))[:4]:
                draw_row(dice, draw, (left, y, right, y + height))
        elif dice.chance(0.5):
            draw.line((left, top, dice.choice((left, right)), bottom), 255, dice.randint(1, 14))
        else:
            dice.choice((draw.rectangle, draw.rectangle, draw.ellipse))((left, top, right, bottom), 255)
        ground.paste(flat(contrasting(dice, colour, 15), size), mask=mask)
    return ground


def page_ground(dice: Dice, size: Size) -> Image.Image:
    """Paper, or a light or dark window."""
    level = dice.uniform(10, 55) if dice.chance(0.25) else dice.uniform(225, 270)
    return flat(level + 3 * dice.noise(3), size)
