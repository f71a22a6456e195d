"""A page for each labelled photo, in the labels' frame: from a detector or from a results file.

`as_stored` says that the labels ignore EXIF rotation, as those of the public sets do.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.label_formats import inclusive_box_quad
from gpu_textdet.evaluation.labels import LabelledPhoto, PathFinder
from gpu_textdet.io.decode import UPRIGHT, Source, UnreadablePicture, load_picture, read_orientation
from gpu_textdet.io.result_files import page_from_record, read_results
from gpu_textdet.results import Line, Page, Quad, Word


def detect_pages(
    stream: Callable[[Iterable[Source]], Iterable[Page]],
    photos: Sequence[LabelledPhoto],
    as_stored: bool = True,
) -> Iterator[Page]:
    """Run a detector's `stream` over the photos."""
    sources = (_stored_source(photo.path) if as_stored else photo.path for photo in photos)
    return (replace(page, path=str(photo.path)) for photo, page in zip(photos, stream(sources), strict=True))


def read_pages(results: Path, photos: Sequence[LabelledPhoto], as_stored: bool = True) -> list[Page]:
    """Each photo's record in a results file. Records of other photos are left out."""
    records = list(read_results(results, _either_form))
    finder = PathFinder(Path(str(page.path).replace("\\", "/")) for page in records)
    owners: dict[int, Path] = {}
    pages = []
    for photo in photos:
        matches = finder.find(photo.path.absolute())
        if len(matches) != 1:
            raise InputError(f"{results}: {len(matches) or 'no'} records for {photo.path}, expected one")
        page = records[matches[0]]
        if (owner := owners.setdefault(matches[0], photo.path)) != photo.path:
            raise InputError(f"{results}: the record for {page.path} could be that of {owner} or {photo.path}")
        pages.append(_to_stored_frame(page, photo.path) if as_stored and page.width else page)
    return pages


def _stored_source(path: Path) -> Source:
    with suppress(UnreadablePicture):  # the detector will make the error record
        if read_orientation(path) != UPRIGHT:
            return load_picture(path, as_stored=True).pixels
    return path


def _to_stored_frame(page: Page, path: Path) -> Page:
    try:
        turn = read_orientation(path).inverse()
    except UnreadablePicture as error:
        return Page(page.path, error=str(error))

    def turned(quad: Quad) -> Quad:
        return tuple(turn.turn_point(x, y, page.width, page.height) for x, y in quad)

    lines = tuple(
        Line(turned(line.quad), line.score, tuple(replace(w, quad=turned(w.quad)) for w in line.words))
        for line in page.lines
    )
    return Page(page.path, *turn.size(page.width, page.height), lines)


def _either_form(record: dict[str, Any]) -> Page:
    return _from_boxes(record) if "file" in record else page_from_record(record)


def _from_boxes(record: dict[str, Any]) -> Page:
    """Such a page has no size, and is taken to be in the labels' frame already."""
    boxes = record["boxes"]
    texts = record.get("texts") or [None] * len(boxes)
    if not isinstance(texts, list) or len(texts) != len(boxes):
        raise ValueError("expected one text for each box")
    words = [Word(inclusive_box_quad(*box), 1.0, text) for box, text in zip(boxes, texts, strict=True)]
    return Page(record["file"], lines=tuple(Line(word.quad, 1.0, (word,)) for word in words))
