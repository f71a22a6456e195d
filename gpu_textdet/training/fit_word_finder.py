"""Fitting the word finder."""

from collections.abc import Callable, Sequence
from itertools import chain, count

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.strips import Layout
from gpu_textdet.models.word_finder import WordFinder
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.training.batch_norm import batch_normalised
from gpu_textdet.training.optimiser import Optimiser
from gpu_textdet.training.progress import map_with_progress
from gpu_textdet.training.run import Run
from gpu_textdet.training.strip_batches import fill_batches, network_input
from gpu_textdet.training.strip_samples import StripSample, draw_strips, plant_seeds
from gpu_textdet.training.targets import UNKNOWN

STEPS = 30_000
_BATCH_COLUMNS = 6144
_SHUFFLED_STRIPS = 8000


def fit_word_finder(run: Run, propose: Callable[[Pyramid], Boxes]) -> WordFinder:
    """`propose` gives the rival lines of a picture, among which are the negatives that matter."""
    random = run.start(WordFinder.NAME)
    seeds = list(
        map_with_progress(
            lambda example: plant_seeds(example, propose(example.pyramid(run.device))),
            run.examples + run.turned_backgrounds(),
            f"Mining for {WordFinder.NAME}",
            run.progress,
        )
    )
    finder, steps = WordFinder().to(run.device), run.steps(STEPS)
    rounds = (draw_strips(seeds, min(_SHUFFLED_STRIPS, 40 * steps), random) for _ in count())
    batches = fill_batches(chain.from_iterable(rounds), _BATCH_COLUMNS)
    with batch_normalised(finder.trunk, finder.context):
        optimiser = Optimiser(finder, steps)
        for _ in run.track(steps, f"Fitting {WordFinder.NAME}"):
            samples = next(batches)
            layout, strips, valid = network_input(samples, run.device, random)
            with run.fast_floats():
                outputs = finder(strips, valid)[0]
            losses = _column_losses(outputs, _targets(samples, layout).to(run.device))
            optimiser.step(losses.mean())
            totals = np.add.reduceat(losses.detach().cpu().numpy(), layout.first)
            for sample, loss in zip(samples, totals / layout.width, strict=True):
                sample.loss_slot[:] = (sample.loss_slot + loss) / 2
    finder.provenance = {"steps": steps}
    return finder.eval().requires_grad_(False)


def _targets(samples: Sequence[StripSample], layout: Layout) -> Tensor:
    targets = np.zeros((6, len(layout.owner)), np.float32)
    targets[:2] = UNKNOWN
    targets[:, layout.owner >= 0] = np.hstack([sample.targets for sample in samples])
    return torch.from_numpy(targets)


def _column_losses(outputs: Tensor, targets: Tensor) -> Tensor:
    known = targets[:2] != UNKNOWN
    text, in_word = F.binary_cross_entropy_with_logits(outputs[:2], targets[:2], reduction="none") * known
    place = F.smooth_l1_loss(outputs[2:], targets[2:5], reduction="none", beta=0.03).sum(0)
    return text + 1.5 * in_word + 2 * place * targets[5]
