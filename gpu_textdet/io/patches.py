"""Cutting a rectangle out of a picture."""

import numpy as np
from PIL import Image


def cut_patch(pixels: np.ndarray, left: int, top: int, right: int, bottom: int) -> Image.Image:
    """Past the picture's edge its last pixels repeat: a black bar would look like a letter."""
    height, width = pixels.shape[:2]
    if min(left, top, width - right, height - bottom) >= 0:
        return Image.fromarray(pixels[top:bottom, left:right])
    rows, columns = np.arange(top, bottom).clip(0, height - 1), np.arange(left, right).clip(0, width - 1)
    return Image.fromarray(pixels[np.ix_(rows, columns)])
