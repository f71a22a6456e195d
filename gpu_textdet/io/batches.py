"""Bringing photos to their working size, and packing photos of different sizes into one tensor."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.io.decode import Picture, Source
from gpu_textdet.ops.resize import resize
from gpu_textdet.results import Page

BATCH_PIXELS = 32_000_000
_BATCHES_AHEAD = 3  # how many batches' worth of photos wait to be sorted by size
_MOST_PADDING = 2  # a batch has at most this many times its photos' own pixels


@dataclass(frozen=True)
class Photo:
    page: Page
    """Its path and full size, or its error."""
    pixels: Tensor | None = None
    """(h, w, 3) bytes at the working size."""
    source: "Source | None" = None
    """Where it came from, for a closer look."""


@dataclass
class BatchLimits:
    photos: int
    pixels: int = BATCH_PIXELS
    """Working pixels, padding included. A larger photo goes alone. It falls when the device runs out of memory."""


def resized_pixels(picture: Picture, width: int, height: int) -> Tensor:
    """(height, width, 3) bytes that share no memory with a caller's array."""
    pixels = torch.from_numpy(picture.pixels.copy())
    return resize(pixels[None].permute(0, 3, 1, 2), height, width)[0].permute(1, 2, 0)


def padded_pixels(photos: Sequence[Photo]) -> int:
    sizes = [photo.pixels.shape[:2] for photo in photos if photo.pixels is not None]
    return len(sizes) * math.prod(map(max, zip(*sizes, strict=True)))


def form_batches(photos: Iterable[Photo], limits: BatchLimits) -> Iterator[dict[int, Photo]]:
    """Batches of photos of like size, each photo under its place in the input.

    The oldest waiting photo is always in the next batch, so few results wait to be put back in order.
    """
    waiting: dict[int, Photo] = {}
    most_waiting = 1 if limits.photos == 1 else _BATCHES_AHEAD * limits.photos
    try:
        for place, photo in enumerate(photos):
            waiting[place] = photo
            while len(waiting) >= most_waiting or sum(map(_area, waiting.values())) > _BATCHES_AHEAD * limits.pixels:
                yield _take_batch(waiting, limits)
    except Exception:
        while waiting:  # a failing source must not cost the photos that came before it
            yield _take_batch(waiting, limits)
        raise
    while waiting:
        yield _take_batch(waiting, limits)


def _take_batch(waiting: dict[int, Photo], limits: BatchLimits) -> dict[int, Photo]:
    sizes = {place: photo.pixels.shape[:2] for place, photo in waiting.items() if photo.pixels is not None}
    chosen: list[int] = []
    oldest = height, width = next(iter(sizes.values()), (0, 0))
    own_pixels = 0
    for place in sorted(sizes, key=lambda place: _unlikeness(oldest, sizes[place])):
        grown = max(height, sizes[place][0]), max(width, sizes[place][1])
        most_pixels = min(limits.pixels, _MOST_PADDING * (own_pixels + math.prod(sizes[place])))
        if not chosen or (len(chosen) < limits.photos and math.prod(grown) * (len(chosen) + 1) <= most_pixels):
            chosen.append(place)
            (height, width), own_pixels = grown, own_pixels + math.prod(sizes[place])
    return {place: waiting.pop(place) for place in sorted([*chosen, *(waiting.keys() - sizes.keys())])}


def _unlikeness(one: Sequence[int], other: Sequence[int]) -> float:
    return math.prod(max(a, b) / min(a, b) for a, b in zip(one, other, strict=True))


def _area(photo: Photo) -> int:
    return 0 if photo.pixels is None else photo.pixels.numel() // 3


def pack(pictures: Sequence[Tensor], device: torch.device) -> tuple[Tensor, np.ndarray]:
    """(h, w, 3) pictures as one (B, 3, H, W) tensor on the device, and the width and height of each."""
    sizes = np.array([(picture.shape[1], picture.shape[0]) for picture in pictures])
    if len(pictures) == 1 and device.type == "cpu":
        return pictures[0][None].permute(0, 3, 1, 2), sizes
    width, height = sizes.max(0).tolist()
    shape, pinned = (len(pictures), height, width, 3), device.type == "cuda"
    batch = torch.empty(shape, dtype=torch.uint8, device="cpu", pin_memory=pinned)  # padding is never read
    for slot, picture in zip(batch.numpy(), pictures, strict=True):
        slot[: picture.shape[0], : picture.shape[1]] = picture.numpy()
    return batch.to(device, non_blocking=True).permute(0, 3, 1, 2), sizes
