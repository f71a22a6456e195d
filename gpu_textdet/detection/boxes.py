"""Tilted boxes, which stand for lines and words on the host."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from gpu_textdet.detection.rows import Rows, Segments


@dataclass(frozen=True)
class Boxes(Rows):
    """Rectangles in pixels of their photo's full-size level."""

    image: np.ndarray
    centre: np.ndarray
    """(N, 2): x and y."""
    size: np.ndarray
    """(N, 2): the length along the text, and the height across it."""
    angle: np.ndarray
    """Radians clockwise from the horizontal."""
    score: np.ndarray

    @classmethod
    def from_quads(cls, quads: np.ndarray) -> "Boxes":
        """The rectangles nearest to (N, 4, 2) quads that run clockwise from the text's top left."""
        along = (quads[:, 1] - quads[:, 0] + quads[:, 2] - quads[:, 3]) / 2
        angle = np.arctan2(along[:, 1], along[:, 0])
        down = (quads[:, 3] - quads[:, 0] + quads[:, 2] - quads[:, 1]) / 2
        size = np.abs(np.stack([turn(along, -angle)[:, 0], turn(down, -angle)[:, 1]], 1))
        return Boxes(np.zeros(len(quads), np.int64), quads.mean(1), size, angle, np.ones(len(quads)))

    @property
    def length(self) -> np.ndarray:
        return self.size[:, 0]

    @property
    def height(self) -> np.ndarray:
        return self.size[:, 1]

    @property
    def area(self) -> np.ndarray:
        return self.length * self.height

    @property
    def quads(self) -> np.ndarray:
        """(N, 4, 2) corners, clockwise from the text's top left."""
        corners = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]) * self.size[:, None]
        return self.centre[:, None] + turn(corners, self.angle[:, None])

    @property
    def bounds(self) -> np.ndarray:
        """(N, 4) upright bounds: left, top, right and bottom."""
        cos, sin = np.abs(np.cos(self.angle))[:, None], np.abs(np.sin(self.angle))[:, None]
        half = (self.size * cos + self.size[:, ::-1] * sin) / 2
        return np.hstack([self.centre - half, self.centre + half])

    def grown(self, along: float | np.ndarray, across: float = 0.0) -> Self:
        """With this many heights added at each end, and above and below."""
        added = np.stack([along * self.height, across * self.height], 1)
        return replace(self, size=self.size + 2 * added)

    def locate(self, points: np.ndarray) -> np.ndarray:
        """Each point as seen from its box's centre: along the text, and down across it."""
        return turn(points - self.centre, -self.angle)


@dataclass(frozen=True)
class Texts(Boxes):
    """Words that have been read."""

    text: np.ndarray
    """Python strings."""

    @classmethod
    def of(cls, words: Boxes, texts: Sequence[str], score: np.ndarray) -> "Texts":
        return Texts(words.image, words.centre, words.size, words.angle, score, np.array(texts, object))


AnyBoxes = TypeVar("AnyBoxes", bound=Boxes)


def turn(vectors: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """(..., 2) vectors, turned clockwise on the screen."""
    cos, sin, x, y = np.cos(angle), np.sin(angle), vectors[..., 0], vectors[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], -1)


def oval_extent(size: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The extent, along and across `angle`, of the ovals that fill upright boxes: a fair guess for a letter."""
    return np.hypot(size * np.cos(angle)[..., None], size[..., ::-1] * np.sin(angle)[..., None])


def enclose(
    groups: Segments, centre: np.ndarray, extent: np.ndarray, angle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The centre and size of the rectangle at each group's `angle` around its members' extents."""
    straight = turn(centre, -angle[groups.index])
    low, high = groups.min(straight - extent / 2), groups.max(straight + extent / 2)
    return turn((low + high) / 2, angle), high - low
