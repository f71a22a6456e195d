"""The streaming engine: fetching, decoding, batching and computing overlap, in order and in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gpu_textdet.io.batches import BATCH_PIXELS, BatchLimits, Photo, form_batches
from gpu_textdet.io.decode import Source
from gpu_textdet.io.files import downloading_ahead
from gpu_textdet.io.lanes import GPU_LANES
from gpu_textdet.io.recovery import Recovery
from gpu_textdet.io.workers import lasting_pool, map_ahead, worker_pool
from gpu_textdet.results import Page


def stream_pages(
    sources: "Source | Iterable[Source]",
    load: Callable[[Source], Photo],
    compute: Callable[[list[Photo]], list[Page]],
    device: torch.device,
    batch_size: int,
    batch_pixels: int = BATCH_PIXELS,
) -> Iterator[Page]:
    """`compute` takes only photos that have pixels, and gives a page for each.

    A photo on which it fails gets an error page. If it fails on a test picture too, `ComputeError` is raised.
    """
    limits = BatchLimits(batch_size, batch_pixels)
    steps = Recovery(load, compute, device, limits)
    with worker_pool() as (loaders, cores):
        computers, under_way = loaders, 2 * cores
        if device.type == "cuda":  # threads that wait for the GPU must not hold up decoding
            computers, under_way = lasting_pool(GPU_LANES, device), GPU_LANES + 1
        photos = map_ahead(loaders, steps.photo, downloading_ahead(_each_source(sources)), cores + batch_size)
        yield from _in_order(map_ahead(computers, steps.pages, form_batches(photos, limits), under_way))


def _in_order(batches: Iterable[dict[int, Page]]) -> Iterator[Page]:
    early: dict[int, Page] = {}
    place = 0
    for pages in batches:
        early |= pages
        while place in early:
            yield early.pop(place)
            place += 1


def _each_source(sources: "Source | Iterable[Source]") -> Iterable[Source]:
    """One picture counts as a list of one, rather than as its letters or rows."""
    if isinstance(sources, np.ndarray | Tensor):
        return iter(sources) if sources.ndim == 4 else [sources]
    return [sources] if isinstance(sources, str | os.PathLike | Image.Image) else sources
