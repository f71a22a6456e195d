"""Windows on characters, and windows away from all text, as patches that keep their surroundings."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.windows import PATCH, Sheet, shrinkage
from gpu_textdet.errors import InputError
from gpu_textdet.models.cascade import TEXT_HEIGHT
from gpu_textdet.ops.haar import WINDOW, Windows, measure_windows
from gpu_textdet.ops.integral import CELL, cell_integrals
from gpu_textdet.training.examples import Example
from gpu_textdet.training.progress import map_with_progress
from gpu_textdet.training.run import Run

_STEEPEST = 0.45  # radians: a steeper character no longer looks like one in an upright window


class Samples(NamedTuple):
    patches: Tensor
    integrals: Tensor
    windows: Windows

    @classmethod
    def of(cls, patches: Tensor) -> "Samples":
        integrals, side = cell_integrals(patches), PATCH // CELL + 1
        position = torch.arange(len(patches), device=patches.device) * side * side + side + 1
        return cls(patches, integrals, measure_windows(integrals, position))


def character_patches(run: Run, most: int, random: np.random.Generator) -> Tensor:
    """Real characters at several sizes, and synthetic ones for the rest."""
    jobs = [
        (example, scale)
        for example in run.with_scenes(most // 50)
        if len(example.characters)
        for scale in ((1, 0.93, 0.86, 0.8, 0.74, 0.6) if example.kind == "words" else (1,))
    ]

    def cut(job: tuple[Example, float]) -> Tensor:
        return _on_characters(job[0].scaled(job[1]), run.device)

    found = list(map_with_progress(cut, jobs, "Cutting characters", run.progress))
    if not sum(map(len, found)):
        raise InputError("no characters to train the windows on: allow synthetic scenes")
    real = np.repeat([example.kind == "words" for example, _ in jobs], [len(patches) for patches in found])
    chosen = random.permutation(np.argsort(random.random(len(real)) - real)[:most])
    return torch.cat(found)[torch.from_numpy(chosen).to(run.device)]


def mine_patches(
    run: Run, passes: Callable[[Sheet], Windows], photos: int, most: int, random: np.random.Generator
) -> Tensor:
    """At most so many windows that pass though they are away from text, from this many pictures."""
    examples = [example for example in run.with_scenes(200) if example.kind != "lines"]
    chosen = random.permutation(len(examples))[: run.steps(photos) + 8]
    quota = 4 * most // len(chosen) + 1

    def mine(job: tuple[int, int]) -> Tensor:
        example, own = examples[job[0]], np.random.default_rng(job[1])
        example = example.scaled(own.uniform(0.7, 1))
        sheet = Sheet.of(example.pyramid(run.device))
        position = passes(sheet).position
        position = position[torch.from_numpy(own.choice(len(position), min(len(position), 2 * quota), replace=False))]
        boxes = sheet.boxes(position)
        return sheet.patches(position[torch.from_numpy(np.flatnonzero(away_from(boxes, example.words))[:quota])])

    jobs = list(zip(chosen, random.integers(1 << 62, size=len(chosen)), strict=True))
    patches = torch.cat(list(map_with_progress(mine, jobs, "Mining windows", run.progress)))
    return patches[torch.from_numpy(random.permutation(len(patches))[:most]).to(run.device)]


def _on_characters(example: Example, device: torch.device) -> Tensor:
    """For each character, the window nearest to it on its word's middle line, at the scale nearest its word's."""
    words, characters = example.words, example.characters
    place = np.abs(words.locate(characters.centre[:, None]))
    word = words[(place / words.size).max(2).argmin(1)]
    centre = characters.centre + (
        word.locate(characters.centre)[:, 1:] * np.stack([np.sin(word.angle), -np.cos(word.angle)], 1)
    )
    sheet = Sheet.of(example.pyramid(device))
    factors = shrinkage(np.arange(len(sheet.origins)))
    misfit = np.abs(np.log(word.height[:, None] / factors / TEXT_HEIGHT))
    scale = misfit.argmin(1)
    column, row = np.rint((centre / factors[scale, None] + sheet.origins[scale] - WINDOW / 2) / CELL).astype(np.int64).T
    fits = (misfit.min(1) < 0.22) & (np.abs(word.angle) < _STEEPEST) & np.array(list(map(str.isalnum, example.letters)))
    position = (
        torch.from_numpy((row * sheet.usable.shape[2] + column)[fits]).to(device).clamp(0, sheet.usable.numel() - 1)
    )
    return sheet.patches(position[sheet.usable.flatten()[position]])


def away_from(windows: Boxes, words: Boxes) -> np.ndarray:
    """Whether each window is clear of every word of about its size, and off the middle of any other."""
    along, across = np.moveaxis(np.abs(words.locate(windows.centre[:, None])), 2, 0)
    ratio = words.height / windows.height[:, None]
    beside = along < words.length / 2 + 0.4 * windows.height[:, None]
    alike = (ratio > 0.45) & (ratio < 2.2) & (across < 0.42 * np.maximum(words.height, windows.height[:, None]))
    return ~(beside & (alike | ((words.score == 0) & (across < words.height)))).any(1)
