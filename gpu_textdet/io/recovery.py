"""Computing batches so that neither a lack of memory nor one photo ends the job."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from PIL import Image, ImageDraw

from gpu_textdet.errors import ComputeError
from gpu_textdet.io.batches import BatchLimits, Photo, padded_pixels
from gpu_textdet.io.decode import Source, source_path
from gpu_textdet.io.lanes import Lanes
from gpu_textdet.io.unreadable import cause_of
from gpu_textdet.results import Page


@dataclass
class Recovery:
    """A pipeline's two steps, with their failures turned into error pages. Threads may share it."""

    load: Callable[[Source], Photo]
    compute: Callable[[list[Photo]], list[Page]]
    device: torch.device
    limits: BatchLimits

    def __post_init__(self) -> None:
        self._lanes = Lanes(self.device)

    def photo(self, source: Source) -> Photo:
        try:
            return self.load(source)
        except Exception as error:
            if (path := source_path(source)) is None:  # a wrong array is the caller's mistake
                raise
            return Photo(Page(path, error=f"failed while loading: {cause_of(error)}"))

    def pages(self, batch: dict[int, Photo]) -> dict[int, Page]:
        usable = [photo for photo in batch.values() if photo.pixels is not None]
        done = iter(self._computed(usable) if usable else ())
        return {place: photo.page if photo.pixels is None else next(done) for place, photo in batch.items()}

    def _computed(self, photos: list[Photo], alone: bool = False) -> list[Page]:
        if len(photos) > 1 and padded_pixels(photos) > self.limits.pixels:
            return self._in_halves(photos)
        try:
            with self._lanes.enter(alone):
                return self.compute(photos)
        except Exception as error:  # retried outside this block, whose traceback holds the failed tensors
            out_of_memory, cause = isinstance(error, torch.OutOfMemoryError | MemoryError), cause_of(error)
        if len(photos) > 1 and out_of_memory:
            self.limits.pixels = min(self.limits.pixels, padded_pixels(photos) // 2)
            return self._in_halves(photos)
        if len(photos) > 1:
            pages = self._in_halves(photos)
            if all(page.error is None for page in pages):  # no record will tell why the job is slow
                warnings.warn(f"a batch failed, though its halves did not: {cause}", stacklevel=1)
            return pages
        if out_of_memory and not alone:
            return self._computed(photos, alone=True)
        self._check_device(cause)
        return [Page(photos[0].page.path, error=f"failed while computing: {cause}")]

    def _in_halves(self, photos: list[Photo]) -> list[Page]:
        middle = len(photos) // 2
        return self._computed(photos[:middle]) + self._computed(photos[middle:])

    def _check_device(self, cause: str) -> None:
        """A photo is to blame only if a plain sign still works."""
        sign = Image.new("RGB", (320, 240), "white")
        ImageDraw.Draw(sign).text((40, 90), "NO EXIT", fill="black", font_size=48)
        try:
            with self._lanes.enter(alone=True):
                self.compute([self.load(sign)])
        except Exception as error:
            raise ComputeError(f"stopped, as even a test picture fails on {self.device}: {cause}") from error
