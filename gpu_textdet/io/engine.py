"""The streaming engine: decoding, batching and computing overlap, in order and in bounded memory."""

import os
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gpu_textdet.io.batches import Photo, form_batches
from gpu_textdet.io.decode import Source
from gpu_textdet.io.workers import map_ahead, worker_pool
from gpu_textdet.results import Page

BATCH_PIXELS = 32_000_000
"""The most working pixels in a batch, padding included. A larger photo goes alone."""
_GPU_BATCHES_UNDER_WAY = 3  # one on the device while the host groups and packs the others


def stream_pages(
    sources: "Source | Iterable[Source]",
    load: Callable[[Source], Photo],
    compute: Callable[[list[Photo]], list[Page]],
    device: torch.device,
    batch_size: int,
) -> Iterator[Page]:
    """`compute` takes only photos that have pixels, and gives a page for each."""

    def pages_of(batch: list[Photo]) -> list[Page]:
        usable = [photo for photo in batch if photo.pixels is not None]
        done = iter(compute(usable) if usable else ())
        return [photo.page if photo.pixels is None else next(done) for photo in batch]

    with worker_pool() as (pool, cores):
        under_way = _GPU_BATCHES_UNDER_WAY if device.type == "cuda" else 2 * cores
        photos = map_ahead(pool, load, _each_source(sources), cores + batch_size)
        for pages in map_ahead(pool, pages_of, form_batches(photos, batch_size, BATCH_PIXELS), under_way):
            yield from pages


def _each_source(sources: "Source | Iterable[Source]") -> Iterable[Source]:
    """One picture counts as a list of one, rather than as its letters or rows."""
    if isinstance(sources, np.ndarray | Tensor):
        return iter(sources) if sources.ndim == 4 else [sources]
    return [sources] if isinstance(sources, str | os.PathLike | Image.Image) else sources
