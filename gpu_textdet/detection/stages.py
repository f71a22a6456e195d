"""Watching a batch pass from stage to stage: for pictures of each, for timing, and for tracing losses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from gpu_textdet.detection.boxes import Boxes

Watcher = Callable[[str, Callable[[], Boxes] | None], None]
"""Is called as each stage ends, with its name and, if it has any, a call that gives its boxes."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def passed(stage: str, boxes: Callable[[], Boxes] | None = None) -> None:
    """Report the end of a stage. The boxes are worked out only if a watcher asks, and then at once."""
    if (watcher := _watcher.get()) is not None:
        watcher(stage, boxes)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Within this block, and in this thread, stages report to `watcher`."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
