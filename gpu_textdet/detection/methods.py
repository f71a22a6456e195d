"""The methods: each is a choice of stages and of their settings."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.components import ComponentConfig
from gpu_textdet.detection.integration import integrate_words
from gpu_textdet.detection.planes import BandPlanes, NiblackPlanes
from gpu_textdet.detection.proposers import ComponentLines, Proposer, WindowLines
from gpu_textdet.detection.rival_lines import drop_repeats
from gpu_textdet.detection.stages import passed
from gpu_textdet.detection.words import WordConfig, find_words
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.pyramid import Pyramid

Method = Callable[[Pyramid, Models, float], Boxes]
"""From a batch's pyramid to its words that have at least the given score."""


@dataclass(frozen=True)
class Pooled:
    """The lines of all proposers are rivals, among which the word finder decides."""

    proposers: tuple[Proposer, ...]
    words: WordConfig = field(default_factory=WordConfig)

    def rival_lines(self, pyramid: Pyramid, models: Models) -> Boxes:
        lines = drop_repeats(Boxes.concatenate([propose(pyramid, models) for propose in self.proposers]))
        passed("rival lines", lambda: lines)
        return lines

    def __call__(self, pyramid: Pyramid, models: Models, min_score: float) -> Boxes:
        words = find_words(pyramid, self.rival_lines(pyramid, models), models.word_finder, self.words)
        words = words[words.score >= min_score]
        passed("words", lambda: words)
        return words


@dataclass(frozen=True)
class Hybrid:
    """Two methods side by side, integrated by the first paper's three cases."""

    components: Method
    windows: Method

    def __call__(self, pyramid: Pyramid, models: Models, min_score: float) -> Boxes:
        words = integrate_words(*(half(pyramid, models, min_score) for half in (self.components, self.windows)))
        passed("integration", lambda: words)
        return words


_CHROMA = tuple(NiblackPlanes((0.4,), channel, coarse_only=True) for channel in (1, 2))
STROKE_LINES = ComponentLines(ComponentConfig(join_by_stroke_width=True, min_sharpness=0.1))
COLOUR_LINES = ComponentLines(ComponentConfig((NiblackPlanes((0.35,)), *_CHROMA)))
BAND_LINES = ComponentLines(ComponentConfig((BandPlanes(), BandPlanes((14,), True, True)), contour_test=True))

COMPONENTS = Pooled((STROKE_LINES,))
WINDOWS = Pooled((WindowLines(),))
COMBINED = Pooled((COLOUR_LINES,))
METHODS: dict[str, Method] = {
    "combined": COMBINED,
    "components": COMPONENTS,
    "windows": WINDOWS,
    "hybrid": Hybrid(COMPONENTS, WINDOWS),
    "levels": Pooled((BAND_LINES,)),
}
