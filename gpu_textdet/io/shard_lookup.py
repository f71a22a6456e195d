"""Reopening one member of a shard by its path, such as `shard.tar/photos/a.jpg`."""

import re
import threading
import weakref
from contextlib import ExitStack, suppress
from functools import lru_cache
from pathlib import Path

from gpu_textdet.io.names import SHARD_SUFFIX, is_url
from gpu_textdet.io.shards import Member, open_shard
from gpu_textdet.io.unreadable import UnreadablePicture

_SHARD_END = re.compile(rf"{SHARD_SUFFIX}(\?[^/]*)?(?=/)", re.IGNORECASE)
_COMPRESSED = re.compile(r"(gz|bz2|xz)(\?.*)?\Z", re.IGNORECASE)
_RECENT_BYTES = 64 * 2**20
_opening = threading.Lock()


def read_member(path: str) -> bytes | None:
    """The member's bytes, or None if no part of the path is a shard. Any thread may call it."""
    for end in _SHARD_END.finditer(path):
        if reader := _reader(path[: end.end()]):
            return reader.read(path[end.end() + 1 :])
    return None


def is_in_shard(path: str) -> bool:
    """Whether the path leads into a shard that exists."""
    return any(_reader(path[: end.end()]) for end in _SHARD_END.finditer(path))


class _ShardReader:
    """Goes through a shard once, as far as it is asked to."""

    def __init__(self, shard: str) -> None:
        opened = ExitStack()
        weakref.finalize(self, opened.close)
        self._ahead = opened.enter_context(open_shard(shard))
        self._passed: dict[str, Member] = {}
        self._lock = threading.Lock()
        # Going back in a compressed tar starts it again, and threads ask slightly out of order.
        self._keeps_recent = bool(_COMPRESSED.search(shard))
        self._recent: dict[str, bytes] = {}
        self._recent_bytes = 0

    def read(self, name: str) -> bytes:
        with self._lock:
            while name not in self._passed:
                self._advance()
            return self._recent.get(name) or self._passed[name].read()

    def _advance(self) -> None:
        try:
            member = next(self._ahead)
        except StopIteration:
            raise UnreadablePicture("no such picture in the shard") from None
        except UnreadablePicture:
            _cached_reader.cache_clear()  # the failure may pass
            raise
        self._passed[member.name] = member
        if self._keeps_recent:
            with suppress(UnreadablePicture):  # it is raised again if this member is asked for
                self._recent[member.name] = member.read()
                self._recent_bytes += len(self._recent[member.name])
            while self._recent_bytes > _RECENT_BYTES and len(self._recent) > 1:
                self._recent_bytes -= len(self._recent.pop(next(iter(self._recent))))


def _reader(shard: str) -> _ShardReader | None:
    with _opening, suppress(OSError, ValueError):
        if is_url(shard):
            return _cached_reader(shard, None)
        status = Path(shard).stat()
        return _cached_reader(shard, (status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size))
    return None


@lru_cache(maxsize=8)
def _cached_reader(shard: str, revision: object) -> _ShardReader:
    return _ShardReader(shard)
