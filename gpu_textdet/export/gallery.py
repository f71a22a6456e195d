"""A folder to browse and search without a server: a fixed page, a preview of each picture, and their text."""

import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from PIL import Image

from gpu_textdet.export.escapes import printable
from gpu_textdet.export.geometry import whole_corners
from gpu_textdet.export.names import numbered_name, shown_path
from gpu_textdet.export.pictures import reopen, save_each
from gpu_textdet.export.settings import Settings
from gpu_textdet.io.names import DRAWING_SUFFIX
from gpu_textdet.results import Page

_PREVIEW_SIDE = 1000  # a JPEG of 4,000 pixels decodes to this at a quarter of its size
_MAX_PREVIEW_SIDE = 8000


def write_gallery(pages: Iterable[Page], folder: Path, settings: Settings) -> None:
    def save(number: int, page: Page) -> None:
        scale = _preview_scale(page.width, page.height)
        preview = Image.fromarray(reopen(page, _preview_scale))
        size = max(1, round(page.width * scale)), max(1, round(page.height * scale))
        preview.thumbnail(size, Image.Resampling.BILINEAR, reducing_gap=1)
        path = folder / _preview_name(number, page)
        path.parent.mkdir(parents=True, exist_ok=True)
        preview.save(path, quality=80)

    for asset in (files(__package__) / "gallery_site").iterdir():
        (folder / asset.name).write_bytes(asset.read_bytes())
    # A script, since a page opened from disk may not fetch JSON. No text of a photo ever meets the HTML parser.
    with (folder / "pictures.js").open("w", encoding="ascii") as script:
        script.write("const PICTURES = [\n")
        for number, page, failure in save_each(pages, save, settings):
            entry = {
                "path": shown_path(page),
                "size": [page.width, page.height],
                "preview": _preview_name(number, page) if failure is None else None,
                "problem": failure and printable(failure),
                "lines": [[printable(word.text or "") for word in line.words] for line in page.lines],
                "quads": ";".join(whole_corners(word.quad, " ") for word in page.words),
            }
            script.write(json.dumps(entry, separators=(",", ":")) + ",\n")
        script.write("];\n")


def _preview_scale(width: int, height: int) -> float:
    """A long screenshot or a panorama is sized by its short side, so that it stays legible."""
    short, long = sorted((width, height))
    return min(1, _PREVIEW_SIDE / min(long, 2 * short), _MAX_PREVIEW_SIDE / long)


def _preview_name(number: int, page: Page) -> str:
    return f"previews/{numbered_name(number, page)}{DRAWING_SUFFIX}"
