"""What every fitting step shares: the examples, the seed, the device and the progress display."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import torch

from gpu_textdet.io.workers import map_ahead, worker_pool
from gpu_textdet.training.examples import Example

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items through, given a description and their number."""


def silent(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    return items


def map_with_progress(
    function: Callable[[Item], Result], items: Sequence[Item], description: str, progress: Progress
) -> Iterator[Result]:
    """`map` on all cores, in order."""

    def without_gradients(item: Item) -> Result:
        with torch.no_grad():
            return function(item)

    with worker_pool() as (pool, cores):
        yield from progress(map_ahead(pool, without_gradients, items, 4 * cores), description, len(items))


@dataclass(frozen=True)
class Run:
    examples: Sequence[Example]
    seed: int = 0
    effort: float = 1.0
    """Scales the number of steps, and of synthetic scenes that are mined."""
    device: torch.device = torch.device("cpu")  # noqa: RUF009 - a device is immutable
    progress: Progress = silent

    def start(self, name: str) -> np.random.Generator:
        """Seed the fitting of one model, so that it does not depend on which were fitted before it."""
        random = np.random.default_rng([self.seed, *name.encode()])
        torch.manual_seed(int(random.integers(1 << 62)))
        return random

    def steps(self, full: int) -> int:
        return max(2, round(full * self.effort))

    def track(self, steps: int, description: str) -> Iterable[int]:
        return self.progress(range(steps), description, steps)

    def with_scenes(self, most: int) -> list[Example]:
        """All photos, and no more than this many of the synthetic scenes."""
        scenes = [example for example in self.examples if example.kind == "synthetic"]
        return [example for example in self.examples if example.kind != "synthetic"] + scenes[:most]
