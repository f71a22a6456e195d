"""The ways to propose lines. Each gives rival lines, among which the word finder then decides."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.components import ComponentConfig, find_components
from gpu_textdet.detection.hough_lines import HoughConfig, hough_lines
from gpu_textdet.detection.rival_lines import RivalConfig, choose_lines, propose_lines
from gpu_textdet.detection.stages import passed
from gpu_textdet.detection.windows import Sheet, WindowConfig, find_candidates
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.kernels import to_device
from gpu_textdet.ops.pyramid import Pyramid


class Proposer(Protocol):
    def __call__(self, pyramid: Pyramid, models: Models) -> Boxes: ...


@dataclass(frozen=True)
class ComponentLines:
    """Components, grouped along their neighbourhood graph."""

    components: ComponentConfig = field(default_factory=ComponentConfig)
    rivals: RivalConfig = field(default_factory=RivalConfig)

    def __call__(self, pyramid: Pyramid, models: Models) -> Boxes:
        components = find_components(pyramid, self.components, models)
        groups, features = propose_lines(components, self.rivals)
        passed("grouping", lambda: groups)
        scores = models.line_verifier(to_device(features, pyramid.pixels.device)).sigmoid().cpu().numpy()
        lines = choose_lines(
            replace(groups, score=scores.astype(np.float64)), pyramid.sizes[:, 0].prod(1) / 1e6, self.rivals
        )
        passed("line verifier", lambda: lines)
        return lines


@dataclass(frozen=True)
class WindowLines:
    """Sliding windows, lined up by the extended Hough transform."""

    windows: WindowConfig = field(default_factory=WindowConfig)
    hough: HoughConfig = field(default_factory=HoughConfig)

    def __call__(self, pyramid: Pyramid, models: Models) -> Boxes:
        sheet = Sheet.of(pyramid, self.windows.coarse_only)
        candidates = find_candidates(sheet, models.haar_cascade, models.cohog_svm, self.windows)
        lines = hough_lines(candidates, len(pyramid.pixels), sheet.extents, self.hough)
        passed("Hough lines", lambda: lines)
        return lines
