"""From a file to the pictures in it: the members of a shard, and the pages of a TIFF."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

from gpu_textdet.io.credentials import public_path
from gpu_textdet.io.decode import page_numbers
from gpu_textdet.io.files import HeldFile, download, record_path, with_page
from gpu_textdet.io.names import is_shard, is_tiff, is_url
from gpu_textdet.io.shards import Member, open_shard
from gpu_textdet.io.unreadable import UnreadablePicture

Listed: TypeAlias = str | HeldFile
Wanted: TypeAlias = Callable[[str], bool]


def pictures_in(file: str, wanted: Wanted = lambda path: True) -> Iterator[Listed]:
    """`wanted` is asked once about each file, member and page, so that the others need not be read."""
    if is_shard(file):
        yield from _members(file, wanted)
    elif wanted(public_path(file)):
        yield from _pages(download(file) if is_url(file) else file, wanted) if is_tiff(file) else [file]


def _members(shard: str, wanted: Wanted) -> Iterator[Listed]:
    shard_path, is_empty = public_path(shard), True
    try:
        with open_shard(shard) as members:
            for member in members:
                path, is_empty = f"{shard_path}/{member.name}", False
                if wanted(path):
                    file = _held(path, member)
                    yield from _pages(file, wanted) if is_tiff(member.name) else [file]
        if is_empty:
            raise UnreadablePicture("no pictures in this shard")
    except UnreadablePicture as error:
        if wanted(shard_path):
            yield HeldFile(shard_path, error=str(error))


def _held(path: str, member: Member) -> HeldFile:
    try:
        return HeldFile(path, member.read())
    except UnreadablePicture as error:
        return HeldFile(path, error=str(error))


def _pages(file: Listed, wanted: Wanted) -> Iterator[Listed]:
    path, numbers = record_path(file), page_numbers(file)
    if len(numbers) == 1:
        yield file
        return
    for page_path in filter(wanted, (with_page(path, number) for number in numbers)):
        yield replace(file, path=page_path) if isinstance(file, HeldFile) else page_path
