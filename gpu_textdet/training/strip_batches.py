"""Packing training strips side by side into batches of one width."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.strips import Layout, standardise
from gpu_textdet.models.strip_network import GAP, ROWS


class Strip(Protocol):
    @property
    def pixels(self) -> np.ndarray:
        """(3, ROWS, W) bytes in Y, Cb and Cr."""


Sample = TypeVar("Sample", bound=Strip)


def fill_batches(samples: Iterable[Sample], most_columns: int) -> Iterator[list[Sample]]:
    batch: list[Sample] = []
    columns = GAP
    for sample in samples:
        if batch and columns + sample.pixels.shape[2] + GAP > most_columns:
            yield batch
            batch, columns = [], GAP
        batch.append(sample)
        columns += sample.pixels.shape[2] + GAP


def mirrored(pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A strip flipped at random. That makes new samples of what is not text."""
    flips = random.integers(4)
    return pixels[:, :: 1 if flips & 1 else -1, :: 1 if flips & 2 else -1]


def network_input(
    samples: Sequence[Strip], device: torch.device, random: np.random.Generator
) -> tuple[Layout, Tensor, Tensor]:
    """The layout, the strips and their mask. Polarity, hue, saturation and contrast change at random."""
    layout = Layout.of(np.array([sample.pixels.shape[2] for sample in samples]))
    pixels = np.zeros((3, ROWS, len(layout.owner)), np.uint8)
    for sample, first, width in zip(samples, layout.first, layout.width, strict=True):
        pixels[..., first : first + width] = sample.pixels
    strips, valid = standardise(torch.from_numpy(pixels).to(device), layout)
    gains = random.choice([-1, 1], (3, len(samples))) * np.exp(random.normal(0, 0.2, len(samples)))
    gains[1:] *= np.exp(random.normal(0, 0.3, len(samples)))
    return layout, strips.mul_(torch.from_numpy(gains[:, None, layout.owner]).float().to(device)), valid
