"""Labelled pictures at their working size: real photos, text-free photos and synthetic scenes."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.resolution import working_scale, working_size
from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.labels import LabelledPhoto
from gpu_textdet.io.batches import pack, resized_pixels
from gpu_textdet.io.decode import Picture, UnreadablePicture, load_picture
from gpu_textdet.ops.pyramid import Pyramid, build_pyramid
from gpu_textdet.training.synthetic import Scene

Kind = Literal["words", "lines", "background", "synthetic"]
"""A photo labelled by word, one labelled by line, one with no text, or a painted scene."""


@dataclass(frozen=True)
class Example:
    kind: Kind
    pixels: Tensor
    """(h, w, 3) bytes."""
    words: Boxes
    """A score of 1 marks text to be found, and 0 text that counts neither way."""
    texts: tuple[str, ...]
    """What each word says, or "" if that is not known."""
    characters: Boxes
    letters: str
    """The character in each of `characters`."""

    def pyramid(self, device: torch.device | None = None) -> Pyramid:
        return build_pyramid(*pack([self.pixels], device or torch.device("cpu")))

    def scaled(self, scale: float) -> Self:
        return self.resized(*(max(1, round(side * scale)) for side in self.pixels.shape[1::-1]))

    def resized(self, width: int, height: int) -> Self:
        old_height, old_width = self.pixels.shape[:2]
        pixels = resized_pixels(Picture(self.pixels.numpy(), old_width, old_height), width, height)
        scale = np.array([width / old_width, height / old_height])
        words, characters = (stretched(boxes, scale) for boxes in (self.words, self.characters))
        return replace(self, pixels=pixels, words=words, characters=characters)


def stretched(boxes: Boxes, scale: np.ndarray) -> Boxes:
    return replace(Boxes.from_quads(boxes.quads * scale), score=boxes.score)


def from_scene(scene: Scene) -> Example:
    words = [word for line in scene.lines for word in line.words]
    legible = [word for word in words if word.legible]
    return Example(
        "synthetic",
        torch.from_numpy(scene.pixels),
        _boxes([word.quad for word in words], [word.legible for word in words]),
        tuple(word.text for word in words),
        _boxes([quad for word in legible for quad in word.characters]),
        "".join(word.text for word in legible),
    )


def from_photo(photo: LabelledPhoto, as_stored: bool = True) -> Example:
    pixels, scale = _working_pixels(photo.path, as_stored)
    characters, letters = [], ""
    for region in photo.regions:
        if region.text and not region.ignored:
            corners = np.array(region.quad)
            shares = np.linspace(0, 1, len(region.text) + 1)  # most label formats do not say where characters part
            if region.cuts and len(region.cuts) == len(region.text) - 1:
                shares[1:-1] = (np.array(region.cuts) - corners[0, 0]) / (corners[1, 0] - corners[0, 0])
            edges = corners[[0, 3]] + shares[:, None, None] * (corners[[1, 2]] - corners[[0, 3]])
            characters += [[a[0], b[0], b[1], a[1]] for a, b in pairwise(edges)]
            letters += region.text
    words = _boxes([region.quad for region in photo.regions], [not r.ignored for r in photo.regions])
    # Labels of upright text may start at any corner or stand on end; only the former can be learned from.
    words = replace(words, score=words.score * (np.abs(words.angle) < 0.9))
    kind: Kind = "lines" if photo.whole_lines else "words"
    texts = tuple(region.text or "" for region in photo.regions)
    return Example(kind, pixels, stretched(words, scale), texts, stretched(_boxes(characters), scale), letters)


def from_background(path: Path) -> Example:
    return text_free(_working_pixels(path, as_stored=False)[0])


def text_free(pixels: Tensor) -> Example:
    return Example("background", pixels, _boxes([]), (), _boxes([]), "")


def _working_pixels(path: Path, as_stored: bool) -> tuple[Tensor, np.ndarray]:
    try:
        picture = load_picture(path, working_scale, as_stored=as_stored)
    except UnreadablePicture as error:
        raise InputError(f"{path}: {error}") from error
    size = working_size(picture.width, picture.height)
    return resized_pixels(picture, *size), np.divide(size, (picture.width, picture.height))


def _boxes(quads: list, counted: list[bool] | None = None) -> Boxes:
    boxes = Boxes.from_quads(np.array(quads, np.float64).reshape(-1, 4, 2))
    boxes = replace(boxes, size=np.maximum(boxes.size, 1))
    return boxes if counted is None else replace(boxes, score=np.array(counted, np.float64))
