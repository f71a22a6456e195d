"""Building the glyph index: gather many glyphs, drop the mislabelled, and keep a varied few of each character."""

import string
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from gpu_textdet.models.glyph_index import GlyphIndex, Glyphs
from gpu_textdet.ops.kmeans import kmeans
from gpu_textdet.ops.shape_context import BINS
from gpu_textdet.reading.word_forming import TWINS
from gpu_textdet.training import glyph_sources
from gpu_textdet.training.examples import Example
from gpu_textdet.training.progress import map_with_progress
from gpu_textdet.training.run import Run
from gpu_textdet.training.synthetic.fonts import font_weights

ALPHABET = string.ascii_letters + string.digits + ".,:-'!?&()/%$@£€+"
_GLYPHS = 7000
_COEFFICIENTS = 64
_FONTS = 400
_CROPS_AT_ONCE = 24


def fit_glyph_index(run: Run) -> GlyphIndex:
    glyphs = _gather(run, run.start(GlyphIndex.NAME))
    glyphs = glyphs.take(torch.tensor([row for row, letter in enumerate(glyphs.letters) if letter in ALPHABET]))
    everything = GlyphIndex(coefficients=BINS**3).embed
    vectors = torch.cat([everything(part) for part in glyphs.points.split(1024)])
    coefficients = (vectors - vectors.median(0).values).abs().mean(0).topk(_COEFFICIENTS).indices.sort().values
    vectors = vectors[:, coefficients]

    kept = _well_labelled(glyphs, vectors).nonzero()[:, 0]
    glyphs, vectors = glyphs.take(kept), vectors[kept]
    shares = {letter: count**0.5 for letter, count in Counter(glyphs.letters).items()}
    letters, chosen = np.array(glyphs.letters), []
    for letter, share in shares.items():
        own = torch.from_numpy(np.flatnonzero(letters == letter))
        chosen.append(own[kmeans(vectors[own], round(_GLYPHS * share / sum(shares.values())))])
    index = GlyphIndex.of(glyphs.take(torch.cat(chosen)), coefficients)
    index.spans = GlyphIndex.of(glyphs, coefficients).spans
    index.provenance = {"gathered": len(letters)}
    return index.to(run.device)


def _gather(run: Run, random: np.random.Generator) -> Glyphs:
    def from_example(example: Example) -> Glyphs:
        told = np.flatnonzero(example.words.score * (example.words.height > 12))
        return glyph_sources.from_words(example.pyramid(), example.words[told], [example.texts[row] for row in told])

    fonts: list[Path | None] = [*run.material.fonts] or [None]
    odds = np.sqrt(font_weights(fonts))
    picks = random.choice(len(fonts), min(len(fonts), run.steps(_FONTS)), replace=False, p=odds / odds.sum())
    parts = [glyph_sources.from_font(fonts[pick], ALPHABET) for pick in run.progress(picks, "Fonts", len(picks))]
    examples = [e for e in run.with_scenes(400) if any(e.texts) and (e.words.score * (e.words.height > 12)).any()]
    parts += map_with_progress(from_example, examples, "Glyphs of photos and scenes", run.progress)
    crops = [*run.material.words, *run.material.characters]
    batches = [crops[start : start + _CROPS_AT_ONCE] for start in range(0, len(crops), _CROPS_AT_ONCE)]
    parts += map_with_progress(glyph_sources.from_crops, batches, "Glyphs of crops", run.progress)
    return Glyphs.join(parts)


def _well_labelled(glyphs: Glyphs, vectors: torch.Tensor) -> torch.Tensor:
    """A font's glyphs are right. One from a picture must have two of its kind among its eight nearest others."""
    fold = {letter: group[0] for group in TWINS for letter in group}
    kinds = torch.tensor([ord(fold.get(letter, letter)) for letter in glyphs.letters])
    lengths = vectors.square().sum(1)
    nearest = [
        torch.addmm(lengths, part, vectors.T, alpha=-2).topk(9, largest=False).indices for part in vectors.split(256)
    ]
    return ((kinds[torch.cat(nearest)] == kinds[:, None]).sum(1) > 2) | glyphs.spans[:, 0].isfinite()
