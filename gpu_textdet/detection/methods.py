"""The methods: each is a choice of stages and of their settings."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.components import ComponentConfig, find_components
from gpu_textdet.detection.planes import NiblackPlanes
from gpu_textdet.detection.rival_lines import RivalConfig, choose_lines, drop_repeats, propose_lines
from gpu_textdet.detection.words import WordConfig, find_words
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.kernels import to_device
from gpu_textdet.ops.pyramid import Pyramid


@dataclass(frozen=True)
class ComponentMethod:
    """Components, grouped into rival lines, among which the word finder decides."""

    components: ComponentConfig = field(default_factory=ComponentConfig)
    rivals: RivalConfig = field(default_factory=RivalConfig)
    words: WordConfig = field(default_factory=WordConfig)

    def rival_lines(self, pyramid: Pyramid, models: Models) -> Boxes:
        components = find_components(pyramid, self.components, models.component_verifier)
        lines, features = propose_lines(components, self.rivals)
        verifier = _for_host_rows(models.line_verifier, pyramid.pixels.device)
        return drop_repeats(choose_lines(lines, features, verifier, self.rivals))

    def __call__(self, pyramid: Pyramid, models: Models, min_score: float) -> Boxes:
        words = find_words(pyramid, self.rival_lines(pyramid, models), models.word_finder, self.words)
        return words[words.score >= min_score]


def _for_host_rows(verifier: Callable[[Tensor], Tensor], device: torch.device) -> Callable[[np.ndarray], np.ndarray]:
    return lambda features: verifier(to_device(features, device)).sigmoid().cpu().numpy().astype(np.float64)


Method = Callable[[Pyramid, Models, float], Boxes]
"""From a batch's pyramid to its words that have at least the given score."""

_CHROMA = tuple(NiblackPlanes((0.4,), channel, coarse_only=True) for channel in (1, 2))
COMPONENTS = ComponentMethod(ComponentConfig(join_by_stroke_width=True, min_sharpness=0.1))
COMBINED = ComponentMethod(ComponentConfig((NiblackPlanes(), *_CHROMA)))
METHODS: dict[str, Method] = {"combined": COMBINED, "components": COMPONENTS}
