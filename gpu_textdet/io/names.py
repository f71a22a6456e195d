"""What a name says about a file, and the order in which names are listed."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

DRAWING_SUFFIX = ".textdet.jpg"
"""Ends the name of every drawing, so that no search takes one for a photo."""
MOST_SORTED = 100_000
SHARD_SUFFIX = r"\.(?:zip|tar|tgz|tar\.(?:gz|bz2|xz))"

# HEIC cannot be decoded, but a phone's photos should be reported rather than passed over.
_PICTURE_END = re.compile(r"\.(jpe?g|jpe|jfif|mpo|png|webp|avif|tiff?|bmp|gif|hei[cf])\Z", re.IGNORECASE)
_SHARD_END = re.compile(rf"{SHARD_SUFFIX}\Z", re.IGNORECASE)
_URL_START = re.compile(r"(?:\w+::)*[a-zA-Z][\w+.-]+://")


def is_url(path: str) -> bool:
    return "://" in path and bool(_URL_START.match(path))


def is_web_url(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def is_picture(path: object) -> bool:
    name = _without_query(str(path))
    return bool(_PICTURE_END.search(name[-5:])) and not name.endswith(DRAWING_SUFFIX)


def is_shard(path: str) -> bool:
    return bool(_SHARD_END.search(_without_query(path)[-8:]))


def is_zip(path: str) -> bool:
    return _without_query(path).lower().endswith(".zip")


def is_tiff(path: str) -> bool:
    return _without_query(path).lower().endswith((".tif", ".tiff"))


def in_natural_order(items: Iterable[Item], name_of: Callable[[Item], str] = str) -> Iterator[Item]:
    """Over `MOST_SORTED` items keep the order they come in, so that they need not all be waited for.

    >>> list(in_natural_order(["img_10", "img_9"]))
    ['img_9', 'img_10']
    """
    rest = iter(items)
    first = list(islice(rest, MOST_SORTED + 1))
    if len(first) <= MOST_SORTED:
        first.sort(key=lambda item: (re.sub(r"\d+", lambda digits: digits[0].zfill(20), name_of(item)), name_of(item)))
    yield from first
    del first
    yield from rest


def _without_query(path: str) -> str:
    return path.partition("?")[0] if is_web_url(path) else path
