"""Outputs that appear whole or not at all, and replace only what they may.

Each is built in a hidden folder on the same file system, and then renamed into place.
"""

import os
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gpu_textdet.errors import InputError

_MANIFEST = ".textdet-export"
"""Lists a folder's exported files, so that replacing the folder never costs a file of the user's."""
_ZIP_COMMENT = b"gpu-textdet export"
_SCRATCH_PREFIX = ".textdet-partial-"


@contextmanager
def new_file(output: Path, overwrite: bool) -> Iterator[Path]:
    """Gives the path to write to."""

    def check() -> None:
        if output.exists() and not output.is_file():
            raise InputError(f"{output} is a folder or a device; this format needs the name of a file")
        if output.exists() and not overwrite:
            raise _exists(output)

    check()
    target = output.resolve()
    with _scratch_in(target.parent) as scratch:
        yield scratch / "new"
        check()  # again: a long export gives others time to put a file there
        if target.exists():
            shutil.copymode(target, scratch / "new")
        (scratch / "new").replace(target)


@contextmanager
def new_zip(output: Path, overwrite: bool) -> Iterator[Path]:
    """Gives a folder to fill."""
    if overwrite and output.is_file() and not _is_exported_zip(output):
        raise InputError(f"{output} is not an earlier export, so it is not replaced; choose another name")
    with new_file(output, overwrite) as path:
        (folder := path.with_name("files")).mkdir()
        yield folder
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.comment = _ZIP_COMMENT
            for name in _files_under(folder):
                archive.write(folder / name, name)


@contextmanager
def new_folder(output: Path, overwrite: bool) -> Iterator[Path]:
    """Gives a folder to fill. `output` itself stays, as it may be a mount point or the working folder."""
    _check_folder(output, overwrite)
    with _scratch_in(output) as scratch:
        (new := scratch / "new").mkdir()
        yield new
        with (scratch / _MANIFEST).open("wb") as manifest:
            manifest.writelines(map(_manifest_row, _files_under(new)))
        (scratch / _MANIFEST).rename(new / _MANIFEST)
        _check_folder(output, overwrite)
        (old := scratch / "old").mkdir()
        with ExitStack() as undo:
            for source, target in ((output, old), (new, output)):
                undo.callback(_move_entries, target, source, but=scratch.name)
                _move_entries(source, target, but=scratch.name)
            undo.pop_all()


def _move_entries(source: Path, target: Path, but: str) -> None:
    for entry in source.iterdir():
        if entry.name != but:
            entry.rename(target / entry.name)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    """A failure also removes the folders that were made on the way to it."""
    with ExitStack() as undo:
        for step in reversed([folder, *folder.parents]):
            if not step.exists():
                step.mkdir(exist_ok=True)
                undo.callback(_remove_if_empty, step)
        try:
            scratch = TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder)
        except OSError as error:
            raise InputError(f"cannot write in {folder}: {error.strerror}") from error
        with scratch:
            yield Path(scratch.name)
        undo.pop_all()


def _remove_if_empty(folder: Path) -> None:
    if not any(folder.iterdir()):
        folder.rmdir()


def _check_folder(output: Path, overwrite: bool) -> None:
    if not output.exists():
        return
    if not output.is_dir():
        raise InputError(f"{output} is a file; this format needs the name of a folder or of a .zip file")
    if stranger := _first_stranger(output):
        raise InputError(f"{output} holds {stranger}, which no export wrote; choose a new or empty folder")
    if not overwrite and any(_files_under(output)):
        raise _exists(output)


def _first_stranger(folder: Path) -> str | None:
    manifest = folder / _MANIFEST
    if not manifest.is_file():
        return next(_files_under(folder), None)
    with manifest.open("rb") as rows:  # both come in the same order, so one pass will do
        return next((name for name in _files_under(folder) if _manifest_row(name) not in rows), None)


def _manifest_row(name: str) -> bytes:
    return os.fsencode(name) + b"\n"


def _files_under(folder: Path, prefix: str = "") -> Iterator[str]:
    """Sorted relative paths, less our own and the Finder's bookkeeping. Links are not followed."""
    with os.scandir(folder) as entries:
        listing = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in entries)
    for name, is_folder in listing:
        if name not in (_MANIFEST, ".DS_Store") and not name.startswith(_SCRATCH_PREFIX):
            yield from _files_under(folder / name, f"{prefix}{name}/") if is_folder else [prefix + name]


def _is_exported_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == _ZIP_COMMENT
    except zipfile.BadZipFile:
        return False


def _exists(output: Path) -> InputError:
    return InputError(f"{output} already exists; add --overwrite to replace it")
