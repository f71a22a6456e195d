"""Plain text: each picture's lines under its path."""

from collections.abc import Iterable
from typing import TextIO

from gpu_textdet.export.escapes import printable
from gpu_textdet.export.names import shown_path
from gpu_textdet.results import Page


def write_text(pages: Iterable[Page], file: TextIO) -> None:
    for page in pages:
        failure = "" if page.error is None else f" (error: {printable(page.error)})"
        lines = "".join(f"{printable(text)}\n" for line in page.lines if (text := line.text))
        file.write(f"==> {shown_path(page)} <=={failure}\n{lines}\n")
