"""What every fitting step shares: the data, the seed, the device and the progress display."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from gpu_textdet.training.checkpoint import Checkpoint
from gpu_textdet.training.corpus import Material
from gpu_textdet.training.examples import Example
from gpu_textdet.training.progress import Progress, silent
from gpu_textdet.training.textures import texture


@dataclass(frozen=True)
class Run:
    material: Material
    folder: Path
    seed: int = 0
    effort: float = 1.0
    """Scales the number of steps."""
    device: torch.device = torch.device("cpu")  # noqa: RUF009 - a device is immutable
    progress: Progress = silent

    @property
    def examples(self) -> list[Example]:
        return self.material.examples

    @property
    def settings(self) -> dict[str, Any]:
        return {"data": self.material.record, "seed": self.seed, "effort": self.effort}

    def checkpoint(self, name: str) -> Checkpoint:
        return Checkpoint(self.folder / f"{name}.checkpoint", self.settings)

    def fast_floats(self) -> torch.autocast:
        """bfloat16, where the hardware has it. Elsewhere it would be many times slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, enabled=native)

    def start(self, name: str) -> np.random.Generator:
        """Seed the fitting of one model, so that it does not depend on which were fitted before it."""
        random = np.random.default_rng([self.seed, *name.encode()])
        torch.manual_seed(int(random.integers(1 << 62)))
        return random

    def steps(self, full: int) -> int:
        return max(2, round(full * self.effort))

    def track(self, steps: int, description: str) -> Iterable[int]:
        return self.progress(range(steps), description, steps)

    def turned_backgrounds(self) -> list[Example]:
        """The text-free photos on their sides, and smaller. Their false lines are new ones."""
        backgrounds = [example for example in self.examples if example.kind == "background"]
        turned = [replace(example, pixels=example.pixels.rot90().contiguous()) for example in backgrounds]
        return turned + [example.scaled(0.7) for example in backgrounds]

    def textures(self) -> list[Example]:
        return [texture(self.seed << 32 | number) for number in range(self.steps(90))]

    def with_scenes(self, most: int) -> list[Example]:
        """All photos, and no more than this many of the synthetic scenes."""
        scenes = [example for example in self.examples if example.kind == "synthetic"]
        return [example for example in self.examples if example.kind != "synthetic"] + scenes[:most]
