"""ICDAR Robust Reading submissions: a `res_NAME.txt` for each picture."""

from collections.abc import Callable, Iterable
from pathlib import Path

from gpu_textdet.export.escapes import printable
from gpu_textdet.export.geometry import box_inside, whole_corners
from gpu_textdet.export.names import safe_stem
from gpu_textdet.export.settings import Settings
from gpu_textdet.results import Page, Word


def write_icdar2013(pages: Iterable[Page], folder: Path, settings: Settings) -> None:
    """Rows of `left,top,right,bottom,"text"`, in inclusive pixels."""

    def box(word: Word, page: Page) -> str:
        left, top, right, bottom = box_inside(word.quad, page)
        return f"{left},{top},{right - 1},{bottom - 1}"

    _write_files(pages, folder, settings, box, _quoted)


def write_icdar2015(pages: Iterable[Page], folder: Path, settings: Settings) -> None:
    """Rows of `x1,y1,x2,y2,x3,y3,x4,y4,text`."""

    def bare(text: str) -> str:
        return _quoted(text) if text.lstrip().startswith('"') else text  # readers take off outer quotes

    _write_files(pages, folder, settings, lambda word, _: whole_corners(word.quad, ","), bare)


def _write_files(
    pages: Iterable[Page],
    folder: Path,
    settings: Settings,
    place: Callable[[Word, Page], str],
    spell: Callable[[str], str],
) -> None:
    def row(word: Word, page: Page) -> str:
        text = "" if word.text is None or settings.boxes_only else f",{spell(printable(word.text))}"
        return f"{place(word, page)}{text}\r\n"

    for number, page in enumerate(pages, 1):
        path = folder / f"res_{safe_stem(page)}.txt"
        if path.exists():
            path = path.with_stem(f"{path.stem}~{number}")
            settings.report(page, f"an earlier picture has the same name, so this one's file is {path.name}")
        path.write_bytes("".join(row(word, page) for word in page.words).encode())


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
