"""Teaching the EMD readers new glyphs, with no training: they are added to the index."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import torch
from kornia.morphology import dilation, erosion

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.crops import Crop, read_crops
from gpu_textdet.models.glyph_index import GlyphIndex, Glyphs
from gpu_textdet.ops.resize import resize
from gpu_textdet.training import glyph_sources

_CROP_HEIGHT = 64
_STYLES = ((0, 0), (0.012, 0), (0.03, 0), (0, 0.2))  # one face stands in for its bolder and slanted kin


def teach(
    index: GlyphIndex,
    *,
    fonts: Sequence[Path] = (),
    characters: str = "",
    crops: Sequence[Path] = (),
    alone: bool = False,
) -> GlyphIndex:
    """A new index that also has these `characters` from each font, and the glyphs of labelled crops.

    With `alone`, the old index's letters are left out, and its digits and punctuation stay.
    """
    wanted = list(dict.fromkeys("".join(unicodedata.normalize("NFC", characters).split())))
    if bool(fonts) != bool(wanted) or not (fonts or crops):
        raise InputError("name a font and the characters to take from it, or a folder of labelled crops")
    parts = [_from_font(font, wanted) for font in fonts]
    if missing := [letter for letter in wanted if not any(letter in part.letters for part in parts)]:
        raise InputError(f"no font has {' '.join(missing)}")
    for folder in crops:
        found = list(map(_from_crop, read_crops(folder)))
        if not any(part.letters for part in found):
            raise InputError(f"{folder}: no crop falls into as many glyphs as its label has characters")
        parts += found
    known = index.glyphs
    if alone:
        known = known.take(torch.tensor([not letter.isalpha() for letter in known.letters]).nonzero()[:, 0])
    new = Glyphs.join(parts)
    if backwards := [letter for letter in new.letters if unicodedata.bidirectional(letter) in ("R", "AL")]:
        raise InputError(f"{backwards[0]} is written from right to left, and words are only read from left to right")
    taught = GlyphIndex.of(
        Glyphs.join([Glyphs(known.points.cpu(), known.letters, known.spans.cpu()), new]), index.coefficients
    )
    lesson = {"from": [path.name for path in (*fonts, *crops)], "glyphs": len(new.letters), "alone": alone}
    taught.provenance = index.provenance | {"taught": [*index.provenance.get("taught", []), lesson]}
    return taught


def _from_crop(crop: Crop) -> Glyphs:
    """As it is, and with its strokes a little thicker and thinner."""
    picture = crop.pixels()
    scale = _CROP_HEIGHT / len(picture)
    pixels = resize(
        torch.from_numpy(picture.copy()).permute(2, 0, 1)[None], _CROP_HEIGHT, max(1, round(picture.shape[1] * scale))
    )
    forms = [pixels, *(change(pixels.float(), torch.ones(3, 3)).byte() for change in (dilation, erosion))]
    return glyph_sources.from_pictures(
        [form[0].permute(1, 2, 0) for form in forms], [crop.text] * len(forms), in_parts=True
    )


def _from_font(font: Path, letters: Sequence[str]) -> Glyphs:
    if not font.is_file():
        raise InputError(f"{font}: no such font file")
    try:
        return glyph_sources.from_font(font, letters, _STYLES)
    except OSError as error:
        raise InputError(f"{font}: not a TrueType or OpenType font ({error})") from error
