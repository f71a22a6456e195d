"""Reading a results file, one checked page at a time."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from gpu_textdet.errors import InputError
from gpu_textdet.io.text_rows import parse_rows
from gpu_textdet.results import Line, Page, Word

_ONE_OBJECT = "expected one JSON object a line"
_MAX_PIXELS = 1e9  # every coordinate and size fits 32 bits


class CutOffRecord(InputError):
    """The file ends in the middle of a record. Every page before it has been yielded."""


def page_from_record(record: dict[str, Any]) -> Page:
    """A record of `detect` or `read`, also after a table tool has made 640 into 640.0."""
    page = Page.from_dict(record)
    if page.error is not None:
        return page
    if not isinstance(record["lines"], list):
        raise ValueError("expected a list of lines")
    if not all(_is_number(side) and 0 < side < _MAX_PIXELS and side % 1 == 0 for side in (page.width, page.height)):
        raise ValueError("expected the picture's width and height as whole numbers above 0")
    return replace(page, width=int(page.width), height=int(page.height))


def read_results(path: Path, to_page: Callable[[dict[str, Any]], Page] = page_from_record) -> Iterator[Page]:
    """The pages of a JSON-lines file, lazily. A bad record raises an `InputError` that names its line."""
    return parse_rows(path, _whole_rows(path), lambda row: _parse_record(row, to_page))


def _whole_rows(path: Path) -> Iterator[tuple[int, str]]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                row, is_last = line.strip(), not line.endswith("\n")
                if is_last and _is_cut_off(row):
                    raise CutOffRecord(
                        f"{path}, line {number}: {_ONE_OBJECT}, but this last one is cut off; "
                        "its job is still running or was stopped"
                    )
                if row:
                    yield number, row
                if is_last:  # what a running job adds now is the rest of this line
                    return
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; expected the JSON lines of `detect` or `read`") from None


def _is_cut_off(row: str) -> bool:
    try:
        json.JSONDecoder().raw_decode(row)
    except (json.JSONDecodeError, RecursionError):
        return row.startswith("{")
    return False


def _parse_record(row: str, to_page: Callable[[dict[str, Any]], Page]) -> Page:
    try:
        record = json.loads(row)
        if not isinstance(record, dict):
            raise ValueError(_ONE_OBJECT)
        return _checked(to_page(record))
    except json.JSONDecodeError as error:
        raise ValueError(f"{_ONE_OBJECT}: {error.msg}") from None
    except KeyError as error:
        raise ValueError(f"the record has no {error}") from None
    except (TypeError, AttributeError, OverflowError, RecursionError):
        raise ValueError("a value of the record has the wrong type or length") from None


def _checked(page: Page) -> Page:
    words = page.words
    items: list[Line | Word] = [*page.lines, *words]
    if not all(len(item.quad) == 4 and math.hypot(*chain(*item.quad)) < _MAX_PIXELS for item in items):
        raise ValueError("expected four finite corners, in pixels, in each quad")
    if not all(_is_number(item.score) and 0 <= item.score <= 1 for item in items):
        raise ValueError("expected each score to be a number from 0 to 1")
    if not all(text is None or isinstance(text, str) for text in (page.path, page.error, *(w.text for w in words))):
        raise ValueError("expected the path, the error and each text to be a string or null")
    return page


def _is_number(value: object) -> bool:
    return type(value) in (int, float)
