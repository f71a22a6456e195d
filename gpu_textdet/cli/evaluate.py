"""`gpu-textdet eval`."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gpu_textdet.cli import options
from gpu_textdet.cli.console import Tally, progress_bar
from gpu_textdet.errors import InputError
from gpu_textdet.results import Page

if TYPE_CHECKING:
    from gpu_textdet.detection.boxes import Boxes
    from gpu_textdet.evaluation.rules import Comparison, Score
    from gpu_textdet.pipeline import TextDetector

_RULE_TITLES = {
    "icdar2013": "ICDAR 2013",
    "icdar2003": "ICDAR 2003",
    "iou": "IoU",
    "end_to_end": "End to end",
    "words_read": "Words read",
}


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Photos, with ICDAR or TD500 labels.")],
    labels: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the labels are, if not beside the photos.")
    ] = None,
    results: Annotated[
        Path | None,
        typer.Option(metavar="FILE.jsonl", help="Score this file instead of running the detector."),
    ] = None,
    labels_as_shown: options.LabelsAsShown = False,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each photo here: hits green, misses red, false alarms orange."),
    ] = None,
    losses: Annotated[
        bool, typer.Option("--losses", help="Count the misses by the stage that lost them, and false words by source.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    read: Annotated[bool, typer.Option("--read", help="Read the words too. Any reader option implies it.")] = False,
    *,
    settings: options.DetectorOptions,
    reading: options.ReaderOptions,
) -> None:
    """Score the detector, or a results file, against labelled photos."""
    from gpu_textdet.evaluation.labels import read_labelled
    from gpu_textdet.evaluation.mistakes import draw_mistakes
    from gpu_textdet.evaluation.pages import detect_pages, read_pages
    from gpu_textdet.evaluation.rules import compare_pages, is_tilted, score_comparisons
    from gpu_textdet.io.drawing import DrawingFolder

    read = read or reading != options.ReaderOptions()
    if results and (read or losses or settings != options.DetectorOptions()):
        raise InputError("--results runs no detector, so it takes no options for one, such as --method or --weights")
    photos, as_stored, tally = read_labelled(folder, labels), not labels_as_shown, Tally()
    drawings = DrawingFolder(draw) if draw else None
    traces: list[dict[str, Boxes]] = []
    if results:
        pages = list(tally.count(read_pages(results, photos, as_stored)))
    else:
        detector = options.make_pipeline(settings, reading if read else None)
        pages = []
        stream = partial(_traced, detector, traces) if losses else detector.stream
        with progress_bar(lambda: len(photos)) as advance:
            for page in tally.count(detect_pages(stream, photos, as_stored)):
                pages.append(page)
                advance()
    comparisons = compare_pages(photos, pages)
    scores = score_comparisons(comparisons)
    rule = "iou" if is_tilted(photos) else "icdar2013"
    counts = _count_losses(comparisons, traces, rule) if losses else {}
    if as_json:
        print(json.dumps({rule: asdict(score) for rule, score in scores.items()} | counts))
    else:
        print(_table(scores))
        for title, causes in counts.items():
            print(
                f"\n{title.capitalize()} words", *(f"{count:6}  {cause}" for cause, count in causes.items()), sep="\n"
            )
    if drawings:
        for photo, page, comparison in zip(photos, pages, comparisons, strict=True):
            if page.error is None:
                drawings.save(draw_mistakes(photo, comparison, rule, as_stored=as_stored), photo.path)
    tally.finish()


def _traced(detector: "TextDetector", traces: "list[dict[str, Boxes]]", sources: Iterable[Any]) -> Iterator[Page]:
    from gpu_textdet.evaluation.tracing import trace_stages

    for source in sources:
        page, stages = trace_stages(detector, source)
        traces.append(stages)
        yield page


def _count_losses(
    comparisons: "list[Comparison]", traces: "list[dict[str, Boxes]]", rule: str
) -> dict[str, dict[str, int]]:
    from gpu_textdet.evaluation.losses import Losses

    losses = Losses()
    for comparison, stages in zip(comparisons, traces, strict=True):
        losses.add(comparison, stages, rule)
    return {"missed": dict(losses.missed.most_common()), "false": dict(losses.false.most_common())}


def _table(scores: "dict[str, Score]") -> str:
    rows = (f"{_RULE_TITLES[rule]:<10}{s.recall:8.2f}{s.precision:11.2f}{s.f:8.2f}" for rule, s in scores.items())
    return "\n".join([f"{'Rule':<10}{'Recall':>8}{'Precision':>11}{'F':>8}", *rows])
