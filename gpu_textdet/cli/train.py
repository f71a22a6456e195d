"""`gpu-textdet train`."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from gpu_textdet.cli import options
from gpu_textdet.cli.console import progress_bar, say


def _folders(help: str, metavar: str = "DIR") -> Any:
    return typer.Option(metavar=metavar, help=f"{help} May be repeated.", rich_help_panel="Data")


def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where the weights go.")],
    photos: Annotated[list[Path] | None, _folders("Photos with labels that `eval` reads.")] = None,
    backgrounds: Annotated[list[Path] | None, _folders("Photos with no text.")] = None,
    words: Annotated[list[Path] | None, _folders("Word crops with a labels.csv.", "DIR|ZIP")] = None,
    characters: Annotated[list[Path] | None, _folders("Character crops with a labels.csv.", "DIR|ZIP")] = None,
    vocabulary: Annotated[list[Path] | None, _folders("Words for synthetic scenes, one a line.", "FILE")] = None,
    fonts: Annotated[list[Path] | None, _folders("Fonts, in place of the system's.")] = None,
    scenes: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Synthetic scenes. By default 3,000 times the effort."),
    ] = None,
    labels_as_shown: options.LabelsAsShown = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Fit just this model. May be repeated.")
    ] = None,
    effort: Annotated[float, typer.Option(metavar="X", help="Scales the length of the training.")] = 1.0,
    seed: Annotated[int, typer.Option(metavar="N", min=0)] = 0,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace weights in DIR.")] = False,
    device: options.Device = options.AUTOMATIC_DEVICE,
) -> None:
    """Fit the models on labelled photos and synthetic scenes. Use the result with --weights DIR."""
    from gpu_textdet.ops.devices import choose_device
    from gpu_textdet.training import recipe
    from gpu_textdet.training.corpus import Corpus

    chosen = choose_device(device)
    say(f"Training on {chosen}")
    scenes = max(20, int(Corpus.scenes * min(1, effort))) if scenes is None else scenes
    corpus = Corpus(
        photos or (),
        backgrounds or (),
        words or (),
        characters or (),
        vocabulary or (),
        fonts or (),
        scenes,
        labels_as_shown,
    )
    for path in recipe.train(
        corpus,
        output,
        only=only or (),
        overwrite=overwrite,
        seed=seed,
        effort=effort,
        device=chosen,
        progress=_show,
    ):
        say(f"Saved {path}")


def _show(items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    """A bar on a terminal, and a line a minute for a log."""
    started = reported = time.monotonic()
    with progress_bar(lambda: total, description=description) as advance:
        for done, item in enumerate(items, 1):
            yield item
            advance()
            if (now := time.monotonic()) - reported > 60 or done == total:
                say(f"{description}: {done} of {total} in {now - started:.0f} s")
                reported = now
