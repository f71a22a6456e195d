"""Files of one record a line, with errors that name the file and the line."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from gpu_textdet.errors import InputError

Record = TypeVar("Record")


def numbered_rows(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line.strip()) for number, line in enumerate(file, 1) if line.strip(" ,;\t\n"))
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def parse_rows(path: Path, rows: Iterable[tuple[int, str]], parse: Callable[[str], Record]) -> Iterator[Record]:
    """Parse each row, and add the place to any ValueError."""
    for number, row in rows:
        try:
            yield parse(row)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error} (the line: {row[:80]!r})") from None
