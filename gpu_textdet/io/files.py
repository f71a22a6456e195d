"""From any path that a record may hold to the bytes of its file."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

from gpu_textdet.io.credentials import public_path
from gpu_textdet.io.names import is_url
from gpu_textdet.io.shard_lookup import read_member
from gpu_textdet.io.unreadable import UnreadablePicture, cause_of
from gpu_textdet.io.urls import read_url
from gpu_textdet.io.workers import map_ahead, thread_pool

Item = TypeVar("Item")
_DOWNLOADS_AHEAD = 16
_PAGE_END = re.compile(r"#page=([1-9]\d*)\Z")


@dataclass(frozen=True)
class HeldFile:
    """A shard's member or a download, in memory, or the reason why it could not be had."""

    path: str
    """As a record gives it: without credentials."""
    content: bytes = field(default=b"", repr=False)
    error: str | None = None

    def __fspath__(self) -> str:
        return self.path


def record_path(file: str | os.PathLike[str]) -> str:
    return file.path if isinstance(file, HeldFile) else public_path(os.fsdecode(file))


def with_page(path: str, page: int) -> str:
    return f"{path}#page={page}"


def split_page(path: str) -> tuple[str, int | None]:
    """
    >>> split_page("scan.tif#page=2"), split_page("scan.tif")
    (('scan.tif', 2), ('scan.tif', None))
    """
    if (end := _PAGE_END.search(path)) and not os.path.lexists(path):
        return path[: end.start()], int(end[1])
    return path, None


def download(url: str) -> HeldFile:
    try:
        with open_file(url) as file:
            return HeldFile(public_path(url), file.read())
    except UnreadablePicture as error:
        return HeldFile(public_path(url), error=str(error))


def downloading_ahead(sources: Iterable[Item]) -> Iterator[Item | HeldFile]:
    """The sources with each URL downloaded, many at a time. Until a URL comes, they pass straight through."""
    remaining = iter(sources)
    for source in remaining:
        if isinstance(source, str) and is_url(source):
            with thread_pool(_DOWNLOADS_AHEAD) as pool:
                yield from map_ahead(pool, _downloaded, chain([source], remaining), _DOWNLOADS_AHEAD)
            return
        yield source


def _downloaded(source: Item) -> Item | HeldFile:
    return download(source) if isinstance(source, str) and is_url(source) else source


def open_file(file: str | os.PathLike[str]) -> BinaryIO:
    """A new handle on a file, a URL or a shard's member. A page's path gives the whole of its file."""
    if isinstance(file, HeldFile):
        if file.error is not None:
            raise UnreadablePicture(file.error)
        return BytesIO(file.content)
    path, _ = split_page(os.fsdecode(file))
    try:
        return BytesIO(read_url(path)) if is_url(path) else Path(path).open("rb")
    except (OSError, UnreadablePicture) as error:
        if (content := read_member(path)) is None:
            raise UnreadablePicture(cause_of(error)) from None
        return BytesIO(content)
    except ValueError as error:
        raise UnreadablePicture(f"not a usable path: {error}") from error
