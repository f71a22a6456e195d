"""From pictures to pages."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes, Texts
from gpu_textdet.detection.closer_crops import cut_regions, in_groups
from gpu_textdet.detection.layout import Arrangement, arrange
from gpu_textdet.detection.methods import METHODS, Method
from gpu_textdet.detection.resolution import check_min_text_height, working_scale, working_size
from gpu_textdet.detection.sideways import search_every_way
from gpu_textdet.detection.small_print import HINT_SCORE, Regions, find_regions, merge_closer
from gpu_textdet.detection.stages import Watcher, passed, watching
from gpu_textdet.errors import InputError
from gpu_textdet.io.batches import BATCH_PIXELS, Photo, pack, resized_pixels
from gpu_textdet.io.decode import Source, load_picture, source_path
from gpu_textdet.io.engine import stream_pages
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.devices import choose_device, exact_inference
from gpu_textdet.ops.kernels import check_tensor, tensor_forms, to_device
from gpu_textdet.ops.pyramid import Pyramid, build_pyramid
from gpu_textdet.ops.resize import resize
from gpu_textdet.reading.readers import READERS, Reader
from gpu_textdet.reading.spelling import Lexicon, restrict
from gpu_textdet.results import Page

Choice = TypeVar("Choice")
_GPU_BATCH = 32, BATCH_PIXELS
_CPU_BATCH = 8, 300_000  # only thumbnails share a batch: alone, their time would go to Python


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
        batch_size: photos worked on at once. By default 32 on a GPU, and on a CPU one a core, or 8 thumbnails.
        weights: a folder that `gpu-textdet train` wrote, or `Models`. By default the shipped weights.
        min_text_height: the smallest text to look for, in pixels. By default 8, or a 96th of the
            short side if that is more, with a closer look wherever text of about that height shows.
        min_score: the least score of a word. Lower finds more words, and more false ones.
        sideways: also find text that is turned by 90°, 180° or 270°, at four times the work.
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
        min_score: float = 0.5,
        sideways: bool = False,
        tensor_forms: bool = False,
    ) -> None:
        if not 0 <= min_score <= 1:
            raise InputError(f"the least score must be from 0 to 1, got {min_score}")
        if batch_size is not None and batch_size < 1:
            raise InputError(f"the batch size must be at least 1, got {batch_size}")
        check_min_text_height(min_text_height)
        self.method = _named(method, METHODS, "method")
        self.device = choose_device(device)
        usual = _GPU_BATCH if self.device.type == "cuda" else _CPU_BATCH
        self.batch_size, self._batch_pixels = (batch_size, BATCH_PIXELS) if batch_size else usual
        self.models = (weights if isinstance(weights, Models) else Models.load(weights)).to(self.device)
        self.min_text_height = min_text_height
        self.min_score = min_score
        self.sideways = sideways
        self.tensor_forms = tensor_forms

    @property
    def settings(self) -> dict[str, Any]:
        """All that decides the results, as JSON values. The device and the batch size do not."""
        return {
            "method": _name(self.method, METHODS),
            "min_text_height": self.min_text_height,
            "min_score": self.min_score,
            "sideways": self.sideways,
            "weights": self.models.digest(),
        }

    def __call__(self, sources: "Source | Iterable[Source]") -> list[Page]:
        """A page for each path, PIL image, array or tensor. A file that cannot be used gives an error page."""
        return list(self.stream(sources))

    def stream(self, sources: "Source | Iterable[Source]") -> Iterator[Page]:
        """The same pages, lazily and in order, with only a few batches in memory."""
        return stream_pages(sources, self._load, self._pages, self.device, self.batch_size, self._batch_pixels)

    def detect_batch(self, images: Tensor) -> Detections:
        """Find the words in a (B, 3, H, W) uint8 RGB tensor that is already on the detector's device."""
        check_tensor(images, torch.uint8, "B, 3, H, W")
        if images.device != self.device or not images.numel():
            found = f"shape {tuple(images.shape)} on {images.device}"
            raise ValueError(f"expected a batch with pixels, on {self.device}, got {found}")
        full = images.shape[3], images.shape[2]
        width, height = working_size(*full, self.min_text_height)
        with tensor_forms(self.tensor_forms):
            working = resize(images, height, width)
        sizes, full_sizes = (np.tile(size, (len(images), 1)) for size in ((width, height), full))
        result = self._find(working, sizes, full_sizes, images)
        quads, scores = result.word_quads.astype(np.float32), result.words.score.astype(np.float32)
        columns = quads, scores, result.words.image, result.line_of_word
        return Detections(*(to_device(column, self.device) for column in columns))

    def watch(self, sources: Sequence[Source], watcher: Watcher) -> list[Page]:
        """Work on the pictures as one batch in this thread, and tell `watcher` as each stage ends."""
        with watching(watcher):
            photos = [self._load(source) for source in sources]
            passed("decoding")
            if failed := next((photo.page for photo in photos if photo.pixels is None), None):
                raise InputError(f"{failed.path}: {failed.error}")
            return self._pages(photos)

    def _load(self, source: Source) -> Photo:
        path = source_path(source)
        try:
            picture = load_picture(source, partial(working_scale, min_text_height=self.min_text_height))
            size = working_size(picture.width, picture.height, self.min_text_height)
        except InputError as error:
            return Photo(Page(path, error=str(error)))
        return Photo(Page(path, picture.width, picture.height), resized_pixels(picture, *size), source)

    def _pages(self, batch: list[Photo]) -> list[Page]:
        full_sizes = np.array([(photo.page.width, photo.page.height) for photo in batch])
        found = self._find(*self._packed(batch), full_sizes, [photo.source for photo in batch])
        pages = [
            replace(photo.page, lines=tuple(own))
            for photo, own in zip(batch, found.lines_by_photo(len(batch)), strict=True)
        ]
        passed("results")
        return pages

    def _packed(self, batch: Iterable[Photo]) -> tuple[Tensor, np.ndarray]:
        return pack([photo.pixels for photo in batch if photo.pixels is not None], self.device)

    def _find(self, images: Tensor, sizes: np.ndarray, full_sizes: np.ndarray, sources: Any) -> Arrangement:
        with exact_inference(self.device), tensor_forms(self.tensor_forms):
            words = self._search(images, sizes)
            if self.min_text_height is None and len(regions := find_regions(words, sizes, full_sizes)):
                with watching(None):
                    words = self._look_closer(words, regions, sizes, sources)
                passed("closer look", lambda: words)
        return arrange(self._finished(words), sizes, full_sizes)

    def _search(self, images: Tensor, sizes: np.ndarray) -> Boxes:
        def search(images: Tensor, sizes: np.ndarray) -> Boxes:
            pyramid = build_pyramid(images, sizes)
            passed("pyramid")
            return self._words(pyramid)

        return search_every_way(images, sizes, search) if self.sideways else search(images, sizes)

    def _look_closer(self, words: Boxes, regions: Regions, sizes: np.ndarray, sources: Any) -> Boxes:
        crops = dict(cut_regions(regions, sizes, sources))
        parts = [words[:0]]
        for batch in in_groups(crops, self._batch_pixels if self.batch_size > 1 else 0):
            closer = self._search(*pack([crops[region] for region in batch], self.device))
            parts.append(replace(closer, image=np.array(batch)[closer.image]))
        return merge_closer(words, type(words).concatenate(parts), regions, sizes)

    def _words(self, pyramid: Pyramid) -> Boxes:
        return self.method(pyramid, self.models, min(self.min_score, HINT_SCORE))

    def _finished(self, words: Boxes) -> Boxes:
        return words[words.score >= self.min_score]


