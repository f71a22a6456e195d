"""Opening the pictures of pages again, several at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np

from gpu_textdet.export.settings import Settings
from gpu_textdet.io.decode import ScaleFor, UnreadablePicture, load_picture
from gpu_textdet.results import Page

_MAX_THREADS = 8  # each holds a whole picture
_PAGES_AT_A_TIME = 64


def reopen(page: Page, scale_for: ScaleFor | None = None) -> np.ndarray:
    """The pixels of a page's picture, if it is still there and of the same size."""
    if page.path is None:
        raise UnreadablePicture("it has no path to open")
    try:
        picture = load_picture(page.path, scale_for)
    except UnreadablePicture as error:
        raise UnreadablePicture(f"cannot be opened again: {error}") from error
    if (picture.width, picture.height) != (page.width, page.height):
        raise UnreadablePicture(
            f"changed since its text was found: it was {page.width}x{page.height} "
            f"and is {picture.width}x{picture.height}"
        )
    return picture.pixels


def save_each(
    pages: Iterable[Page], save: Callable[[int, Page], None], settings: Settings
) -> Iterator[tuple[int, Page, str | None]]:
    """Call `save` on threads. Gives, in order, each page's number, the page, and why it failed if it did."""

    def attempt(numbered_page: tuple[int, Page]) -> tuple[int, Page, str | None]:
        number, page = numbered_page
        try:
            if page.error is None:
                save(number, page)
        except UnreadablePicture as error:
            return number, page, str(error)
        return number, page, page.error

    numbered = enumerate(pages, 1)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        while some := list(islice(numbered, _PAGES_AT_A_TIME)):
            for number, page, failure in pool.map(attempt, some):
                if failure is not None and page.error is None:
                    settings.report(page, failure)
                yield number, page, failure
