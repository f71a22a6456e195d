"""hOCR: one XHTML document, with an `ocr_page` for each picture."""

import re
from collections.abc import Iterable
from html import escape
from typing import TextIO

from gpu_textdet.export.escapes import printable, spelt_out
from gpu_textdet.export.geometry import box_inside, whole_corners
from gpu_textdet.results import Line, Page, Quad

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>Text found by gpu-textdet</title>
<meta http-equiv="Content-Type" content="text/html;charset=utf-8"/>
<meta name="ocr-system" content="gpu-textdet"/>
<meta name="ocr-capabilities" content="ocr_page ocr_par ocr_line ocrx_word ocrp_poly ocrp_wconf"/>
</head>
<body>
"""


def write_hocr(pages: Iterable[Page], file: TextIO) -> None:
    file.write(_HEAD)
    for number, page in enumerate(pages, 1):
        image = re.sub('[";]', spelt_out, page.path or "")  # either would end the property
        title = _markup(f'image "{image}"; bbox 0 0 {page.width} {page.height}; ppageno {number - 1}')
        failure = "" if page.error is None else f' data-error="{_markup(page.error)}"'
        lines = "".join(_line(line, page, f"{number}_{index}") for index, line in enumerate(page.lines, 1))
        file.write(f'<div class="ocr_page" id="page_{number}" title="{title}"{failure}>\n{lines}</div>\n')
    file.write("</body>\n</html>\n")


def _line(line: Line, page: Page, id: str) -> str:
    """Each line is a paragraph of its own, as some readers look for lines only in paragraphs."""
    words = "".join(
        f' <span class="ocrx_word" id="word_{id}_{index}" title="{_place(word.quad, page)}; '
        f'x_wconf {round(word.score * 100)}">{_markup(word.text or "")}</span>\n'
        for index, word in enumerate(line.words, 1)
    )
    title = _place(line.quad, page)
    return (
        f'<p class="ocr_par" id="par_{id}" title="{title}">'
        f'<span class="ocr_line" id="line_{id}" title="{title}">\n{words}</span></p>\n'
    )


def _place(quad: Quad, page: Page) -> str:
    left, top, right, bottom = box_inside(quad, page)
    return f"bbox {left} {top} {right} {bottom}; poly {whole_corners(quad, ' ')}"


def _markup(text: str) -> str:
    return escape(printable(text))
