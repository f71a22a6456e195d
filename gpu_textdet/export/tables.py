"""CSV and Parquet: the same table, with a row for each word."""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

from gpu_textdet.errors import InputError
from gpu_textdet.export.escapes import encodable, printable, spreadsheet_cell
from gpu_textdet.results import Page

_PAGE_COLUMNS = {"picture": "int64", "path": "string", "width": "int32", "height": "int32"}
_WORD_COLUMNS = {
    **{"line": "int32", "word": "int32", "text": "string", "score": "float64"},
    **dict.fromkeys(("left", "top", "right", "bottom"), "int32"),
    **dict.fromkeys(("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"), "float64"),
}
_COLUMNS = {**_PAGE_COLUMNS, **_WORD_COLUMNS, "error": "string"}
_NO_WORD = (None,) * len(_WORD_COLUMNS)
_ROWS_IN_A_GROUP = 32_768


def write_csv(pages: Iterable[Page], file: TextIO) -> None:
    file.write("\ufeff" + ",".join(_COLUMNS) + "\r\n")  # without the mark, Excel does not take it for UTF-8
    # Unquoted, `a;=1+1` would be two cells to a spreadsheet that also splits at semicolons.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(_rows(pages, lambda text: spreadsheet_cell(printable(text))))


def write_parquet(pages: Iterable[Page], file: TextIO) -> None:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        raise InputError(f"Parquet needs pyarrow: pip install 'gpu-textdet[parquet]' ({error})") from None

    schema, rows = pa.schema(_COLUMNS.items()), _rows(pages, encodable)
    with pq.ParquetWriter(file.buffer, schema) as writer:
        while columns := list(zip(*islice(rows, _ROWS_IN_A_GROUP), strict=True)):
            writer.write_table(pa.table(columns, schema=schema))


def _rows(pages: Iterable[Page], escape: Callable[[str], str]) -> Iterator[tuple[Any, ...]]:
    """A picture with no words gets one row too, so that every record is in the table."""
    for number, page in enumerate(pages, 1):
        size = (page.width, page.height) if page.error is None else (None, None)
        start = (number, page.path and escape(page.path), *size)
        if not page.words:
            yield *start, *_NO_WORD, page.error and escape(page.error)
        for line_number, line in enumerate(page.lines, 1):
            for word_number, word in enumerate(line.words, 1):
                text, (a, b, c, d) = word.text and escape(word.text), word.quad
                yield *start, line_number, word_number, text, word.score, *word.box, *a, *b, *c, *d, None
