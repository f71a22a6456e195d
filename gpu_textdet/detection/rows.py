"""Packed tables on the host: ragged things for a whole batch, one array a column."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Rows:
    """A dataclass of arrays of one length, which are indexed and joined together."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, index: np.ndarray | slice) -> Self:
        return type(self)(*(column[index] for column in vars(self).values()))

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


class Segments:
    """Reductions over the rows that share a key. Segments are numbered in order of their keys."""

    def __init__(self, keys: np.ndarray) -> None:
        self.order = np.argsort(keys, kind="stable")
        opens = np.ones(len(keys), bool)
        opens[1:] = np.diff(keys[self.order]) != 0
        self.starts = np.flatnonzero(opens)
        self.first = self.order[self.starts]
        """The first row of each segment."""
        self.index = np.empty(len(keys), np.int64)
        """The segment of each row."""
        self.index[self.order] = opens.cumsum() - 1
        self.count = np.diff(self.starts, append=len(keys))

    def rows(self) -> list[np.ndarray]:
        """The rows of each segment."""
        return [self.order[start : start + count] for start, count in zip(self.starts, self.count, strict=True)]

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values[self.order], self.starts)

    def min(self, values: np.ndarray) -> np.ndarray:
        return np.minimum.reduceat(values[self.order], self.starts)

    def max(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values[self.order], self.starts)

    def mean(self, values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        if weights is None:
            return (self.sum(values).T / self.count).T
        return (self.sum((values.T * weights).T).T / self.sum(weights)).T

    def spread(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.mean(np.square(values - self.mean(values)[self.index])))
