"""Listing and reading object stores and web servers, through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from gpu_textdet.errors import InputError
from gpu_textdet.io.credentials import public_path, without_credentials
from gpu_textdet.io.names import in_natural_order, is_picture, is_shard, is_web_url
from gpu_textdet.io.unreadable import MAX_HELD_BYTES, TOO_MANY_BYTES, UnreadablePicture, cause_of


def read_url(url: str) -> bytes:
    with _naming_failure(url):
        store, path = _locate(url)
        content: bytes = store.cat_file(path, start=0, end=MAX_HELD_BYTES + 1)
    if len(content) > MAX_HELD_BYTES:
        raise UnreadablePicture(TOO_MANY_BYTES)
    return content


def open_url(url: str) -> BinaryIO:
    with _naming_failure(url):
        store, path = _locate(url)
        return store.open(path, "rb")


def list_url(url: str) -> Iterator[str]:
    """The URL of a file, or those of the pictures and shards in a folder or a glob."""
    try:
        with _naming_failure(url):
            store, path = _locate(url)
            if _is_one_file(url, store, path):
                yield url
                return
            names = _under(store, path) if store.isdir(path) else _matching(store, path)
            yield from (_beside(url, store, path, name) for name in names)
    except UnreadablePicture as error:
        raise InputError(f"{public_path(url)}: {error}") from None


def _locate(url: str) -> tuple[Any, str]:
    from fsspec.core import url_to_fs  # late, so that help stays instant

    return url_to_fs(url)


def _is_one_file(url: str, store: Any, path: str) -> bool:
    if is_web_url(url):  # to fsspec every web page is both a file and a folder
        return "*" not in url.partition("?")[0] and not url.endswith("/")
    return store.isfile(path)


def _under(store: Any, folder: str) -> Iterator[str]:
    for entry in in_natural_order(store.ls(folder, detail=True), lambda entry: entry["name"]):
        name = entry["name"].rstrip("/")
        if len(name) <= len(folder.rstrip("/")) or name.rpartition("/")[2].startswith("."):
            continue
        if entry["type"] == "directory":
            yield from _under(store, entry["name"])
        elif is_picture(name) or is_shard(name):
            yield name


def _matching(store: Any, pattern: str) -> Iterator[str]:
    matches = store.glob(pattern, detail=True)
    for name in in_natural_order(matches):
        if name.count("/.") > pattern.count("/."):  # hidden, and not asked for
            continue
        if matches[name]["type"] != "directory":
            yield from [name] if is_picture(name) or is_shard(name) else []
        elif not pattern.endswith("**"):  # which matches the folder's files too
            yield from _under(store, name)


def _beside(url: str, store: Any, path: str, name: str) -> str:
    """A store lists bare names, without the host and login that `url` has before its `path`."""
    url, path = url.rstrip("/"), path.strip("/")
    if path and url.endswith(path):
        return url.removesuffix(path) + name.lstrip("/")
    return store.unstrip_protocol(name) if path or url.endswith(":") else f"{url}/{name.lstrip('/')}"


@contextmanager
def _naming_failure(url: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each store fails in its own way
        raise UnreadablePicture(without_credentials(cause_of(error), url)) from None
