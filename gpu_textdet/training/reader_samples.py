"""Labelled strips for the line reader, cut as roughly as the detector cuts them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.evaluation.crops import Crop
from gpu_textdet.io.patches import cut_patch
from gpu_textdet.models.line_reader import ALPHABET, TEXT_ROWS
from gpu_textdet.models.strip_network import ROWS, STRIDE
from gpu_textdet.training.examples import Example
from gpu_textdet.training.synthetic import Scene, SceneLine

_CUTS_A_WORD = 2.5
_WIDEST = 640  # columns
_UPSIDE_DOWN_SHARE = 0.01  # these read as nothing, so that a reading tells which way up a word is


class Specimen(NamedTuple):
    """A place in an (h, w, 3) RGB picture, and what it says. `size` includes the margins at the ends."""

    picture: np.ndarray
    centre: np.ndarray
    size: np.ndarray
    angle: float
    text: str
    exact: bool = True
    """False where the label may leave out punctuation, as those of public sets do."""


class ReaderSample(NamedTuple):
    pixels: np.ndarray
    text: str
    exact: bool


def from_crops(crops: Sequence[Crop]) -> Iterator[Specimen]:
    """Crops come with a margin of their own. Those of text that stands on end are left out."""
    for crop in crops:
        pixels = crop.pixels()
        size = np.array(pixels.shape[1::-1], float)
        if _is_readable(crop.text) and size[0] > 0.22 * size[1] * len(crop.text):
            yield Specimen(pixels, size / 2, size * (1, 0.88) + (0.2 * size[1], 0), 0, crop.text, exact=False)


def from_boxes(example: Example, boxes: Boxes, texts: Sequence[str]) -> Iterator[Specimen]:
    boxes = boxes.grown(0.22)
    for centre, size, angle, text in zip(boxes.centre, boxes.size, boxes.angle, texts, strict=True):
        if _is_readable(text):
            yield Specimen(example.pixels.numpy(), centre, size, angle, text, exact=not text)


def from_scene(scene: Scene, random: np.random.Generator) -> Iterator[Specimen]:
    """Runs of a few words, with whatever characters of their neighbours the margins take in."""
    for line in scene.lines:
        box = Boxes.from_quads(line.quad[None])
        # Scenes hold many tiny words, from which there is less to learn.
        cuts = _CUTS_A_WORD * len(line.words) * np.clip(box.height[0] / 18, 0.4, 1.2) ** 1.5
        if not (cuts := int(cuts + random.random())):
            continue
        corners = box.locate(np.concatenate([word.characters for word in line.words]))
        low, high = corners.min(1), corners.max(1)
        word_of = np.repeat(np.arange(len(line.words)), [len(word.text) for word in line.words])
        for first, count in zip(
            random.integers(len(line.words), size=cuts), random.choice([1, 1, 1, 1, 2, 3], cuts), strict=True
        ):
            own = (word_of >= first) & (word_of < first + count)
            (left, top), (right, bottom) = low[own].min(0), high[own].max(0)
            margins = random.uniform(0.1, 1.0, 2) * (bottom - top)
            left, right, shown = _cut_cleanly(low[:, 0], high[:, 0], left - margins[0], right + margins[1])
            if text := _text_shown(line, word_of, shown):
                centre = box.centre[0] + turn(np.array([left + right, top + bottom]) / 2, box.angle[0])
                upside_down = len(text) > 4 and random.random() < _UPSIDE_DOWN_SHARE
                size, angle = np.array([right - left, bottom - top]), box.angle[0] + np.pi * upside_down
                yield Specimen(scene.pixels, centre, size, angle, "" if upside_down else text)


def render(specimen: Specimen, random: np.random.Generator) -> ReaderSample:
    """The specimen as a strip, a little off in height, place, tilt, slant and aspect."""
    length, height = specimen.size
    rough = random.normal(0, random.choice((0.6, 1.0, 1.6)), 7)
    reach = ROWS / TEXT_ROWS / 2 * height * np.exp(0.07 * rough[0] + 0.02 * rough[[1, 2]])
    middle = 0.04 * height * (rough[3] + 0.7 * rough[[4, 5]])
    ends = length / 2 * np.array([-1, 1])
    if not specimen.exact:
        ends += np.array([-1, 1]) * random.uniform(-0.08, 0.25, 2) * height
    slant = 0.05 * height * rough[6]
    x = np.array([ends[0] - slant, ends[0] + slant, ends[1] + slant, ends[1] - slant])
    y = middle[[0, 0, 1, 1]] + reach[[0, 0, 1, 1]] * (-1, 1, 1, -1)
    quad = specimen.centre + turn(np.stack([x, y], 1), np.array(specimen.angle))
    columns = (ends[1] - ends[0]) / reach.sum() * ROWS * np.exp(random.normal(0, 0.1))
    width = int(np.clip(columns, 2 * STRIDE, _WIDEST) // STRIDE) * STRIDE

    shrink = max(1, int(height / TEXT_ROWS * random.uniform(0.8, 1.5)))
    corner, end = np.floor(quad.min(0)).astype(int) - 1, np.ceil(quad.max(0)).astype(int) + 1
    patch = cut_patch(specimen.picture, *corner, *end)
    strip = patch.reduce(shrink).transform(
        (width, ROWS),
        Image.Transform.QUAD,
        ((quad - corner) / shrink).ravel().tolist(),
        Image.Resampling.BILINEAR,
    )
    return ReaderSample(np.asarray(strip.convert("YCbCr")).transpose(2, 0, 1), specimen.text, specimen.exact)


def _cut_cleanly(low: np.ndarray, high: np.ndarray, left: float, right: float) -> tuple[float, float, np.ndarray]:
    """Move the ends until each character is clearly in or out. Gives them, and the characters that are in."""
    width = high - low
    shown = (low > left - 0.1 * width) & (high < right + 0.1 * width)
    before, after = ~shown & (low < left), ~shown & (high > right)
    left = min((high - 0.45 * width)[before].max(initial=left), low[shown].min(initial=np.inf))
    return left, max((low + 0.45 * width)[after].min(initial=right), high[shown].max(initial=-np.inf)), shown


def _text_shown(line: SceneLine, word_of: np.ndarray, shown: np.ndarray) -> str:
    """The characters with their spaces, or nothing if any is of an illegible word."""
    letters = np.array(list("".join(word.text for word in line.words)))
    words = np.unique(word_of[shown])
    if not all(line.words[word].legible for word in words):
        return ""
    return " ".join("".join(letters[shown & (word_of == word)]) for word in words)


def _is_readable(text: str) -> bool:
    return set(text) <= set(ALPHABET)
