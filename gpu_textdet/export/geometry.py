"""Quads in the whole pixels that several formats ask for."""

import math

from gpu_textdet.results import Box, Page, Quad, bounding_box


def box_inside(quad: Quad, page: Page) -> Box:
    """The upright box around a quad, cut to the picture and at least a pixel in size."""
    left, top, right, bottom = bounding_box(quad)
    return (
        min(max(left, 0), page.width - 1),
        min(max(top, 0), page.height - 1),
        min(max(right, 1), page.width),
        min(max(bottom, 1), page.height),
    )


def whole_corners(quad: Quad, separator: str) -> str:
    """
    >>> whole_corners(((0.5, 1), (9.4, 1), (9, 5), (-1, 5)), ",")
    '1,1,9,1,9,5,-1,5'
    """
    return separator.join([f"{math.floor(x + 0.5)}{separator}{math.floor(y + 0.5)}" for x, y in quad])
