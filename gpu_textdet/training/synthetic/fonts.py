"""Finding fonts, and drawing single glyphs. A font of None is Pillow's built-in one."""

import os
import re
import string
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_USUAL_FOLDERS = (
    *("/usr/share/fonts", "/usr/local/share/fonts", "/usr/share/texmf/fonts", "~/.fonts"),
    *("~/.local/share/fonts", "/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts", "$WINDIR/Fonts"),
)
_NOT_TEXT = re.compile(r"symbol|dingbat|[wb]dings|ingding|d050000|icon|awesome|math|emoji|keyboard|initials")
_CLASSIC = re.compile(r"helvetica|arial|times|gill|nimbus(sans|roman)|heros|termes|(liberation|free)s")
"""Helvetica, Times, Gill Sans and their clones, in which most real signs are set."""
_UNMAPPED = "\uffff"
_PROBE_SIZE = 32


class Glyph(NamedTuple):
    """Ink cropped tight, its offset from the pen on the baseline, and the pen's step."""

    ink: Image.Image
    left: int
    top: int
    advance: float


def installed_fonts(folders: Sequence[Path] = ()) -> list[Path]:
    """The sorted font files that draw Latin letters and digits, from `folders` or the platform's own."""
    folders = folders or [Path(os.path.expandvars(folder)).expanduser() for folder in _USUAL_FOLDERS]
    files = {path for folder in folders for path in folder.rglob("*")}
    return sorted(p for p in files if p.suffix.lower() in (".ttf", ".otf", ".ttc") and _draws_latin(p))


def font_weights(fonts: Sequence[Path | None]) -> list[float]:
    """How often to use each font: by family, and preferring plain, upright, sturdy faces."""
    families = [str(_load(font, _PROBE_SIZE).getname()[0]).split(" ")[0] for font in fonts]
    appeals = [_appeal(font) for font in fonts]
    sizes = Counter(families)
    # A family earns a share for each of its first few faces: lone faces tend to be novelties.
    return [appeal * min(1, 6 / sizes[family]) for family, appeal in zip(families, appeals, strict=True)]


def has_lower_case(font: Path | None) -> bool:
    """False for a font that draws capitals, large or small, in place of lower case."""
    short, tall = (glyph(font, _PROBE_SIZE, letter).ink.height for letter in "np")
    return tall > 1.12 * short


def glyph(font: Path | None, size: int, character: str, bold: float = 0) -> Glyph:
    """A character at `size` pixels an em, thickened by `bold` ems. The built-in font fills any gap."""
    drawn = own_glyph(font, size, character, bold) or own_glyph(None, size, character, bold)
    return drawn or Glyph(Image.new("L", (size // 8 + 1,) * 2, 255), 0, -size // 8, size / 4)


def own_glyph(font: Path | None, size: int, character: str, bold: float = 0) -> Glyph | None:
    """The same, or None where the font lacks the character."""
    drawn = (_draw_small if size <= 64 else _draw)(font, size, character, bold)
    return None if drawn == _draw_missing(font, size, bold) else drawn


@lru_cache(maxsize=64)
def _load(font: Path | None, size: int) -> ImageFont.FreeTypeFont:
    if font is not None:
        return ImageFont.truetype(font, size, layout_engine=ImageFont.Layout.BASIC)
    built_in = ImageFont.load_default(size)
    assert isinstance(built_in, ImageFont.FreeTypeFont), "Pillow was built without FreeType"
    return built_in


def _draw(font: Path | None, size: int, character: str, bold: float) -> Glyph | None:
    face, stroke = _load(font, size), bold * size
    pen = size // 2, size * 3 // 2
    sheet = Image.new("L", (size * 5 // 2, size * 9 // 4))
    try:
        ImageDraw.Draw(sheet).text(pen, character, 255, face, anchor="ls", stroke_width=stroke)
    except OSError:  # FreeType gives up on a few outlines at a few sizes
        return None
    box = sheet.getbbox()
    if box is None:
        return None
    return Glyph(sheet.crop(box), box[0] - pen[0], box[1] - pen[1], face.getlength(character) + 2 * stroke)


_draw_small = lru_cache(maxsize=8192)(_draw)


@lru_cache(maxsize=64)
def _draw_missing(font: Path | None, size: int, bold: float) -> Glyph | None:
    return _draw(font, size, _UNMAPPED, bold)


def _draws_latin(font: Path) -> bool:
    try:
        face = _load(font, _PROBE_SIZE)
        if _NOT_TEXT.search(f"{font.name} {face.getname()[0]}".lower()):
            return False
        # Only a glyph as wide as the missing-glyph box needs drawing to be told from it.
        missing, width = _draw_missing(font, _PROBE_SIZE, 0), face.getlength(_UNMAPPED)
        suspects = (c for c in string.ascii_letters + string.digits if face.getlength(c) == width)
        if any(_draw(font, _PROBE_SIZE, c, 0) in (None, missing) for c in suspects):
            return False
        # Some novelty faces draw lower case in place of capitals.
        has_capitals = glyph(font, _PROBE_SIZE, "E").ink.height > 0.88 * glyph(font, _PROBE_SIZE, "L").ink.height
        return has_capitals and _likeness(font) > 0.3
    except OSError:
        return False


def _likeness(font: Path | None) -> float:
    """The correlation of a few glyphs with the built-in font's: near 0 for pictures and other scripts."""
    return float(np.corrcoef(_thumbnails(font), _thumbnails(None))[0, 1])


@lru_cache(maxsize=4096)
def _thumbnails(font: Path | None) -> np.ndarray:
    inks = (glyph(font, _PROBE_SIZE, character).ink for character in "CLPU37")
    return np.ravel([np.asarray(ink.resize((6, 6), Image.Resampling.BILINEAR)) for ink in inks])


def _appeal(font: Path | None) -> float:
    darkness = float(_thumbnails(font).mean()) / 255
    slanted = re.search("italic|oblique", str(_load(font, _PROBE_SIZE).getname()[1]).lower())
    popularity = (0.3 if slanted else 1) * (5 if font and _CLASSIC.search(font.name.lower()) else 1)
    return min(darkness / 0.42, 1.1) ** 2 * max(_likeness(font), 0.3) * popularity
