"""Each word cut out and straightened, with the `labels.csv` that training reads."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from gpu_textdet.export.escapes import printable, spreadsheet_cell
from gpu_textdet.export.names import numbered_name, shown_path
from gpu_textdet.export.pictures import reopen, save_each
from gpu_textdet.export.settings import Settings
from gpu_textdet.io.patches import cut_patch
from gpu_textdet.io.unreadable import UnreadablePicture
from gpu_textdet.results import Page, Point, Quad, bounding_box

_LOST_IN_A_LABEL = re.compile(r"\A\s|\s\Z|[\r\0\ud800-\udfff]")
_LABEL_GUARD = "\t"  # the labels' reader strips it, where it would keep an apostrophe
_BICUBIC_REACH = 2


def write_crops(pages: Iterable[Page], folder: Path, settings: Settings) -> None:
    def save(number: int, page: Page) -> None:
        if not page.words:
            return
        _check_words_are_near(page)
        pixels, names = reopen(page), _crop_names(number, page)
        (folder / names[0]).parent.mkdir(exist_ok=True)
        for name, word in zip(names, page.words, strict=True):
            straighten(pixels, word.quad, settings.margin).save(folder / name, compress_level=1)

    with _table(folder / "labels.csv") as labelled, _table(folder / "unlabelled.csv") as unlabelled:
        for number, page, failure in save_each(pages, save, settings):
            if failure is not None:
                continue
            source = spreadsheet_cell(shown_path(page))
            for name, word in zip(_crop_names(number, page), page.words, strict=True):
                text = word.text or ""
                table, text = (labelled, text) if _is_exact_label(text) else (unlabelled, printable(text))
                table.writerow((name, spreadsheet_cell(text, _LABEL_GUARD), word.score, source))


def straighten(pixels: np.ndarray, quad: Quad, margin: float) -> Image.Image:
    """The quad as an upright picture at its own scale, with `margin` of its height added on each side."""
    top_left, top_right, bottom_right, bottom_left = (complex(*corner) for corner in quad)
    width = max(abs(top_right - top_left), abs(bottom_right - bottom_left), 1)
    height = max(abs(bottom_left - top_left), abs(bottom_right - top_right), 1)
    pad = round(margin * height)
    left, top, right, bottom = bounding_box(quad)
    if all(map(_is_near, quad, ((left, top), (right, top), (right, bottom), (left, bottom)))):
        return cut_patch(pixels, left - pad, top - pad, right + pad, bottom + pad)  # sharper and faster than a warp

    def point(across: float, down: float) -> tuple[float, float]:
        upper, lower = top_left + across * (top_right - top_left), bottom_left + across * (bottom_right - bottom_left)
        place = upper + down * (lower - upper)
        return place.real, place.imag

    dx, dy = pad / width, pad / height
    corners = np.array([point(-dx, -dy), point(-dx, 1 + dy), point(1 + dx, 1 + dy), point(1 + dx, -dy)])
    origin, end = np.floor(corners.min(0)) - _BICUBIC_REACH, np.ceil(corners.max(0)) + _BICUBIC_REACH
    patch = cut_patch(pixels, *map(int, (*origin, *end)))
    size = round(width) + 2 * pad, round(height) + 2 * pad
    return patch.transform(size, Image.Transform.QUAD, (corners - origin).ravel().tolist(), Image.Resampling.BICUBIC)


def _is_near(corner: Point, other: Point) -> bool:
    return abs(corner[0] - other[0]) < 1 and abs(corner[1] - other[1]) < 1


def _check_words_are_near(page: Page) -> None:
    """A wrong record must not ask for a crop of gigabytes."""
    size = np.array([page.width, page.height])
    if (abs(np.array([word.quad for word in page.words]) - size / 2) > size / 2 + size.min()).any():
        raise UnreadablePicture("its record has a word far outside the picture")


def _crop_names(number: int, page: Page) -> list[str]:
    name = numbered_name(number, page)
    return [f"{name}_{index}.png" for index in range(1, len(page.words) + 1)]


def _is_exact_label(text: str) -> bool:
    return bool(text) and not _LOST_IN_A_LABEL.search(text)


@contextmanager
def _table(path: Path) -> Iterator[Any]:
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        file.write("file,text,score,source\r\n")
        yield csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
