"""An endless supply of labelled strips for the word finder, which leans towards those it gets wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.strips import Layout, cut_strips, strip_widths
from gpu_textdet.models.word_finder import LINE_ROWS
from gpu_textdet.training.examples import Example, stretched
from gpu_textdet.training.strip_batches import mirrored
from gpu_textdet.training.targets import UNKNOWN, column_targets

_SHARES = {"words": 0.19, "lines": 0.08, "background": 0.21, "synthetic": 0.52}
_STRIPS_A_VISIT = 20
_LONGEST = 9.0  # heights: longer lines are cropped, as the finder sees no further


@dataclass(frozen=True)
class Seeds:
    """The places in one example from which strips are drawn, and the last loss at each."""

    example: Example
    lines: Boxes
    losses: np.ndarray


class StripSample(NamedTuple):
    pixels: np.ndarray
    """(3, ROWS, W) bytes."""
    targets: np.ndarray
    """(6, W): `ColumnTargets`."""
    loss_slot: np.ndarray
    """A view of the one entry in `Seeds.losses` that this sample reports to."""


def plant_seeds(example: Example, proposals: Boxes) -> Seeds:
    """The lines that the stages really propose, and the true lines and words, which they may have missed."""
    words = example.words[example.words.score > 0]
    lines = Boxes.concatenate([proposals, join_words(words)[0], words])
    # Most proposals are easy, and the verifier's score is a first guess at which are not.
    return Seeds(example, lines, 0.3 * lines.score)


def draw_strips(seeds: Sequence[Seeds], count: int, random: np.random.Generator) -> list[StripSample]:
    """At least `count` strips in random order."""
    seeds = [one for one in seeds if len(one.lines)]
    sizes = Counter(one.example.kind for one in seeds)
    odds = np.array([_SHARES[one.example.kind] / sizes[one.example.kind] for one in seeds])
    samples: list[StripSample] = []
    while len(samples) < count:
        samples += _visit(seeds[random.choice(len(seeds), p=odds / odds.sum())], random)
    return [samples[index] for index in random.permutation(len(samples))]


def _visit(seeds: Seeds, random: np.random.Generator) -> list[StripSample]:
    odds = (0.04 + np.minimum(seeds.losses, 1)) * np.sqrt(np.clip(seeds.lines.length / seeds.lines.height, 1, 16))
    chosen = random.choice(len(odds), min(_STRIPS_A_VISIT, 2 * len(odds)), p=odds / odds.sum())
    example, lines = seeds.example, seeds.lines[chosen]
    if example.kind != "synthetic":  # photos are few, so each is shown in many shapes
        size = np.array(example.pixels.shape[1::-1])
        scale = np.exp(random.uniform(-0.7, 0) ** 2 * -1.5 + random.uniform(-0.2, 0.1, 2))
        new_size = np.maximum(np.rint(size * scale), 1).astype(int)
        example, lines = example.resized(*new_size.tolist()), stretched(lines, new_size / size)
    lines = _jittered(lines, random)
    words = replace(example.words, score=example.words.score * (example.words.height >= 6))

    layout = Layout.of(strip_widths(lines))
    pixels = cut_strips(example.pyramid(), lines, layout).numpy()
    columns = np.flatnonzero(layout.owner >= 0)
    owner = layout.owner[columns]
    along = (columns - layout.first[owner] + 0.5 - layout.width[owner] / 2) * lines.height[owner] / LINE_ROWS
    targets = np.array(column_targets(lines[owner], along, words, example.kind == "lines"), np.float32)
    parts = zip(layout.first, layout.width, np.split(targets, layout.width.cumsum()[:-1], 1), chosen, strict=True)
    samples = []
    for first, width, own, seed in parts:
        strip = pixels[..., first : first + width]
        strip = strip if own[0].any() or (own[1] != UNKNOWN).any() else mirrored(strip, random)
        samples.append(StripSample(strip, own, seeds.losses[seed : seed + 1]))
    return samples


def _jittered(lines: Boxes, random: np.random.Generator) -> Boxes:
    count = len(lines)
    roughness = random.choice([0.4, 1.0, 2.0], count, p=[0.45, 0.4, 0.15])
    height = np.maximum(lines.height * np.exp(random.normal(0, 0.13, count) * roughness), 4)
    whole = lines.length + random.uniform(1, 4.5, count) * height
    length = np.minimum(whole, _LONGEST * height)
    along = random.uniform(-0.5, 0.5, count) * (whole - length + height)
    shift = np.stack([along, random.normal(0, 0.08, count) * roughness * height], 1)
    angle = lines.angle + random.normal(0, 0.05, count) * roughness * np.minimum(1, 4 * height / length)
    centre, size = lines.centre + turn(shift, lines.angle), np.stack([length, height], 1)
    return replace(lines, centre=centre, size=size, angle=angle)
