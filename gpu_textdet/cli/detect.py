"""`gpu-textdet detect` and `gpu-textdet read`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gpu_textdet.cli.console import Tally, progress_bar, say, stopping_cleanly
from gpu_textdet.cli.options import DetectorOptions, ReaderOptions, make_pipeline, pipeline_factory
from gpu_textdet.cli.startup import prepare
from gpu_textdet.errors import InputError
from gpu_textdet.io.names import is_shard, is_tiff, is_url
from gpu_textdet.results import Page

if TYPE_CHECKING:
    from gpu_textdet.jobs import Summary


@dataclass(frozen=True)
class JobOptions:
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="INPUT", help="Files, folders, globs, tar or zip shards, URLs, or - for paths on standard input."
        ),
    ]
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="OUT.jsonl",
            readable=False,
            help="Write here, not to standard output. If it exists, the job resumes.",
        ),
    ] = None
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Empty OUT.jsonl and start again.")] = False
    retry_errors: Annotated[
        bool, typer.Option("--retry-errors", help="Remove the error records of OUT.jsonl and try their pictures again.")
    ] = False
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each picture here with its text outlined.")] = (
        None
    )
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Use every GPU through Ray: local, or a cluster at auto or HOST:PORT."),
    ] = None
    actors_per_gpu: Annotated[
        int, typer.Option(metavar="N", min=1, help="With --ray, processes that share each GPU, if one cannot feed it.")
    ] = 1


def detect(job: JobOptions, detector: DetectorOptions) -> None:
    """Find the lines and words in pictures, and write one JSON object a line for each picture."""
    _run(job, detector, None)


def read(job: JobOptions, detector: DetectorOptions, reading: ReaderOptions) -> None:
    """Find the words in pictures and read them, and write one JSON object a line for each picture."""
    _run(job, detector, reading)


def _run(job: JobOptions, settings: DetectorOptions, reading: ReaderOptions | None) -> None:
    if job.actors_per_gpu > 1 and job.ray is None:
        raise InputError("--actors-per-gpu needs --ray, such as --ray local")
    prepare()
    from gpu_textdet.io.decode import lift_pillows_limit
    from gpu_textdet.jobs import RayCluster, run_job
    from gpu_textdet.jobs.output import is_stream

    output = None if job.output == Path("-") else job.output
    advice = "; the same command will resume" if output and not (job.overwrite or is_stream(output)) else ""
    tally = Tally()
    lift_pillows_limit()
    with stopping_cleanly(advice):
        pipeline = (
            make_pipeline(settings, reading)
            if job.ray is None
            else RayCluster(pipeline_factory(settings, reading), job.ray, settings.device, say, job.actors_per_gpu)
        )
        with progress_bar(lambda: _count(job.inputs), shown=bool(output) or not sys.stdout.isatty()) as advance:

            def on_start(summary: "Summary") -> None:
                if summary.earlier_pictures:
                    say(f"Resuming {output}: {summary.earlier_pictures} done already")
                    advance(summary.earlier_pictures)

            def on_page(page: Page) -> None:
                tally.add(page)
                advance()

            summary = run_job(
                pipeline,
                job.inputs,
                output,
                overwrite=job.overwrite,
                retry_errors=job.retry_errors,
                draw=job.draw,
                on_start=on_start,
                on_page=on_page,
            )
    tally.finish(summary.earlier_failures)


def _count(inputs: list[str]) -> int | None:
    """None where counting would use up the input, ask a store twice or open files."""
    from gpu_textdet.io.listing import STANDARD_INPUT, list_files

    if STANDARD_INPUT in inputs or any(map(is_url, inputs)):
        return None
    total = 0
    for file in list_files(inputs):
        if is_shard(file) or is_tiff(file):
            return None
        total += 1
    return total
