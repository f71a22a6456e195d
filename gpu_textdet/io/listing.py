"""From files, folders, globs and lists of paths to the paths of pictures."""

import glob
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from gpu_textdet.errors import InputError

# HEIC cannot be decoded, but a phone's photos should be reported rather than passed over.
_PICTURE_SUFFIX = re.compile(r"\.(jpe?g|jpe|jfif|mpo|png|webp|avif|tiff?|bmp|gif|hei[cf])", re.IGNORECASE)
DRAWING_SUFFIX = ".textdet.jpg"
"""Ends the name of every drawing, so that no search takes one for a photo."""
STANDARD_INPUT = "-"


def list_pictures(inputs: Sequence[str]) -> Iterator[str]:
    """The pictures of each input in turn, lazily. An input that matches nothing raises at once."""
    listings = []
    for name in inputs:
        paths = _expand(name)
        if (first := next(paths, None)) is None:
            raise InputError(_why_nothing(name))
        listings.append(chain([first], paths))
    return chain.from_iterable(listings)


def pictures_under(folder: Path) -> Iterator[Path]:
    """The pictures under a folder. One that may not be listed comes too, to be reported like a bad file."""
    return (path for path in walk_files(folder) if is_picture(path) or _is_folder(path))


def is_picture(path: Path) -> bool:
    return bool(_PICTURE_SUFFIX.fullmatch(path.suffix)) and not path.name.endswith(DRAWING_SUFFIX)


def walk_files(folder: Path, _above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every file under a folder, in natural order, except hidden ones such as macOS's `._*`."""
    if (real := folder.resolve()) in _above:  # a link back up the tree
        return
    try:
        with os.scandir(folder) as entries:
            is_folder = {entry.name: _is_folder(entry) for entry in entries if not entry.name.startswith(".")}
    except PermissionError:
        yield folder
        return
    for name in _in_natural_order(is_folder):
        if is_folder[name]:
            yield from walk_files(folder / name, _above | {real})
        else:
            yield folder / name


def _is_folder(entry: Path | os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, or a name that is too long
        return False


def _in_natural_order(names: Iterable[str]) -> list[str]:
    """
    >>> _in_natural_order(["img_10", "img_9"])
    ['img_9', 'img_10']
    """
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name))


def _expand(name: str) -> Iterator[str]:
    if name == STANDARD_INPUT:
        lines = (os.fsdecode(line).lstrip("\ufeff").rstrip("\r\n") for line in sys.stdin.buffer)
        for line in filter(str.strip, lines):
            if not line.endswith(DRAWING_SUFFIX):  # a `find` that is still running may list this run's own
                yield from _named(line)
    elif os.path.lexists(name):  # before globbing, as a real name may hold brackets
        yield from _named(name)
    else:
        yield from _matching(name)


def _named(name: str) -> Iterable[str]:
    return map(str, pictures_under(Path(name))) if _is_folder(Path(name)) else [name]


def _matching(pattern: str) -> Iterator[str]:
    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207 - `Path.glob` refuses absolute patterns
    matches = matches or glob.glob(pattern.replace("[", "[[]"), recursive=True)  # noqa: PTH207
    seen: set[str] = set()  # `**` matches both a folder and its files, and follows links
    for match in _in_natural_order(matches):
        path = Path(match)
        for picture in _named(match) if is_picture(path) or _is_folder(path) else ():
            if (real := os.path.realpath(picture)) not in seen:
                seen.add(real)
                yield picture


def _why_nothing(name: str) -> str:
    if name == STANDARD_INPUT:
        return "no paths on standard input"
    if name and Path(name).is_dir():
        return f"{name}: no pictures in this folder"
    return f"{name}: no picture matches" if re.search(r"[*?]", name) else f"{name}: no such file or folder"
