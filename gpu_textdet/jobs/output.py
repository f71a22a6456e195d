"""Where records go: a locked file that can be resumed, or a stream."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from functools import partial
from io import FileIO
from pathlib import Path
from typing import IO, Any, TypeAlias

from filelock import FileLock, Timeout

from gpu_textdet.errors import InputError
from gpu_textdet.io.names import is_picture, is_shard
from gpu_textdet.jobs.resume import Earlier, resume, start_again

Write: TypeAlias = Callable[[bytes], None]
_OPEN_DESCRIPTOR = re.compile(r"/dev/std(out|err)|/dev/fd/\d+|/proc/\w+/fd/\d+")
_SYNC_SECONDS = 5


def check_output(output: Path, inputs: list[str]) -> None:
    if re.match(r"[a-zA-Z][\w+.-]+:/", output.as_posix()):  # a `Path` has made one slash of the two
        raise InputError("the output must be a local file, not a URL; upload it when the job is done")
    if output.is_dir():
        raise InputError(f"{output} is a folder; -o takes the name of a file, such as {output / 'text.jsonl'}")
    if is_picture(output) or is_shard(str(output)) or os.path.realpath(output) in map(os.path.realpath, inputs):
        raise InputError(f"{output} is a picture or an input; -o takes a file for JSON lines (see also --draw)")


def is_stream(output: Path) -> bool:
    """Whether it is a pipe, a device or an open descriptor, even one that leads to a file."""
    return bool(_OPEN_DESCRIPTOR.fullmatch(str(output))) or (output.exists() and not output.is_file())


@contextmanager
def open_stream(output: Path | None) -> Iterator[tuple[Write, Earlier]]:
    """None is standard output. Meanwhile all printing goes to standard error, as Ray's must not mix with records."""
    with (
        output.open("a", encoding="ascii") if output else nullcontext(sys.stdout) as stream,
        redirect_stdout(sys.stderr),
    ):
        yield partial(_flush_line, stream), Earlier.nothing()


@contextmanager
def open_resumable(
    output: Path, settings: dict[str, Any], overwrite: bool, retry_errors: bool
) -> Iterator[tuple[Write, Earlier]]:
    """The call that writes a line at once, and what the output holds already."""
    output = output.resolve() if output.is_symlink() else output
    output.parent.mkdir(parents=True, exist_ok=True)
    with _locked(output):
        earlier = start_again(output, settings) if overwrite else resume(output, settings, retry_errors)
        with FileIO(output, "a") as file:
            yield _Appender(file), earlier
            os.fsync(file.fileno())


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    """The system frees the lock when its process ends, however that happens."""
    lock = FileLock(output.with_name(f".{output.name}.lock"))
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{output} is in use by another job; wait for it, or choose another output") from None
    with held:
        yield


class _Appender:
    """Each line goes straight to the system, so only a power cut can lose any: those of the last few seconds."""

    def __init__(self, file: FileIO) -> None:
        self._file, self._synced_at = file, time.monotonic()

    def __call__(self, line: bytes) -> None:
        written = 0
        try:
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            self._file.truncate(self._file.seek(0, os.SEEK_END) - written)
            raise OSError(error.errno, f"{error.strerror}; the job can be resumed from here", self._file.name) from None
        if time.monotonic() > self._synced_at + _SYNC_SECONDS:
            os.fsync(self._file.fileno())
            self._synced_at = time.monotonic()


def _flush_line(stream: IO[str], line: bytes) -> None:
    stream.write(line.decode())
    stream.flush()
