"""Labelled glyphs from fonts and from pictures, all cut by the reader's own stages."""

import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.evaluation.crops import Crop
from gpu_textdet.io.batches import pack
from gpu_textdet.models.glyph_index import Glyphs
from gpu_textdet.ops.contours import contour_points, sample_owners
from gpu_textdet.ops.labelling import label_runs
from gpu_textdet.ops.pyramid import Pyramid, build_pyramid
from gpu_textdet.reading.glyphs import cut_glyphs
from gpu_textdet.training.synthetic.fonts import own_glyph

_EM = 48


def from_font(font: Path | None, letters: Iterable[str], styles: Sequence[tuple[float, float]] = ((0, 0),)) -> Glyphs:
    """Those of the letters that the font has, in each style: a thickening in ems and a slant."""
    capital = own_glyph(font, _EM, "H")
    height = capital.ink.height if capital else 0.7 * _EM
    masks, kept, spans = [], [], []
    for letter in letters:
        for bold, slant in styles:
            if drawn := own_glyph(font, _EM, letter, bold):
                masks.append(_slanted(drawn.ink, slant))
                kept.append(letter)
                spans.append((-drawn.top / height - bold, -(drawn.top + drawn.ink.height) / height + bold))
    sizes = np.array([mask.shape[::-1] for mask in masks], np.int64).reshape(-1, 2)
    lefts, sheet = sizes[:, 0].cumsum() - sizes[:, 0], np.zeros((3 * _EM, sizes[:, 0].sum() + 1), np.int8)
    for left, mask in zip(lefts, masks, strict=True):
        sheet[: mask.shape[0], left : left + mask.shape[1]] = mask
    boxes = torch.from_numpy(np.stack([lefts, 0 * lefts, lefts + sizes[:, 0], sizes[:, 1]], 1))
    points = contour_points(sample_owners(label_runs(torch.from_numpy(sheet)), boxes) >= 0)
    return Glyphs(points, kept, torch.tensor(spans).view(-1, 2))


def from_words(pyramid: Pyramid, words: Boxes, texts: Sequence[str], in_parts: bool = False) -> Glyphs:
    """The glyphs of each word that falls into as many clusters as it has characters, or is one character."""
    pieces, points = cut_glyphs(pyramid, words, in_parts)
    rows: list[int] = []
    letters: list[str] = []
    for word, text in enumerate(texts):
        own = np.flatnonzero((pieces.word == word) & ((pieces.whole == 1) | (in_parts and len(text) == 1)))
        area = (pieces.box[own, 2:] - pieces.box[own, :2]).prod(1)
        if len(text) == 1 and len(own):
            own = own[[area.argmax()]]
        if len(own) == len(text):
            rows += own.tolist()
            letters += text
    return Glyphs(points[rows].cpu(), letters, torch.full((len(rows), 2), torch.nan))


def from_crops(crops: Sequence[Crop]) -> Glyphs:
    return from_pictures([torch.from_numpy(crop.pixels().copy()) for crop in crops], [crop.text for crop in crops])


def from_pictures(pictures: Sequence[torch.Tensor], texts: Sequence[str], in_parts: bool = False) -> Glyphs:
    """Each (h, w, 3) picture is filled by its text. With `in_parts`, a lone character is all of its ink."""
    images, sizes = pack(pictures, torch.device("cpu"))
    words = Boxes(np.arange(len(texts)), sizes / 2, sizes * (1, 0.9), np.zeros(len(texts)), np.ones(len(texts)))
    letters = [unicodedata.normalize("NFC", "".join(text.split())) for text in texts]
    return from_words(build_pyramid(images, sizes), words, letters, in_parts)


def _slanted(ink: Image.Image, slant: float) -> np.ndarray:
    reach = round(slant * ink.height)
    ink = ink.transform(
        (ink.width + reach, ink.height), Image.Transform.AFFINE, (1, slant, -reach, 0, 1, 0), Image.Resampling.BILINEAR
    )
    half = np.asarray(ink).max() // 2
    mask = ink.point(lambda level: 255 * (level > half))
    return np.asarray(mask.crop(mask.getbbox())) > 0
