"""The pixels for a closer look."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from gpu_textdet.detection.small_print import Regions
from gpu_textdet.errors import InputError
from gpu_textdet.io.batches import resized_pixels
from gpu_textdet.io.decode import Source, load_picture


def cut_regions(regions: Regions, sizes: np.ndarray, sources: Sequence[Source]) -> Iterator[tuple[int, Tensor]]:
    """Each region's number and its (h, w, 3) pixels. A photo is decoded again once, as finely as its zoom needs."""
    for image in np.unique(regions.image):
        own = np.flatnonzero(regions.image == image)
        zoom = regions.zoom[own[0]]
        try:
            picture = load_picture(sources[image], lambda width, _, wanted=sizes[image, 0] * zoom: wanted / width)  # type: ignore[misc]
        except InputError:  # it has gone since the first look, whose words then stand
            continue
        scale = np.tile(picture.pixels.shape[1::-1] / sizes[image], 2)
        for region, box in zip(own.tolist(), regions.box[own], strict=True):
            left, top, right, bottom = np.rint(box * scale).astype(int)
            crop = replace(picture, pixels=picture.pixels[top:bottom, left:right])
            yield region, resized_pixels(crop, *np.rint((box[2:] - box[:2]) * zoom).astype(int).tolist())


def in_groups(crops: dict[int, Tensor], most_pixels: int) -> Iterator[list[int]]:
    """As few batches as fit the budget with their padding, since each costs a GPU a round of syncs."""
    batch: list[int] = []
    padded = np.zeros(2, int)
    for region, pixels in crops.items():
        if batch and np.maximum(padded, pixels.shape[:2]).prod() * (len(batch) + 1) > most_pixels:
            yield batch
            batch, padded = [], 0 * padded
        batch.append(region)
        padded = np.maximum(padded, pixels.shape[:2])
    if batch:
        yield batch
