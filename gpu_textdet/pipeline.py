"""From pictures to pages."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from gpu_textdet.detection.layout import Arrangement, arrange
from gpu_textdet.detection.methods import METHODS, Method
from gpu_textdet.detection.resolution import check_min_text_height, working_scale, working_size
from gpu_textdet.errors import InputError
from gpu_textdet.io.batches import Photo, form_batches, pack, resized_pixels
from gpu_textdet.io.decode import Source, UnreadablePicture, load_picture, source_path
from gpu_textdet.io.workers import map_ahead, worker_pool
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.devices import choose_device, exact_inference
from gpu_textdet.ops.kernels import check_tensor, tensor_forms, to_device
from gpu_textdet.ops.pyramid import build_pyramid
from gpu_textdet.ops.resize import resize
from gpu_textdet.results import Page

BATCH_PIXELS = 32_000_000
"""The most working pixels in a batch, padding included. A larger photo goes alone."""
_GPU_BATCH_SIZE = 32
_GPU_BATCHES_UNDER_WAY = 3  # one on the device while the host groups and packs the others


class Detections(NamedTuple):
    """The words of a batch, in reading order, on the detector's device."""

    quads: Tensor
    """(N, 4, 2) float32, in pixel edges of the input."""
    scores: Tensor
    image: Tensor
    """(N,) int64: the photo of each word."""
    line: Tensor
    """(N,) int64: its line, counted through the whole batch."""


class TextDetector:
    """Finds lines and words.

    Args:
        method: a name in `METHODS`, or a method with settings of your own.
        device: "auto", "cpu", "cuda" or "cuda:N".
        batch_size: photos worked on at once. By default 32 on a GPU, and one a core on a CPU.
        weights: a folder that `gpu-textdet train` wrote, or `Models`. By default the shipped weights.
        min_text_height: the smallest text to look for, in pixels. By default 8, or a 96th of the
            short side if that is more.
        tensor_forms: on a CPU, run the GPU's tensor code in place of the compiled kernels.
    """

    def __init__(
        self,
        method: str | Method = "combined",
        *,
        device: str | torch.device = "auto",
        batch_size: int | None = None,
        weights: str | os.PathLike[str] | Models | None = None,
        min_text_height: float | None = None,
        tensor_forms: bool = False,
    ) -> None:
        if isinstance(method, str) and method not in METHODS:
            raise InputError(f"unknown method {method!r}: expected one of {', '.join(METHODS)}")
        if batch_size is not None and batch_size < 1:
            raise InputError(f"the batch size must be at least 1, got {batch_size}")
        check_min_text_height(min_text_height)
        self.method = METHODS[method] if isinstance(method, str) else method
        self.device = choose_device(device)
        self.batch_size = batch_size or (_GPU_BATCH_SIZE if self.device.type == "cuda" else 1)
        self.models = (weights if isinstance(weights, Models) else Models.load(weights)).to(self.device)
        self.min_text_height = min_text_height
        self.tensor_forms = tensor_forms

    def __call__(self, sources: "Source | Iterable[Source]") -> list[Page]:
        """A page for each path, PIL image, array or tensor. A file that cannot be used gives an error page."""
        return list(self.stream(sources))

    def stream(self, sources: "Source | Iterable[Source]") -> Iterator[Page]:
        """The same pages, lazily and in order, with only a few batches in memory."""
        with worker_pool() as (pool, cores):
            under_way = _GPU_BATCHES_UNDER_WAY if self.device.type == "cuda" else 2 * cores
            photos = map_ahead(pool, self._load, _each_source(sources), cores + self.batch_size)
            batches = form_batches(photos, self.batch_size, BATCH_PIXELS)
            for pages in map_ahead(pool, self._pages, batches, under_way):
                yield from pages

    def detect_batch(self, images: Tensor) -> Detections:
        """Find the words in a (B, 3, H, W) uint8 RGB tensor that is already on the detector's device."""
        check_tensor(images, torch.uint8, "B, 3, H, W")
        if images.device != self.device or not images.numel():
            found = f"shape {tuple(images.shape)} on {images.device}"
            raise ValueError(f"expected a batch with pixels, on {self.device}, got {found}")
        full = images.shape[3], images.shape[2]
        width, height = working_size(*full, self.min_text_height)
        with tensor_forms(self.tensor_forms):
            images = resize(images, height, width)
        result = self._find(images, *(np.tile(size, (len(images), 1)) for size in ((width, height), full)))
        quads, scores = result.word_quads.astype(np.float32), result.words.score.astype(np.float32)
        columns = quads, scores, result.words.image, result.line_of_word
        return Detections(*(to_device(column, self.device) for column in columns))

    def _load(self, source: Source) -> Photo:
        path = source_path(source)
        try:
            picture = load_picture(source, partial(working_scale, min_text_height=self.min_text_height))
        except UnreadablePicture as error:
            return Photo(Page(path, error=str(error)))
        pixels = resized_pixels(picture, *working_size(picture.width, picture.height, self.min_text_height))
        return Photo(Page(path, picture.width, picture.height), pixels)

    def _pages(self, batch: list[Photo]) -> list[Page]:
        pictures = [photo.pixels for photo in batch if photo.pixels is not None]
        pages = [photo.page for photo in batch]
        if not pictures:
            return pages
        full_sizes = np.array([(page.width, page.height) for page in pages if page.error is None])
        lines = iter(self._find(*pack(pictures, self.device), full_sizes).lines_by_photo(len(pictures)))
        return [page if page.error else replace(page, lines=tuple(next(lines))) for page in pages]

    def _find(self, images: Tensor, sizes: np.ndarray, full_sizes: np.ndarray) -> Arrangement:
        with exact_inference(self.device), tensor_forms(self.tensor_forms):
            return arrange(self.method(build_pyramid(images, sizes), self.models), sizes, full_sizes)


def _each_source(sources: "Source | Iterable[Source]") -> Iterable[Source]:
    """One picture counts as a list of one, rather than as its letters or rows."""
    if isinstance(sources, np.ndarray | Tensor):
        return iter(sources) if sources.ndim == 4 else [sources]
    return [sources] if isinstance(sources, str | os.PathLike | Image.Image) else sources
