"""Remembering millions of paths, however they are spelled, in about ten bytes each."""

import os
from array import array
from bisect import bisect_left
from hashlib import blake2b

from gpu_textdet.io.names import is_url

_BUCKETS = 4096
_MOST_CACHED_FOLDERS = 4096


class PathSet:
    """Relative paths start at `folder`. Links to folders are resolved, but a link to a file is a picture of its own.

    It keeps 76-bit digests: among a hundred million paths, two share one with a chance below 1e-7.

    >>> paths = PathSet("/photos")
    >>> paths.add("a.jpg"), paths.add("./a.jpg"), "/photos/a.jpg" in paths
    (True, False, True)
    """

    def __init__(self, folder: str = "") -> None:
        self._folder = os.path.realpath(folder)
        self._buckets = [array("Q") for _ in range(_BUCKETS)]
        self._real_folders: dict[str, str] = {}

    def __contains__(self, path: str) -> bool:
        bucket, place, digest = self._find(path)
        return place < len(bucket) and bucket[place] == digest

    def add(self, path: str) -> bool:
        """Whether the path is new."""
        bucket, place, digest = self._find(path)
        if place < len(bucket) and bucket[place] == digest:
            return False
        bucket.insert(place, digest)
        return True

    def _find(self, path: str) -> tuple["array[int]", int, int]:
        name = self.full_name(path).encode(errors="surrogatepass")
        number, digest = divmod(int.from_bytes(blake2b(name, digest_size=10).digest()), 2**64)
        bucket = self._buckets[number % _BUCKETS]
        return bucket, bisect_left(bucket, digest), digest

    def full_name(self, path: str) -> str:
        """The one spelling that stands for all of a path's."""
        path = path.removeprefix("file://")
        if is_url(path) or "\0" in path:
            return path
        cut = max(path.rfind("/"), path.rfind(os.sep)) + 1
        if (real := self._real_folders.get(path[:cut])) is None:
            if len(self._real_folders) == _MOST_CACHED_FOLDERS:
                self._real_folders.clear()
            real = self._real_folders[path[:cut]] = os.path.realpath(os.path.join(self._folder, path[:cut]))  # noqa: PTH118
        return f"{real}/{path[cut:]}"
