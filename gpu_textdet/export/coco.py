"""A COCO data set, with an annotation for each word."""

import json
import shutil
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import IO, Any, TextIO

from gpu_textdet.export.geometry import box_inside
from gpu_textdet.results import Page, Word

_TEXT_CATEGORY = 1
_HEAD = {
    "info": {"description": "Text found by gpu-textdet"},
    "licenses": [],
    "categories": [{"id": _TEXT_CATEGORY, "name": "text", "supercategory": "text"}],
}


class _JsonItems:
    """The items of a JSON array, written as they come."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self.count = 0

    def extend(self, items: list[dict[str, Any]]) -> None:
        if items:
            self._file.write(f"{',' if self.count else ''}\n{json.dumps(items, separators=(',', ':'))[1:-1]}")
            self.count += len(items)


def write_coco(pages: Iterable[Page], file: TextIO) -> None:
    # The arrays follow one another, so the later ones wait on disk.
    with TemporaryFile("w+") as annotation_file, TemporaryFile("w+") as error_file:
        images, annotations, errors = map(_JsonItems, (file, annotation_file, error_file))
        file.write(json.dumps(_HEAD)[:-1] + ',\n"images": [')
        for number, page in enumerate(pages, 1):
            picture = {"id": number, "file_name": page.path or ""}
            if page.error is not None:
                errors.extend([{**picture, "error": page.error}])
                continue
            images.extend([{**picture, "width": page.width, "height": page.height}])
            words = enumerate(page.words, annotations.count + 1)
            annotations.extend([{"id": id, "image_id": number, **_describe(word, page)} for id, word in words])
        for name, waiting in (("annotations", annotation_file), ("errors", error_file)):
            file.write(f'],\n"{name}": [')
            waiting.seek(0)
            shutil.copyfileobj(waiting, file)
        file.write("]}\n")


def _describe(word: Word, page: Page) -> dict[str, Any]:
    left, top, right, bottom = box_inside(word.quad, page)
    (x1, y1), (x2, y2), (x3, y3), (x4, y4) = word.quad
    return {
        "category_id": _TEXT_CATEGORY,
        "bbox": [left, top, right - left, bottom - top],
        "segmentation": [[x1, y1, x2, y2, x3, y3, x4, y4]],
        "area": round(abs((x3 - x1) * (y4 - y2) - (x4 - x2) * (y3 - y1)) / 2, 2),
        "iscrowd": 0,
        "score": word.score,
        "text": word.text,
    }