class TextReader(TextDetector):
    """Finds words and reads them. It takes `TextDetector`'s settings too.

    Args:
        reader: a name in `READERS`, or a reader with settings of your own. By default "line", or "emd"
            with weights that `teach` wrote.
        lexicon: a file of words, or the words themselves. A word that is close to a listed one becomes it.
        strict: with a lexicon, return listed words only.
        allow: the only characters to return.
    """

    def __init__(
        self,
        method: str | Method = "combined",
        *,
        reader: str | Reader | None = None,
        lexicon: str | os.PathLike[str] | Iterable[str] | None = None,
        strict: bool = False,
        allow: str | None = None,
        **settings: Any,
    ) -> None:
        if strict and lexicon is None:
            raise InputError("strict reading returns listed words only, so it needs a lexicon")
        if allow is not None and not allow.strip():
            raise InputError("the allow-list has no characters")
        self.lexicon = None if lexicon is None else Lexicon(lexicon, strict)
        self.allow = allow
        super().__init__(method, **settings)
        self.reader = _named(reader or ("emd" if self.models.glyph_index.is_taught else "line"), READERS, "reader")

    @property
    def settings(self) -> dict[str, Any]:
        lexicon = self.lexicon and sha256(repr((self.lexicon.words, self.lexicon.strict)).encode()).hexdigest()
        return super().settings | {
            "reader": _name(self.reader, READERS),
            "lexicon": lexicon,
            "allow": self.allow,
        }

    def _words(self, pyramid: Pyramid) -> Texts:
        found = self.method(pyramid, self.models, min(self.reader.min_candidate_score, self.min_score))
        words = self.reader(pyramid, found, self.models, self.allow)
        passed("reading", lambda: words[words.score >= self.min_score])
        return words

    def _finished(self, words: Boxes) -> Texts:
        assert isinstance(words, Texts)
        words = words[words.score >= self.min_score]
        words = Texts.of(words, [self._spelled(text) for text in words.text], words.score)
        return words[words.text != ""]

    def _spelled(self, text: str) -> str:
        text = restrict(text, self.allow) if self.allow else text
        if not text or self.lexicon is None:
            return text
        corrected = self.lexicon.correct(text)
        if not self.allow or len(allowed := restrict(corrected, self.allow)) == len(corrected):
            return allowed if self.allow else corrected
        return "" if self.lexicon.strict else text


def _named(choice: str | Choice, known: dict[str, Choice], noun: str) -> Choice:
    if isinstance(choice, str) and choice not in known:
        raise InputError(f"unknown {noun} {choice!r}: expected one of {', '.join(known)}")
    return known[choice] if isinstance(choice, str) else choice


def _name(choice: Choice, known: dict[str, Choice]) -> str:
    return next((name for name, one in known.items() if one == choice), repr(choice))
