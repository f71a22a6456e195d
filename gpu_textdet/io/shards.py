"""The pictures in a tar or zip archive, in stored order and without unpacking it."""

import posixpath
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from gpu_textdet.io.credentials import without_credentials
from gpu_textdet.io.names import is_picture, is_url, is_zip
from gpu_textdet.io.unreadable import MAX_HELD_BYTES, TOO_MANY_BYTES, UnreadablePicture, cause_of
from gpu_textdet.io.urls import open_url


class Member(NamedTuple):
    name: str
    """Relative, free of `..`, and unique in its shard."""
    read: Callable[[], bytes]
    """Works while the shard is open, and raises only `UnreadablePicture`."""


class _Stored(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes]]


@contextmanager
def open_shard(shard: str) -> Iterator[Iterator[Member]]:
    """Gives the members that are pictures. Where the shard is damaged, they end in `UnreadablePicture`."""
    with ExitStack() as opened:
        try:
            file = open_url(shard) if is_url(shard) else Path(shard).open("rb")  # noqa: SIM115
        except (OSError, ValueError) as error:
            raise UnreadablePicture(cause_of(error)) from None
        opened.enter_context(file)
        yield _members(shard, _in_zip(file, opened) if is_zip(shard) else _in_tar(file, opened))


def _members(shard: str, contents: Iterable[_Stored]) -> Iterator[Member]:
    names: set[str] = set()
    with _naming_damage(shard):
        for stored in contents:
            parts = [part for part in stored.name.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            name = "/".join(parts)
            if not is_picture(name) or any(part.startswith(".") for part in parts):
                continue
            (stem, suffix), copy = posixpath.splitext(name), 1
            while name in names:
                copy += 1
                name = f"{stem}~{copy}{suffix}"
            names.add(name)
            yield Member(name, partial(_read, shard, stored))


def _read(shard: str, stored: _Stored) -> bytes:
    if stored.size > MAX_HELD_BYTES:
        raise UnreadablePicture(TOO_MANY_BYTES)
    with _naming_damage(shard), stored.open() as file:
        return file.read(stored.size)


def _in_zip(file: IO[bytes], opened: ExitStack) -> Iterator[_Stored]:
    archive = opened.enter_context(zipfile.ZipFile(file))

    def open_member(info: zipfile.ZipInfo) -> IO[bytes]:
        if info.flag_bits & 1:
            raise UnreadablePicture("encrypted")
        return archive.open(info)

    for info in archive.infolist():
        if not info.is_dir():
            yield _Stored(info.filename, info.file_size, partial(open_member, info))


class _CheckedHeader(tarfile.TarInfo):
    """`tarfile` takes a missing or damaged header for the end, and would drop the rest in silence."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(str(error)) from None


def _in_tar(file: IO[bytes], opened: ExitStack) -> Iterator[_Stored]:
    try:
        archive: Any = opened.enter_context(tarfile.open(fileobj=file, tarinfo=_CheckedHeader))  # noqa: SIM115
    except tarfile.ReadError:
        raise UnreadablePicture("not a tar archive, or damaged at its start") from None

    def open_member(info: tarfile.TarInfo) -> IO[bytes]:
        if not info.isfile():
            raise UnreadablePicture("a link, not a file; make the shard with tar --dereference --hard-dereference")
        return archive.extractfile(info)

    while info := archive.next():
        archive.members.clear()  # or it keeps every header
        if not info.isdir():
            yield _Stored(info.name, info.size, partial(open_member, info))
    while archive.fileobj.read(2**20):  # a compressed shard's checksum is checked at its very end
        pass


@contextmanager
def _naming_damage(shard: str) -> Iterator[None]:
    try:
        yield
    except UnreadablePicture:
        raise
    except Exception as error:  # each decompressor and store fails in its own way
        cause = cause_of(error)
        cause = without_credentials(cause, shard) if is_url(shard) else cause
        raise UnreadablePicture(f"cut off, damaged or unreachable shard: {cause}") from None
