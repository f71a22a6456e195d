"""The order in which a person would read the lines."""

import numpy as np

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.detection.rows import Segments


def reading_order(lines: Boxes) -> np.ndarray:
    """Indices by photo, then by row from the top, then from the left, with each photo's tilt taken out."""
    photos = Segments(lines.image)
    tilt = photos.mean(lines.angle, lines.length**2)[photos.index]
    x, y = turn(lines.centre, -tilt).T
    down = np.lexsort((y, lines.image))
    height, opens_row = lines.height[down], np.ones(len(lines), bool)
    opens_row[1:] = np.diff(y[down]) > 0.5 * np.minimum(height[1:], height[:-1])
    opens_row[1:] |= np.diff(lines.image[down]) != 0
    return down[np.lexsort((x[down], opens_row.cumsum()))]
