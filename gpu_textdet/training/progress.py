"""Reporting progress, and mapping over examples on all cores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import torch

from gpu_textdet.io.workers import map_ahead, worker_pool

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
