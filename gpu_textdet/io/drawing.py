"""Outlines drawn on pictures, and a folder to keep them in."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from gpu_textdet.io.decode import Source, load_picture
from gpu_textdet.io.names import DRAWING_SUFFIX
from gpu_textdet.results import Page, Quad, Word

GREEN, BLUE, RED, ORANGE, GREY = "#00e050", "#2090ff", "#ff2020", "#ffa000", "#a0a0a0"
_JPEG_MAX_SIDE = 65_500
_MAX_STEM_BYTES = 200


def draw_page(source: Source, page: Page) -> Image.Image:
    """The picture with the page's lines in blue and its words in green, each beside its text if it was read."""
    image = draw_quads(source, {BLUE: [line.quad for line in page.lines], GREEN: [w.quad for w in page.words]})
    for word in page.words:
        if word.text:
            _label(image, word, " ".join(word.text.split()))
    return image


def draw_quads(source: Source, quads: Mapping[str, Sequence[Quad]], *, as_stored: bool = False) -> Image.Image:
    """A copy of the picture with the quads of each colour outlined, later colours on top."""
    image = Image.fromarray(load_picture(source, as_stored=as_stored).pixels)
    pen, width = ImageDraw.Draw(image), max(2, round(min(image.size) / 300))
    for colour, outlines in quads.items():
        for quad in outlines:
            pen.line([*quad, *quad[:2]], fill=colour, width=width, joint="curve")
    return image


def drawing_name(full_path: str) -> str:
    """A name that depends on the photo's path alone, so that no run or worker takes another photo's.

    >>> drawing_name("/photos/a.png")
    'a-b926e8632713.textdet.jpg'
    """
    digest = sha256(full_path.encode(errors="surrogatepass")).hexdigest()[:12]
    stem = re.sub(r'[\\:*?"<>|]', "_", _short(Path(full_path).stem))
    return f"{stem}-{digest}{DRAWING_SUFFIX}"


def save_drawing(drawing: Image.Image, path: Path) -> None:
    drawing.thumbnail((_JPEG_MAX_SIDE, _JPEG_MAX_SIDE))
    drawing.save(path, quality=90, subsampling=0)


class DrawingFolder:
    """Saves the drawing of `a.png` as `a.textdet.jpg`, and that of the next `a` as `a~2.textdet.jpg`.

    An earlier run's drawings are replaced, unless they are among `inputs`.
    """

    def __init__(self, folder: Path, inputs: Iterable[str] = ()) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._uses: Counter[str] = Counter()
        self._inputs = {os.path.realpath(name) for name in inputs}

    def save(self, drawing: Image.Image, photo: str | Path) -> Path:
        path = self._free_path(Path(photo).stem)
        save_drawing(drawing, path)
        return path

    def _free_path(self, stem: str) -> Path:
        # Without a "~" of its own, no stem can take another's numbered name.
        stem = _short(stem).replace("~", "-")
        while True:
            self._uses[stem.casefold()] += 1  # some file systems ignore case
            use = self._uses[stem.casefold()]
            path = self._folder / f"{stem}{f'~{use}' if use > 1 else ''}{DRAWING_SUFFIX}"
            if not path.is_symlink() and os.path.realpath(path) not in self._inputs:
                return path


def _short(stem: str) -> str:
    return os.fsencode(stem)[:_MAX_STEM_BYTES].decode(errors="ignore")


def _label(image: Image.Image, word: Word, text: str) -> None:
    """Black on green above the word, or below it at the picture's top."""
    left, top, _, bottom = word.box
    size = round(max(10, min(image.size) / 60, min(0.6 * (bottom - top), min(image.size) / 25)))
    pen, font = ImageDraw.Draw(image), _font(size)
    width, height = font.getlength(text) + 4, 1.25 * size
    x, y = max(0, min(left, image.width - width)), top - height if top >= height else min(bottom, image.height - height)
    pen.rectangle((x, y, x + width, y + height), fill=GREEN)
    pen.text((x + 2, y), text, fill="black", font=font)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
