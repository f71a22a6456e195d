"""From files to finished pages, on this machine or in one of Ray's actors."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from gpu_textdet.io.contents import Listed, Wanted, pictures_in
from gpu_textdet.io.drawing import draw_page, drawing_name, save_drawing
from gpu_textdet.io.files import downloading_ahead
from gpu_textdet.io.path_set import PathSet
from gpu_textdet.io.unreadable import UnreadablePicture, cause_of
from gpu_textdet.io.workers import map_ahead, thread_pool
from gpu_textdet.results import Page

Work: TypeAlias = Callable[[Iterable[str], PathSet, Path | None], Generator[Page, None, None]]
"""From files, the paths that are done and a folder for drawings to a page for each other picture, once."""
_MOST_DRAWING_THREADS = 8


class Pipeline(Protocol):
    """What a job needs of a `TextDetector` or a `TextReader`."""

    @property
    def settings(self) -> dict[str, Any]: ...

    def stream(self, sources: Any) -> Iterator[Page]: ...


def work_through(
    pipeline: Pipeline, files: Iterable[str], wanted: Wanted, draw: Path | None
) -> Generator[Page, None, None]:
    """A page for each wanted picture, in order. Its drawing is saved first, so no record is left without one."""
    sources = (source for file in files for source in pictures_in(file, wanted))
    if draw is None:
        yield from pipeline.stream(sources)
        return
    under_way: deque[Listed] = deque()

    def remembered() -> Iterator[Listed]:
        for source in downloading_ahead(sources):
            under_way.append(source)
            yield source

    threads = min(os.cpu_count() or 1, _MOST_DRAWING_THREADS)
    pairs = ((under_way.popleft(), page) for page in pipeline.stream(remembered()))
    with thread_pool(threads) as pool:
        yield from map_ahead(pool, partial(_drawn, draw, PathSet()), pairs, 2 * threads)


def _drawn(folder: Path, spellings: PathSet, pair: tuple[Listed, Page]) -> Page:
    source, page = pair
    if page.error is not None:
        return page
    try:
        drawing = draw_page(source, page)
    except (UnreadablePicture, MemoryError) as error:
        return Page(page.path, error=f"failed while drawing: {cause_of(error)}")
    path = folder / drawing_name(spellings.full_name(str(page.path)))
    path.unlink(missing_ok=True)  # never write through a link
    save_drawing(drawing, path)
    return page
