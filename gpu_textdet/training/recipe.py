"""Fitting every model in turn. Each later one learns from what the earlier ones really pass on."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path

import torch

from gpu_textdet.detection.methods import COMBINED
from gpu_textdet.errors import InputError
from gpu_textdet.models.bundle import Models
from gpu_textdet.models.store import StoredModule
from gpu_textdet.ops.devices import choose_device
from gpu_textdet.training.corpus import Corpus
from gpu_textdet.training.count_words import count_words
from gpu_textdet.training.fit_cascade import fit_cascade
from gpu_textdet.training.fit_cohog_svm import fit_cohog_svm
from gpu_textdet.training.fit_contour_svm import fit_contour_svm
from gpu_textdet.training.fit_glyph_index import fit_glyph_index
from gpu_textdet.training.fit_line_reader import fit_line_reader
from gpu_textdet.training.fit_verifiers import fit_component_verifier, fit_line_verifier
from gpu_textdet.training.fit_word_finder import fit_word_finder
from gpu_textdet.training.progress import Progress, silent
from gpu_textdet.training.run import Run

STEPS: dict[str, Callable[[Run, Models], StoredModule]] = {
    "component_verifier": lambda run, models: fit_component_verifier(run),
    "line_verifier": lambda run, models: fit_line_verifier(run, models),
    "word_finder": lambda run, models: fit_word_finder(run, lambda p: COMBINED.rival_lines(p, models)),
    "haar_cascade": lambda run, models: fit_cascade(run),
    "cohog_svm": lambda run, models: fit_cohog_svm(run, models.haar_cascade),
    "contour_svm": lambda run, models: fit_contour_svm(run, models.component_verifier),
    "glyph_index": lambda run, models: fit_glyph_index(run),
    "word_frequencies": lambda run, models: count_words(run),
    "line_reader": lambda run, models: fit_line_reader(run, lambda p: COMBINED.rival_lines(p, models)),
}


def train(
    corpus: Corpus,
    folder: Path,
    *,
    only: Collection[str] = (),
    overwrite: bool = False,
    seed: int = 0,
    effort: float = 1.0,
    device: str | torch.device = "auto",
    progress: Progress = silent,
) -> Iterator[Path]:
    """Fit the models from scratch, and yield each one's file as soon as it is saved in `folder`.

    With `only`, the other models come from `folder` if they are there, or else are the shipped ones.
    """
    if unknown := sorted(set(only) - STEPS.keys()):
        raise InputError(f"unknown model {unknown[0]!r}: expected any of {', '.join(STEPS)}")
    if not 0 < effort < float("inf") or seed < 0:
        raise InputError("the effort must be above 0, and the seed must not be negative")
    names = [name for name in STEPS if name in only or not only]
    present = {path.stem for path in folder.glob("*.safetensors")}
    if not overwrite and (taken := sorted(present & set(names))):
        raise InputError(f"{folder} already has a {taken[0]}; add --overwrite to replace it")
    device = choose_device(device)
    models = Models.load(folder if present else None).to(device)
    folder.mkdir(parents=True, exist_ok=True)
    run = Run(corpus.load(seed, progress), folder, seed, effort, device, progress)
    for name in names:
        module = STEPS[name](run, models)
        module.provenance |= run.settings
        models = replace(models, **{name: module})  # type: ignore[arg-type]
        path = module.save(folder)
        run.checkpoint(name).path.unlink(missing_ok=True)
        yield path
