"""Bringing photos to their working size, and packing photos of different sizes into one tensor."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.io.decode import Picture
from gpu_textdet.ops.resize import resize
from gpu_textdet.results import Page


@dataclass(frozen=True)
class Photo:
    page: Page
    """Its path and full size, or its error."""
    pixels: Tensor | None = None
    """(h, w, 3) bytes at the working size."""


def resized_pixels(picture: Picture, width: int, height: int) -> Tensor:
    """(height, width, 3) bytes that share no memory with a caller's array."""
    pixels = torch.from_numpy(picture.pixels.copy())
    return resize(pixels[None].permute(0, 3, 1, 2), height, width)[0].permute(1, 2, 0)


def form_batches(photos: Iterable[Photo], most_photos: int, most_pixels: int) -> Iterator[list[Photo]]:
    """Consecutive photos, as many as fit both limits once they are padded to one size."""
    batch: list[Photo] = []
    padded = np.zeros(2, int)
    try:
        for photo in photos:
            size = np.array((0, 0) if photo.pixels is None else photo.pixels.shape[:2])
            if batch and np.maximum(padded, size).prod() * (len(batch) + 1) > most_pixels:
                yield batch
                batch = []
            padded = np.maximum(padded, size) if batch else size
            batch.append(photo)
            if len(batch) == most_photos:
                yield batch
                batch = []
    except Exception:
        if batch:  # a failing source must not cost the photos that came before it
            yield batch
        raise
    if batch:
        yield batch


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
