"""Real AdaBoost over joint Haar-like features, a stage at a time, each on the windows that still pass."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.windows import Sheet, WindowConfig
from gpu_textdet.models.cascade import HaarCascade
from gpu_textdet.ops.haar import CELLS, JOINED, Windows, haar_features
from gpu_textdet.ops.integral import cell_integrals
from gpu_textdet.training.run import Run
from gpu_textdet.training.window_samples import Samples, character_patches, mine_patches

_SAMPLES = 30_000  # of each class
_POOL = 4000  # thresholded features that a stage chooses from
_KEPT = 0.965  # the share of characters that a stage passes; a line survives the loss of a few
_ONE = 1024  # a log-odds of 1, in a table
_SHAPES = ((1, 1, 0, 0), (2, 1, 0, 0), (1, 2, 0, 0), (3, 1, 1, 0), (1, 3, 0, 1), (3, 3, 1, 1))
"""A feature's parts across and down, and the column and row of its inner one."""


def fit_cascade(run: Run) -> HaarCascade:
    random = run.start(HaarCascade.NAME)
    cascade, count = HaarCascade().to(run.device), run.steps(_SAMPLES) + 100
    characters = character_patches(run, 2 * count, random)

    def passes(sheet: Sheet, stages: int) -> Windows:
        integrals = cell_integrals(sheet.grey)
        return cascade(integrals, sheet.windows(integrals, WindowConfig.min_spread), stages)[0]

    for stage in range(len(cascade.stages)):
        others = mine_patches(run, partial(passes, stages=stage), 150 + 100 * stage, count, random)
        everyone = Samples.of(torch.cat([characters[:count], others]))
        is_character = torch.arange(len(everyone.patches), device=run.device) < len(characters[:count])
        _boost(run, cascade, stage, everyone, is_character, random)
        # Half of these were not fitted on, so the bar holds for new characters too.
        scores = _scores(cascade, stage + 1, Samples.of(characters))
        cascade.bars[stage] = scores.sort().values[int((1 - _KEPT) * len(scores))]
        characters = characters[scores >= cascade.bars[stage]]
    return cascade.eval()


def _scores(cascade: HaarCascade, stages: int, samples: Samples) -> Tensor:
    each = (cascade.stage_scores(stage, samples.integrals, samples.windows) for stage in range(stages))
    return sum(each, torch.zeros_like(samples.windows.position))


def _boost(
    run: Run, cascade: HaarCascade, stage: int, samples: Samples, is_character: Tensor, random: np.random.Generator
) -> None:
    pool = torch.from_numpy(_random_features(run.steps(_POOL) + 50, random)).to(run.device)
    thresholds, bits = _thresholded(samples, pool, random)
    sign, first = is_character * 2.0 - 1, sum(cascade.stages[:stage])
    scores = _scores(cascade, stage, samples) / _ONE
    for slot in run.track(cascade.stages[stage], f"Boosting stage {stage + 1}"):
        weight = (-sign * scores).clamp(max=8).exp()
        weight = weight / torch.where(is_character, weight[is_character].sum(), weight[~is_character].sum())
        chosen, code = _choose_joint(bits, weight, is_character)
        mass = (F.one_hot(code * 2 + is_character, 2 << JOINED).T * weight).sum(1).view(-1, 2) + 2e-4
        table = (0.8 * 0.5 * (mass[:, 1] / mass[:, 0]).log() * _ONE).round().long()  # shrunk, against overfitting
        own = slice((first + slot) * JOINED, (first + slot + 1) * JOINED)
        cascade.features[own], cascade.thresholds[own], cascade.tables[first + slot] = (
            pool[chosen],
            thresholds[chosen],
            table,
        )
        scores = scores + table[code] / _ONE


def _choose_joint(bits: Tensor, weight: Tensor, is_character: Tensor) -> tuple[Tensor, Tensor]:
    """Add the feature that best parts the classes within the cells so far, four times. Gives them, and the cells."""
    code, chosen = torch.zeros_like(is_character, dtype=torch.int64), []
    for bit in range(JOINED):
        cells = F.one_hot(code * 2 + is_character, 2 << bit) * weight[:, None]
        on = bits @ cells
        mass = torch.stack([on, cells.sum(0) - on], 1).clamp(min=0).unflatten(2, (-1, 2))
        chosen.append(mass.prod(3).sqrt().sum((1, 2)).argmin())  # Schapire and Singer's Z
        code = code + (bits[chosen[-1]].long() << bit)
    return torch.stack(chosen), code


def _thresholded(samples: Samples, pool: Tensor, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """A threshold for each feature, which is its value on a random sample, and the (F, N) bits."""
    count = len(samples.patches)
    picks = torch.from_numpy(random.integers(count, size=len(pool))).to(pool.device)
    thresholds, bits = torch.empty_like(picks), torch.empty(len(pool), count, device=pool.device)
    for start in range(0, len(pool), 100):
        part = slice(start, start + 100)
        values = haar_features(samples.integrals, samples.windows, pool[part]).T
        thresholds[part] = values.gather(1, picks[part, None])[:, 0]
        bits[part] = values >= thresholds[part, None]
    return thresholds, bits


def _random_features(count: int, random: np.random.Generator) -> np.ndarray:
    shapes = np.array(_SHAPES)[random.integers(len(_SHAPES), size=count)]
    parts, inner = shapes[:, :2], shapes[:, 2:]
    part_size = random.integers(1, CELLS // parts + 1)
    corner = random.integers(0, CELLS - parts * part_size + 1)
    weight = parts.prod(1) * (parts.prod(1) > 1)
    channel = np.where(weight == 0, random.integers(1, 3, count), random.integers(0, 3, count))
    start = corner + inner * part_size
    return np.column_stack([channel, weight, start, start + part_size, corner, corner + parts * part_size])
