"""A whole job: list, skip what is done, work, and write each record as it comes."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from gpu_textdet.io.listing import list_files
from gpu_textdet.io.names import is_url
from gpu_textdet.jobs.output import check_output, is_stream, open_resumable, open_stream
from gpu_textdet.jobs.ray_cluster import RayCluster
from gpu_textdet.jobs.records import record_line, settings_digest
from gpu_textdet.jobs.work import Pipeline, Work, work_through
from gpu_textdet.results import Page

AnyPath = str | os.PathLike[str]


@dataclass
class Summary:
    """The records that this run wrote, and those that the output held before it."""

    pictures: int = 0
    words: int = 0
    failures: int = 0
    earlier_pictures: int = 0
    earlier_failures: int = 0


def run_job(
    pipeline: Pipeline | RayCluster,
    inputs: AnyPath | Iterable[AnyPath],
    output: AnyPath | None = None,
    *,
    overwrite: bool = False,
    retry_errors: bool = False,
    draw: AnyPath | None = None,
    on_start: Callable[[Summary], object] = lambda summary: None,
    on_page: Callable[[Page], object] = lambda page: None,
) -> Summary:
    """Write one record for each picture that the output does not hold yet.

    Args:
        pipeline: a `TextDetector`, a `TextReader` or a `RayCluster`.
        inputs: files, folders, globs, shards and URLs, as on the command line.
        output: a file of JSON lines, or None for standard output.
        overwrite: empty the output first.
        retry_errors: remove the output's error records first, so that their pictures are tried again.
        draw: a folder for a drawing of each picture.
        on_start: called once the output has been read.
        on_page: called with each page once its record is written.
    """
    names = [os.fsdecode(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
    output, draw = (None if path is None else Path(path) for path in (output, draw))
    if output is not None:
        check_output(output, names)
    files = list_files(names)
    if draw is not None:
        draw.mkdir(parents=True, exist_ok=True)
    settings = pipeline.settings
    digest = settings_digest(settings)
    with ExitStack() as held:
        if output is None or is_stream(output):
            write, earlier = held.enter_context(open_stream(output))
            work = held.enter_context(_prepared(pipeline))
        else:  # a cluster that cannot be used must not cost an old output
            work = held.enter_context(_prepared(pipeline))
            write, earlier = held.enter_context(open_resumable(output, settings, overwrite, retry_errors))
        summary = Summary(earlier_pictures=earlier.records, earlier_failures=earlier.failures)
        on_start(summary)
        if not Path.cwd().samefile(earlier.folder):  # one file's relative paths must all start at one folder
            files = map(_absolute, files)
        with closing(work(files, earlier.paths, draw)) as pages:
            for page in pages:
                write(record_line(page, digest))
                summary.pictures += 1
                summary.words += len(page.words)
                summary.failures += page.error is not None
                on_page(page)
    return summary


def _prepared(pipeline: Pipeline | RayCluster) -> AbstractContextManager[Work]:
    if isinstance(pipeline, RayCluster):
        return pipeline.connected()
    return nullcontext(lambda files, done, draw: work_through(pipeline, files, done.add, draw))


def _absolute(file: str) -> str:
    return file if is_url(file) else str(Path(file).absolute())
