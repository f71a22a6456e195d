"""What every command says on standard error: notes, errors and progress."""

import functools
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import ParamSpec

import typer

from gpu_textdet.errors import ComputeError, InputError
from gpu_textdet.results import Page

Arguments = ParamSpec("Arguments")
BAD_FILES_STATUS = 1
BAD_ARGUMENTS_STATUS = 2
CLOSED_PIPE_STATUS = 141


def say(message: str) -> None:
    print(message, file=sys.stderr)


def with_plain_errors(command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Make a user's mistake end the command with one line, and a closed pipe with none."""

    @functools.wraps(command)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            command(*args, **kwargs)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
            raise typer.Exit(CLOSED_PIPE_STATUS) from None
        except (InputError, ComputeError, OSError) as error:
            say(f"error: {_describe(error)}")
            raise typer.Exit(BAD_ARGUMENTS_STATUS) from None

    return run


@contextmanager
def stopping_cleanly(advice: str = "") -> Iterator[None]:
    """Make Ctrl-C and SIGTERM unwind the command, then end it with one line and the shell's status for them."""

    def interrupt(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    before = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt as interruption:
        say(f"Stopped{advice}")
        raise typer.Exit(128 + (interruption.args or [signal.SIGINT])[0]) from None
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def progress_bar(
    count: Callable[[], int | None], shown: bool = True, description: str = "Finding text"
) -> Iterator[Callable[..., None]]:
    """Gives the call that marks one picture done, or several.

    Only a terminal gets a bar. Only then is `count` run, on a thread, so that it does not delay the work.
    """
    if not (shown and sys.stderr.isatty()):
        yield lambda pictures=1: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, transient=True) as progress:
        task = progress.add_task(description, total=None)

        def set_total() -> None:
            with suppress(InputError, OSError):  # the work itself meets and reports these
                progress.update(task, total=count())

        threading.Thread(target=set_total, daemon=True).start()
        yield functools.partial(progress.advance, task)


class Tally:
    """Counts pages as they pass, and names each picture that could not be read."""

    def __init__(self) -> None:
        self.pictures = self.words = self.failures = 0

    def add(self, page: Page) -> None:
        self.pictures += 1
        self.words += len(page.words)
        if page.error is not None:
            self.failures += 1
            say(f"{page.path}: {page.error}")

    def count(self, pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            self.add(page)
            yield page

    def finish(self, earlier_failures: int = 0) -> None:
        """Give the count, and fail if any picture did, in this run or in one that it resumed."""
        summary = f"{_some(self.words, 'word')} in {_some(self.pictures, 'picture')}"
        say(f"{summary}; {self.failures} could not be read" if self.failures else summary)
        if earlier_failures:
            say(f"{_some(earlier_failures, 'picture')} could not be read earlier; add --retry-errors to try again")
        if self.failures or earlier_failures:
            raise typer.Exit(BAD_FILES_STATUS)


def _describe(error: Exception) -> str:
    return f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
