"""Integrating the lines of two methods (Tonouchi et al., 3.3)."""

from typing import NamedTuple

import numpy as np

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.overlaps import find_overlaps

INCLUDED = 0.8
"""A line lies within another that covers this share of it, unless it covers as much of the other."""
OVERLAPPING = 0.3
"""Lines that share less than this of the smaller are isolated."""


class Accepted(NamedTuple):
    components: np.ndarray
    windows: np.ndarray


def integrate(components: Boxes, windows: Boxes) -> Accepted:
    """Which lines stand. Isolated lines do; of two where one includes the other, the outer; else the components'.

    The paper's pseudo-code would bring a rejected line back through any other pair. Here, as in its prose, a
    rejection is final, and a window line that is itself rejected rejects nothing.
    """
    both = Boxes.concatenate([components, windows])
    a, b, shared = find_overlaps(both)
    meets = (a < len(components)) & (b >= len(components))
    meets &= shared > OVERLAPPING * np.minimum(both.area[a], both.area[b])
    a, b, shared = a[meets], b[meets], shared[meets]
    window_is_outer = (shared >= INCLUDED * both.area[a]) & (shared < INCLUDED * both.area[b])
    stands = np.ones(len(both), bool)
    stands[b[~window_is_outer]] = False
    stands[a[window_is_outer & stands[b]]] = False
    return Accepted(stands[: len(components)], stands[len(components) :])


def integrate_words(components: Boxes, windows: Boxes) -> Boxes:
    """The words of the lines that stand."""
    (first, line_of_first), (second, line_of_second) = join_words(components), join_words(windows)
    accepted = integrate(first, second)
    return Boxes.concatenate(
        [components[accepted.components[line_of_first]], windows[accepted.windows[line_of_second]]]
    )
