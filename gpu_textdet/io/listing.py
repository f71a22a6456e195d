"""From files, folders, globs, URLs and lists of paths to pictures."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from gpu_textdet.errors import InputError
from gpu_textdet.io.contents import Listed, pictures_in
from gpu_textdet.io.credentials import public_path
from gpu_textdet.io.files import split_page
from gpu_textdet.io.names import DRAWING_SUFFIX, in_natural_order, is_picture, is_shard, is_url
from gpu_textdet.io.path_set import PathSet
from gpu_textdet.io.shard_lookup import is_in_shard
from gpu_textdet.io.urls import list_url

STANDARD_INPUT = "-"


def list_pictures(inputs: Iterable[str]) -> Iterator[Listed]:
    """Sources for `stream`: the files of `list_files`, with shards and TIFFs opened into their pictures."""
    return chain.from_iterable(map(pictures_in, list_files(inputs)))


def list_files(inputs: Iterable[str]) -> Iterator[str]:
    """The picture files and shards of each input in turn, lazily. An input that matches nothing raises at once."""
    listings = []
    for name in inputs:
        paths = _expand(name)
        if (first := next(paths, None)) is None:
            raise InputError(_why_nothing(name))
        listings.append(chain([first], paths))
    return chain.from_iterable(listings)


def pictures_under(folder: Path) -> Iterator[Path]:
    """The pictures under a folder. One that may not be listed comes too, to be reported like a bad file."""
    return (Path(path) for path, failed in _walk(str(folder)) if failed or is_picture(path))


def walk_files(folder: Path) -> Iterator[Path]:
    """Every file under a folder, in natural order, except hidden ones such as macOS's `._*`."""
    return (Path(path) for path, _ in _walk(str(folder)))


def _walk(folder: str, above: frozenset[str] = frozenset()) -> Iterator[tuple[str, bool]]:
    """Each file with False, and each folder that could not be listed with True. Strings are faster than `Path`."""
    if (real := os.path.realpath(folder)) in above:  # a link back up the tree
        return
    prefix = "" if folder == "." else folder.rstrip(os.sep) + os.sep
    try:
        with os.scandir(folder) as entries:
            shown = ((entry.name, _is_folder(entry)) for entry in entries if not entry.name.startswith("."))
            for name, is_folder in in_natural_order(shown, lambda entry: entry[0]):
                if is_folder:
                    yield from _walk(prefix + name, above | {real})
                else:
                    yield prefix + name, False
    except OSError as error:
        if not above and not isinstance(error, PermissionError):
            raise
        yield folder, True


def _is_folder(entry: Path | os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, or a name that is too long
        return False


def _expand(name: str) -> Iterator[str]:
    if name == STANDARD_INPUT:
        for line in _typed_lines():
            if not line.endswith(DRAWING_SUFFIX):  # a `find` that is still running may list this run's own
                yield from _named(line)
    elif is_url(name):
        yield from [name] if is_in_shard(name) or split_page(name)[1] else list_url(name)
    elif os.path.lexists(split_page(name)[0]) or is_in_shard(name):  # before globbing: a name may hold brackets
        yield from _named(name)
    else:
        yield from _matching(name)


def _typed_lines() -> Iterator[str]:
    for raw in sys.stdin.buffer:
        if b"\0" in raw:
            raise InputError("standard input has NUL bytes; give one path a line in UTF-8, not UTF-16 or -print0")
        for line in re.split("[\r\n]", os.fsdecode(raw).lstrip("\ufeff")):
            tidy = line.strip().strip('"')  # as Windows' "Copy as path" and spreadsheets write them
            if tidy:
                yield line if tidy == line or os.path.lexists(line) else tidy


def _named(name: str) -> Iterable[str]:
    if is_url(name):  # asking the store about every line would hold up the job
        return list_url(name) if name.endswith("/") else [name]
    if not _is_folder(Path(name)):
        return [name]
    return (path for path, failed in _walk(str(Path(name))) if failed or is_picture(path) or is_shard(path))


def _matching(pattern: str) -> Iterator[str]:
    seen = PathSet()  # `**` matches both a folder and its files, and follows links
    for spelling in dict.fromkeys((pattern, pattern.replace("[", "[[]"))):
        match = None
        for match in in_natural_order(glob.iglob(spelling, recursive=True)):  # noqa: PTH207 - may be absolute
            if is_picture(match) or is_shard(match) or _is_folder(Path(match)):
                yield from filter(seen.add, _named(match))
        if match is not None:
            return


def _why_nothing(name: str) -> str:
    if name == STANDARD_INPUT:
        return "no paths on standard input"
    if is_url(name):
        return f"{public_path(name)}: no pictures at this URL"
    if name and Path(name).is_dir():
        return f"{name}: no pictures in this folder"
    return f"{name}: no picture matches" if re.search(r"[*?]", name) else f"{name}: no such file or folder"
