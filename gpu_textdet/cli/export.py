"""`gpu-textdet export`."""

import io
import sys
from pathlib import Path
from typing import Annotated, TextIO

import typer

from gpu_textdet.cli.console import BAD_FILES_STATUS, progress_bar, say


def export(
    results: Annotated[Path, typer.Argument(metavar="RESULTS.jsonl", help="The output of `detect` or `read`.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="OUT", help="A file, a folder or a .zip. By default, standard output."),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format",
            "-f",
            metavar="F",
            help="A file: text, csv, parquet, coco or hocr. A folder: icdar2013, icdar2015, crops or gallery. "
            "By default it follows OUT: .txt, .csv, .parquet, .json or .hocr.",
        ),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a file or an earlier export.")] = False,
    boxes_only: Annotated[
        bool, typer.Option("--boxes-only", help="ICDAR: leave out the text, as the localisation tasks ask.")
    ] = False,
    margin: Annotated[
        float | None, typer.Option(metavar="X", help="Crops: the border in word heights, by default 0.07.")
    ] = None,
) -> None:
    """Turn results into text, a table, ICDAR files, COCO, hOCR, word crops or a searchable gallery."""
    from gpu_textdet.export import export_results

    target = _standard_output() if output is None or output == Path("-") else output
    with progress_bar(lambda: _count_records(results), isinstance(target, Path), "Exporting") as advance:
        summary = export_results(
            results,
            target,
            format,
            overwrite=overwrite,
            boxes_only=boxes_only,
            margin=margin,
            on_problem=say,
            on_page=advance,
        )
    if summary.unread_words:
        say(f"No text for {summary.unread_words} of the words: `detect` only finds them, and `read` reads them too")
    say(f"Pictures: {summary.pictures}, words: {summary.words}, problems: {summary.problems}")
    if summary.problems:
        raise typer.Exit(BAD_FILES_STATUS)


def _standard_output() -> TextIO:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")  # the same bytes as in a file, whatever the locale
    return sys.stdout


def _count_records(results: Path) -> int | None:
    if not results.is_file():  # a pipe can be read only once
        return None
    with results.open("rb") as file:
        return sum(1 for _ in file)
