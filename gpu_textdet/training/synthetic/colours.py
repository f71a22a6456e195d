"""Colours as signs use them: float32 RGB from 0 to 255."""

import colorsys

import numpy as np

from gpu_textdet.training.synthetic.dice import Dice

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def any_colour(dice: Dice) -> np.ndarray:
    whitish = dice.uniform(0, 0.2), dice.uniform(0.7, 1)
    blackish = dice.uniform(0, 0.5), dice.uniform(0, 0.25)
    vivid = dice.uniform(0.55, 1), dice.uniform(0.4, 1)
    muted = dice.uniform(0, 0.5), dice.uniform(0.25, 0.9)
    saturation, value = dice.choices([whitish, blackish, vivid, muted], [3, 2, 3, 2])[0]
    return 255 * np.array(colorsys.hsv_to_rgb(dice.random(), saturation, value), np.float32)


def contrasting(dice: Dice, ground: np.ndarray, contrast: float = 70) -> np.ndarray:
    """A colour at least `contrast` grey levels from the ground, or else black or white."""
    for _ in range(20):
        colour = any_colour(dice)
        if abs((colour - ground) @ LUMA) >= contrast:
            return colour
    return np.full(3, 255 * (ground @ LUMA < 128), np.float32)


def ink_colour(dice: Dice, ground: np.ndarray, clutter: float) -> np.ndarray:
    """A colour for text on a ground whose grey levels spread by `clutter`."""
    colour = contrasting(dice, ground, 60 + 2 * clutter)
    if clutter < 10 and dice.chance(0.13):
        return ground + (colour - ground) * dice.uniform(28, 60) / abs((colour - ground) @ LUMA)
    if clutter < 10 and dice.chance(0.07):
        hue_only = max((any_colour(dice) - ground for _ in range(6)), key=np.ptp)
        return np.clip(ground + hue_only - hue_only @ LUMA, 0, 255)
    return colour
