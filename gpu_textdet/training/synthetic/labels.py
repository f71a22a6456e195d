"""A scene and its labels.

A quad is a (4, 2) array of pixel edges, clockwise from the text's top left and tight on the letters' faces:
outlines and shadows lie outside it.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class SceneWord:
    """`characters` holds one quad for each character of `text`.

    A word is not `legible` when it is cut by the frame, mostly hidden, too small or too faint.
    """

    text: str
    quad: np.ndarray
    characters: np.ndarray
    legible: bool


@dataclass(frozen=True, eq=False)
class SceneLine:
    quad: np.ndarray
    words: tuple[SceneWord, ...]


@dataclass(frozen=True, eq=False)
class Scene:
    """`pixels` is (H, W, 3) uint8 RGB. No two lines overlap."""

    pixels: np.ndarray
    lines: tuple[SceneLine, ...]
