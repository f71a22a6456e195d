"""Outlines drawn on pictures, and a folder to keep them in."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from PIL import Image, ImageDraw

from gpu_textdet.io.decode import Source, load_picture
from gpu_textdet.io.names import DRAWING_SUFFIX
from gpu_textdet.results import Page, Quad

GREEN, BLUE, RED, ORANGE, GREY = "#00e050", "#2090ff", "#ff2020", "#ffa000", "#a0a0a0"
_JPEG_MAX_SIDE = 65_500
_MAX_STEM_BYTES = 200


def draw_page(source: Source, page: Page) -> Image.Image:
    """The picture with the page's lines in blue and its words in green."""
    return draw_quads(source, {BLUE: [line.quad for line in page.lines], GREEN: [w.quad for w in page.words]})


def draw_quads(source: Source, quads: Mapping[str, Sequence[Quad]], *, as_stored: bool = False) -> Image.Image:
    """A copy of the picture with the quads of each colour outlined, later colours on top."""
    image = Image.fromarray(load_picture(source, as_stored=as_stored).pixels)
    pen, width = ImageDraw.Draw(image), max(2, round(min(image.size) / 300))
    for colour, outlines in quads.items():
        for quad in outlines:
            pen.line([*quad, *quad[:2]], fill=colour, width=width, joint="curve")
    return image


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
        drawing.thumbnail((_JPEG_MAX_SIDE, _JPEG_MAX_SIDE))
        drawing.save(path, quality=90, subsampling=0)
        return path

    def _free_path(self, stem: str) -> Path:
        # Without a "~" of its own, no stem can take another's numbered name.
        stem = os.fsencode(stem)[:_MAX_STEM_BYTES].decode(errors="ignore").replace("~", "-")
        while True:
            self._uses[stem.casefold()] += 1  # some file systems ignore case
            use = self._uses[stem.casefold()]
            path = self._folder / f"{stem}{f'~{use}' if use > 1 else ''}{DRAWING_SUFFIX}"
            if not path.is_symlink() and os.path.realpath(path) not in self._inputs:
                return path
