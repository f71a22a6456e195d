"""Painting a sign's masks on its ground: panels, lettering effects and things in front."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageStat

from gpu_textdet.training.synthetic.colours import any_colour, contrasting, ink_colour
from gpu_textdet.training.synthetic.dice import Dice
from gpu_textdet.training.synthetic.grounds import flat, surface

_EFFECTS = {"none": 66, "outline": 8, "hollow": 4, "shadow": 8, "extrusion": 6, "relief": 6}
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)


def clutter(ground: Image.Image) -> float:
    """The spread of a ground's grey levels."""
    return ImageStat.Stat(ground.convert("L")).stddev[0]


def paint_panel(dice: Dice, ground: Image.Image, panel: Image.Image, em: float, plain: bool) -> None:
    colour = any_colour(dice)
    if not plain and dice.chance(0.4):
        ground.paste(_BLACK, mask=_faded(_shifted(panel, em / 12, em / 10), 0.5))
    ground.paste(flat(colour, ground.size) if plain else surface(dice, colour, ground.size), mask=panel)


def calm(dice: Dice, ground: Image.Image, letters: Image.Image, em: float) -> None:
    """Fade a busy photo behind its text, as a designer would."""
    spread, tolerated = clutter(ground), dice.uniform(14, 32)
    if spread > tolerated:
        halo = letters.filter(ImageFilter.BoxBlur(em / 2)).point(lambda level: min(255, 8 * level))
        ground.paste(flat(_mean_colour(ground), ground.size), mask=_faded(halo, 1 - tolerated / spread))


def paint_lettering(
    dice: Dice, ground: Image.Image, ink: Image.Image, characters: np.ndarray, em: float, plain: bool
) -> None:
    """Paint the mask `ink`, whose letters have the quads `characters` and `em` pixels an em."""
    behind = _mean_colour(ground, ink)
    if plain:
        ground.paste(flat(contrasting(dice, behind, 110), ground.size), mask=ink)
        return
    spread = ImageStat.Stat(ground.convert("L"), ink).stddev[0]
    colour = ink_colour(dice, behind, spread)
    effect = dice.choices(list(_EFFECTS), list(_EFFECTS.values()))[0] if em > 20 else "none"
    angle, depth = dice.uniform(0, math.tau), max(1.2, em * dice.uniform(0.02, 0.07))
    dx, dy = depth * math.cos(angle), depth * math.sin(angle)
    if effect == "relief" and spread < 12:
        for light, sign in ((_WHITE, 0.7), (_BLACK, -0.7)):
            edge = ImageChops.subtract(ink, _shifted(ink, sign * dx, sign * dy))
            ground.paste(light, mask=_faded(edge.filter(ImageFilter.BoxBlur(0.5)), dice.uniform(0.4, 0.8)))
        ground.paste(_BLACK, mask=_faded(ink, dice.uniform(0, 0.15)))
        return
    if effect == "outline":
        grown = ink.filter(ImageFilter.GaussianBlur(0.6 * depth)).point(lambda level: min(255, 6 * level))
        ground.paste(flat(contrasting(dice, colour), ground.size), mask=grown)
    elif effect == "hollow" and em > 36:
        core = ink.filter(ImageFilter.BoxBlur(max(1, depth / 3))).point(lambda level: max(0, 5 * level - 1020))
        ink = ImageChops.subtract(ink, core)
    elif effect == "shadow":
        shadow = _shifted(ink, dx, abs(dy)).filter(ImageFilter.BoxBlur(dice.uniform(0, depth)))
        ground.paste(_BLACK, mask=_faded(shadow, dice.uniform(0.4, 0.9)))
    elif effect == "extrusion":
        side = flat(colour * 0.45 if dice.chance(0.6) else contrasting(dice, colour), ground.size)
        for step in (0.4, 0.8, 1.2):
            ground.paste(side, mask=_shifted(ink, step * dx, step * dy))
    if em > 20 and dice.chance(0.1):
        wear = dice.clouds(ink.size, max(1.5, em * dice.uniform(0.03, 0.15))) + dice.uniform(0.9, 1.5)
        ink = ImageChops.multiply(ink, Image.fromarray(500 * wear).convert("L"))
    ground.paste(_fill(dice, colour, behind, characters, ground.size), mask=ink)


def draw_fence(dice: Dice, size: tuple[int, int]) -> Image.Image:
    """The mask of a few wires, railings or a mesh."""
    mask = Image.new("L", size)
    draw, reach, width = ImageDraw.Draw(mask), sum(size), dice.randint(1, 4)
    pitch = dice.uniform(10, 25) * width + dice.choice((0, 0, 150))
    for lean in dice.choice(((0.03,), (1, -1), (dice.uniform(-1, 1),))):
        for x in np.arange(-reach, reach, pitch):
            draw.line((x, 0, x + lean * size[1], size[1]), 255, width)
    return mask.filter(ImageFilter.BoxBlur(0.5))


def _fill(
    dice: Dice, colour: np.ndarray, behind: np.ndarray, characters: np.ndarray, size: tuple[int, int]
) -> Image.Image:
    fill = surface(dice, colour, size) if dice.chance(0.35) else flat(colour, size)
    if dice.chance(0.04):
        draw = ImageDraw.Draw(fill)
        for quad in characters:
            draw.polygon(quad.ravel().tolist(), tuple(int(level) for level in contrasting(dice, behind)))
    elif dice.chance(0.07):
        fill.paste(flat(contrasting(dice, behind), size), mask=Image.linear_gradient("L").resize(size))
    return fill


def _mean_colour(ground: Image.Image, mask: Image.Image | None = None) -> np.ndarray:
    return np.array(ImageStat.Stat(ground, mask).mean, np.float32)


def _shifted(mask: Image.Image, dx: float, dy: float) -> Image.Image:
    left, top = -round(dx), -round(dy)
    return mask.crop((left, top, left + mask.width, top + mask.height))


def _faded(mask: Image.Image, opacity: float) -> Image.Image:
    return mask.point(lambda level: level * opacity)
