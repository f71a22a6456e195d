"""One export: from a results file or pages, through a format's writer, to its destination."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TextIO

from gpu_textdet.errors import InputError
from gpu_textdet.export.coco import write_coco
from gpu_textdet.export.crops import write_crops
from gpu_textdet.export.destinations import new_file, new_folder, new_zip
from gpu_textdet.export.escapes import printable
from gpu_textdet.export.gallery import write_gallery
from gpu_textdet.export.hocr import write_hocr
from gpu_textdet.export.icdar import write_icdar2013, write_icdar2015
from gpu_textdet.export.names import shown_path
from gpu_textdet.export.settings import CROP_MARGIN, Settings
from gpu_textdet.export.tables import write_csv, write_parquet
from gpu_textdet.export.text import write_text
from gpu_textdet.io.files import split_page
from gpu_textdet.io.names import is_picture
from gpu_textdet.io.result_files import CutOffRecord, read_results
from gpu_textdet.results import Page

_FILE_WRITERS = {"text": write_text, "csv": write_csv, "parquet": write_parquet, "coco": write_coco, "hocr": write_hocr}
_FOLDER_WRITERS = {
    "icdar2013": write_icdar2013,
    "icdar2015": write_icdar2015,
    "crops": write_crops,
    "gallery": write_gallery,
}
_FORMAT_OF_SUFFIX = {".txt": "text", ".csv": "csv", ".parquet": "parquet", ".json": "coco", ".hocr": "hocr"}
FORMATS = (*_FILE_WRITERS, *_FOLDER_WRITERS)
_logger = logging.getLogger(__name__)


@dataclass
class ExportSummary:
    """What the results held, and how many problems were reported."""

    pictures: int = 0
    words: int = 0
    unread_words: int = 0
    """Words with no text, as all of `detect`'s are."""
    problems: int = 0


def export_results(
    results: str | os.PathLike[str] | Iterable[Page],
    output: str | os.PathLike[str] | TextIO,
    format: str | None = None,
    *,
    overwrite: bool = False,
    boxes_only: bool = False,
    margin: float | None = None,
    on_problem: Callable[[str], None] = _logger.warning,
    on_page: Callable[[], None] = lambda: None,
) -> ExportSummary:
    """Write a results file, or any pages, in one of `FORMATS`. By default the output's extension chooses it.

    `boxes_only` leaves the text out of ICDAR files. `margin` is the border of a crop, in word heights.
    An error record, a picture that has moved or changed, or a cut-off last line goes to `on_problem` as a
    message, and the rest is written. Anything else raises, and leaves an output path as it was.
    """
    target = Path(output) if isinstance(output, str | os.PathLike) else output
    format = _chosen_format(format, target)
    _check_options(format, boxes_only, margin)
    watcher = _Watcher(on_problem, on_page)
    settings = Settings(watcher.report_page, boxes_only, CROP_MARGIN if margin is None else margin)
    if isinstance(results, str | os.PathLike):
        if isinstance(target, Path) and target.exists() and target.samefile(results):
            raise InputError(f"{target} is the results file itself; choose another name")
        results = _finished_pages(Path(results), watcher.report)
    pages = watcher.count(results)
    if isinstance(target, Path):
        _write_to_path(pages, target, format, overwrite, settings)
    else:
        _FILE_WRITERS[format](pages, target)
    return watcher.summary


class _Watcher:
    def __init__(self, on_problem: Callable[[str], None], on_page: Callable[[], None]) -> None:
        self.summary = ExportSummary()
        self._on_problem, self._on_page = on_problem, on_page

    def report(self, message: str) -> None:
        self.summary.problems += 1
        self._on_problem(printable(message))

    def report_page(self, page: Page, reason: str) -> None:
        self.report(f"{shown_path(page)}: {reason}")

    def count(self, pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            texts = [word.text for word in page.words]
            self.summary.pictures += 1
            self.summary.words += len(texts)
            self.summary.unread_words += texts.count(None)
            if page.error is not None:
                self.report_page(page, page.error)
            yield page
            self._on_page()


def _chosen_format(format: str | None, target: Path | TextIO) -> str:
    choices = ", ".join(FORMATS)
    if format is None:
        format = _FORMAT_OF_SUFFIX.get(target.suffix.lower()) if isinstance(target, Path) else "text"
    if format is None:
        raise InputError(f"the name {target} does not tell the format; add --format with one of {choices}")
    if format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose one of {choices}")
    if not isinstance(target, Path) and (format in _FOLDER_WRITERS or format == "parquet"):
        raise InputError(f"{format} is not text, so it needs a path to write to; give one with -o")
    return format


def _check_options(format: str, boxes_only: bool, margin: float | None) -> None:
    if boxes_only and not format.startswith("icdar"):
        raise InputError("--boxes-only is for the ICDAR formats")
    if margin is not None and format != "crops":
        raise InputError("--margin is for crops")
    if margin is not None and not 0 <= margin <= 1:
        raise InputError(f"the margin is a share of the word's height, from 0 to 1, not {margin}")


def _finished_pages(results: Path, report: Callable[[str], None]) -> Iterator[Page]:
    """The first record is read at once, so that a wrong file is refused before anything is written."""

    def rest() -> Iterator[Page]:
        try:
            yield from pages
        except CutOffRecord as cut:
            report(f"{cut}. The records before it are exported")

    pages = read_results(results)
    if (first := next(pages, None)) is None:
        raise InputError(f"{results}: no records in this file")
    return chain([first], rest())


def _write_to_path(pages: Iterable[Page], output: Path, format: str, overwrite: bool, settings: Settings) -> None:
    if is_picture(output):
        raise InputError(f"{output} is the name of a picture; choose another")
    if overwrite and output.exists():
        pages = _outside_of(output, pages)
    if format in _FILE_WRITERS:
        with new_file(output, overwrite) as path, path.open("w", encoding="utf-8", newline="") as file:
            _FILE_WRITERS[format](pages, file)
    else:
        with (new_zip if output.suffix.lower() == ".zip" else new_folder)(output, overwrite) as folder:
            _FOLDER_WRITERS[format](pages, folder, settings)


def _outside_of(output: Path, pages: Iterable[Page]) -> Iterator[Page]:
    """Stops an export that would replace the very pictures that it describes."""
    place = os.path.realpath(output)
    for page in pages:
        if page.path and Path(_real_path(split_page(page.path)[0])).is_relative_to(place):
            raise InputError(f"replacing {output} would destroy {shown_path(page)}, a picture of these results")
        yield page


def _real_path(path: str) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # a character that no file name can hold
        return path
