"""Names for a page, whose path may be a URL, an archive's member, or missing."""

import re
from pathlib import PurePosixPath

from gpu_textdet.export.escapes import printable
from gpu_textdet.io.files import split_page
from gpu_textdet.results import Page

_MAX_STEM_BYTES = 120
_PAGES_IN_A_FOLDER = 1000


def shown_path(page: Page) -> str:
    return "(a picture in memory)" if page.path is None else printable(page.path)


def safe_stem(page: Page) -> str:
    """The picture's name, fit to be part of a file name on any system. It holds no `~`.

    >>> safe_stem(Page("shard.tar/../a b?.jpg")), safe_stem(Page("scan.tif#page=2"))
    ('a_b_', 'scan_page2')
    """
    file, page_number = split_page(page.path or "")
    stem = re.sub(r"[^\w.-]", "_", PurePosixPath(file.replace("\\", "/")).stem)
    stem += "" if page_number is None else f"_page{page_number}"
    return stem.encode()[-_MAX_STEM_BYTES:].decode(errors="ignore") or "picture"


def numbered_name(number: int, page: Page) -> str:
    """A relative path, less its extension, that no other page gets.

    >>> numbered_name(1234, Page("photos/sign.jpg"))
    '001/001234_sign'
    """
    return f"{number // _PAGES_IN_A_FOLDER:03}/{number:06}_{safe_stem(page)}"
