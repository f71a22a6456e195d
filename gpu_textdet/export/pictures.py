"""Opening the pictures of pages again, several at a time."""

import os
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from gpu_textdet.export.settings import Settings
from gpu_textdet.io.decode import ScaleFor, load_picture
from gpu_textdet.io.unreadable import UnreadablePicture
from gpu_textdet.io.workers import map_ahead, thread_pool
from gpu_textdet.results import Page

_MAX_THREADS = 8  # each holds a whole picture
_PAGES_AHEAD = 32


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

    with thread_pool(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        for number, page, failure in map_ahead(pool, attempt, enumerate(pages, 1), _PAGES_AHEAD):
            if failure is not None and page.error is None:
                settings.report(page, failure)
            yield number, page, failure
