"""Fitting the word finder."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.strips import Layout, standardise
from gpu_textdet.models.word_finder import GAP, ROWS, WordFinder
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.training.batch_norm import batch_normalised
from gpu_textdet.training.optimiser import Optimiser
from gpu_textdet.training.run import Run, map_with_progress
from gpu_textdet.training.strip_samples import Seeds, StripSample, draw_strips, plant_seeds
from gpu_textdet.training.targets import UNKNOWN

STEPS = 24_000
_BATCH_COLUMNS = 6144
_SHUFFLED_STRIPS = 8000


def fit_word_finder(run: Run, propose: Callable[[Pyramid], Boxes]) -> WordFinder:
    """`propose` gives the rival lines of a picture, among which are the negatives that matter."""
    random = run.start(WordFinder.NAME)
    seeds = list(
        map_with_progress(
            lambda example: plant_seeds(example, propose(example.pyramid(run.device))),
            run.examples,
            f"Mining for {WordFinder.NAME}",
            run.progress,
        )
    )
    finder, steps = WordFinder().to(run.device), run.steps(STEPS)
    batches = _batches(seeds, min(_SHUFFLED_STRIPS, 40 * steps), random)
    with batch_normalised(finder.trunk, finder.context):
        optimiser = Optimiser(finder, steps)
        for _ in run.track(steps, f"Fitting {WordFinder.NAME}"):
            samples = next(batches)
            layout, pixels, targets = _lay_out(samples, run.device)
            strips, valid = standardise(pixels, layout)
            losses = _column_losses(finder(_recoloured(strips, valid, layout, random), valid)[0], targets)
            optimiser.step(losses.mean())
            totals = np.add.reduceat(losses.detach().cpu().numpy(), layout.first)
            for sample, loss in zip(samples, totals / layout.width, strict=True):
                sample.loss_slot[:] = (sample.loss_slot + loss) / 2
    finder.provenance = {"steps": steps}
    return finder.eval().requires_grad_(False)


def _batches(seeds: Sequence[Seeds], shuffled: int, random: np.random.Generator) -> Iterator[list[StripSample]]:
    batch: list[StripSample] = []
    columns = GAP
    while True:
        for sample in draw_strips(seeds, shuffled, random):
            if columns + sample.pixels.shape[2] + GAP > _BATCH_COLUMNS:
                yield batch
                batch, columns = [], GAP
            batch.append(sample)
            columns += sample.pixels.shape[2] + GAP


def _lay_out(samples: Sequence[StripSample], device: torch.device) -> tuple[Layout, Tensor, Tensor]:
    layout = Layout.of(np.array([sample.pixels.shape[2] for sample in samples]))
    pixels = np.zeros((3, ROWS, len(layout.owner)), np.uint8)
    targets = np.zeros((6, len(layout.owner)), np.float32)
    targets[:2] = UNKNOWN
    for sample, first, width in zip(samples, layout.first, layout.width, strict=True):
        pixels[..., first : first + width], targets[:, first : first + width] = sample.pixels, sample.targets
    return layout, torch.from_numpy(pixels).to(device), torch.from_numpy(targets).to(device)


def _recoloured(strips: Tensor, valid: Tensor, layout: Layout, random: np.random.Generator) -> Tensor:
    """Each strip with its polarity, hue, saturation and contrast changed at random."""
    count = len(layout.width)
    gains = random.choice([-1, 1], (3, count)) * np.exp(random.normal(0, 0.2, count))
    gains[1:] *= np.exp(random.normal(0, 0.3, count))
    return strips * torch.from_numpy(gains[:, None, layout.owner]).float().to(strips.device) * valid


def _column_losses(outputs: Tensor, targets: Tensor) -> Tensor:
    known = targets[:2] != UNKNOWN
    text, in_word = F.binary_cross_entropy_with_logits(outputs[:2], targets[:2], reduction="none") * known
    place = F.smooth_l1_loss(outputs[2:], targets[2:5], reduction="none", beta=0.03).sum(0)
    return text + 1.5 * in_word + 2 * place * targets[5]
