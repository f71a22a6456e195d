"""`gpu-textdet detect`."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, TextIO

import typer

from gpu_textdet.cli import options
from gpu_textdet.cli.console import Tally, progress_bar
from gpu_textdet.errors import InputError
from gpu_textdet.io.listing import STANDARD_INPUT, is_picture, list_pictures


def detect(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Files, folders, globs, or - for paths on standard input."),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT.jsonl", help="Write here, not to standard output."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace OUT.jsonl if it exists.")] = False,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each picture here with its text outlined.")
    ] = None,
    method: options.Method = options.DEFAULT_METHOD,
    device: options.Device = options.AUTOMATIC_DEVICE,
    batch_size: options.BatchSize = None,
    weights: options.Weights = None,
    min_text_height: options.MinTextHeight = None,
    tensor_forms: options.TensorForms = False,
) -> None:
    """Find the lines and words in pictures, and write one JSON object a line for each picture."""
    from gpu_textdet.io.drawing import DrawingFolder, draw_page

    output = None if output == Path("-") else output
    if output is not None:
        _check_output(output, overwrite, inputs)
    paths = list_pictures(inputs)
    detector = options.make_detector(method, device, batch_size, weights, min_text_height, tensor_forms)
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
        raise InputError(
            f"{output} is a folder; -o takes the name of a file, such as {output / 'text.jsonl'}"
        )
    if is_picture(output) or output.resolve() in (Path(name).resolve() for name in inputs):
        raise InputError(
            f"{output} is a picture or an input; -o takes a file for JSON lines (see also --draw)"
        )
    if output.is_file() and output.stat().st_size and not overwrite:
        raise InputError(f"{output} already exists; add --overwrite to replace it")


def _open_output(output: Path | None) -> AbstractContextManager[TextIO]:
    if output is None:
        return nullcontext(sys.stdout)
    output.parent.mkdir(parents=True, exist_ok=True)
    return output.open("w", encoding="utf-8")


def _count(inputs: list[str]) -> int | None:
    return None if STANDARD_INPUT in inputs else sum(1 for _ in list_pictures(inputs))
