"""`gpu-textdet detect` and `gpu-textdet read`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TextIO

import typer

from gpu_textdet.cli.console import Tally, progress_bar
from gpu_textdet.cli.options import DetectorOptions, ReaderOptions, make_pipeline
from gpu_textdet.errors import InputError
from gpu_textdet.io.listing import STANDARD_INPUT, is_picture, list_pictures


@dataclass(frozen=True)
class JobOptions:
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Files, folders, globs, or - for paths on standard input."),
    ]
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.jsonl", help="Write here, not to standard output."),
    ] = None
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace OUT.jsonl if it exists.")] = False
    draw: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each picture here with its text outlined.")] = (
        None
    )


def detect(job: JobOptions, detector: DetectorOptions) -> None:
    """Find the lines and words in pictures, and write one JSON object a line for each picture."""
    _run(job, detector, None)


def read(job: JobOptions, detector: DetectorOptions, reading: ReaderOptions) -> None:
    """Find the words in pictures and read them, and write one JSON object a line for each picture."""
    _run(job, detector, reading)


def _run(job: JobOptions, settings: DetectorOptions, reading: ReaderOptions | None) -> None:
    from gpu_textdet.io.drawing import DrawingFolder, draw_page

    inputs, output, overwrite, draw = job.inputs, job.output, job.overwrite, job.draw
    output = None if output == Path("-") else output
    if output is not None:
        _check_output(output, overwrite, inputs)
    paths = list_pictures(inputs)
    detector = make_pipeline(settings, reading)
    drawings = DrawingFolder(draw, inputs) if draw else None
    tally = Tally()
    with (
        _open_output(output) as file,
        progress_bar(lambda: _count(inputs), shown=not file.isatty()) as advance,
    ):
        for page in tally.count(detector.stream(paths)):
            print(page.to_json(), file=file, flush=True)
            if drawings and page.path and page.error is None:
                drawings.save(draw_page(page.path, page), page.path)
            advance()
    tally.finish()


def _check_output(output: Path, overwrite: bool, inputs: list[str]) -> None:
    if output.is_dir():
        raise InputError(f"{output} is a folder; -o takes the name of a file, such as {output / 'text.jsonl'}")
    if is_picture(output) or output.resolve() in (Path(name).resolve() for name in inputs):
        raise InputError(f"{output} is a picture or an input; -o takes a file for JSON lines (see also --draw)")
    if output.is_file() and output.stat().st_size and not overwrite:
        raise InputError(f"{output} already exists; add --overwrite to replace it")


def _open_output(output: Path | None) -> AbstractContextManager[TextIO]:
    if output is None:
        return nullcontext(sys.stdout)
    output.parent.mkdir(parents=True, exist_ok=True)
    return output.open("w", encoding="utf-8")


def _count(inputs: list[str]) -> int | None:
    return None if STANDARD_INPUT in inputs else sum(1 for _ in list_pictures(inputs))
