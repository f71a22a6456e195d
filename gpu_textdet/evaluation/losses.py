"""Why each word was missed, and where each false one came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.evaluation.labels import Region
from gpu_textdet.evaluation.rules import Comparison
from gpu_textdet.results import Line, Word

_LOST_AFTER = {
    "components": "rejected by the component verifier",
    "cascade": "rejected by the CoHOG SVM",
    "component verifier": "not grouped",
    "CoHOG SVM": "not grouped",
    "grouping": "rejected by the line verifier",
    "line verifier": "suppressed by a rival line",
    "Hough lines": "suppressed by a rival line",
    "rival lines": "rejected by the word finder",
    "word finder": "suppressed by a rival word, or scored too low",
    "words": "rejected by reading or integration",
    "result": "wrongly split or bounded",
}
"""In order: the cause, if this is the last stage that still had the word."""
_SOURCES = {"line verifier": "components", "Hough lines": "windows"}


@dataclass
class Losses:
    missed: Counter[str] = field(default_factory=Counter)
    false: Counter[str] = field(default_factory=Counter)

    def add(self, comparison: Comparison, stages: dict[str, Boxes], rule: str) -> None:
        true, found = _boxes(comparison.true), _boxes(comparison.found)
        true_credit, found_credit = comparison.credits[rule]
        stages = stages | {"result": found}
        missed, causes = true[true_credit == 0], np.full((true_credit == 0).sum(), "no candidate", object)
        for stage, cause in _LOST_AFTER.items():
            if stage in stages:
                next_test = stage == "component verifier" and "contour SVM" in stages
                causes[_covered(missed, stages[stage])] = "rejected by the contour SVM" if next_test else cause
                if next_test:
                    causes[_covered(missed, stages["contour SVM"])] = cause
        false = found[found_credit == 0]
        sources = np.full(len(false), "the word finder, beyond a line", object)
        for stage, source in _SOURCES.items():
            if stage in stages:
                sources[_covered(false, stages[stage])] = source
        sources[_covered(false, true, tolerance=5)] = "a true word, wrongly split or bounded"
        self.missed.update(causes)
        self.false.update(sources)


def _boxes(items: Sequence[Region | Word | Line]) -> Boxes:
    return Boxes.from_quads(np.array([item.quad for item in items], float).reshape(-1, 4, 2))


def _covered(words: Boxes, others: Boxes, tolerance: float = 2.4) -> np.ndarray:
    """Whether others of about a word's height lie on at least half of the points along its middle."""
    covered = np.zeros(len(words), bool)
    for row, (centre, (length, height), angle) in enumerate(zip(words.centre, words.size, words.angle, strict=True)):
        near = others[(others.height * tolerance > height) & (others.height < height * tolerance)]
        points = centre + turn(np.linspace(-0.4, 0.4, 9)[:, None] * (length, 0), angle)
        covered[row] = (np.abs(near.locate(points[:, None])) <= near.size / 2 + 0.1 * height).all(2).any(1).mean() > 0.5
    return covered
