"""The readers, by name."""

from typing import Protocol

from gpu_textdet.detection.boxes import Boxes, Texts
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.reading.emd import EmdReading
from gpu_textdet.reading.lines import LineReading


class Reader(Protocol):
    @property
    def min_candidate_score(self) -> float:
        """The least score with which a found word is worth reading."""

    def __call__(self, pyramid: Pyramid, words: Boxes, models: Models, allowed: str | None) -> Texts:
        """The words as read, with new scores. `allowed` holds the characters to favour, if any."""


READERS: dict[str, Reader] = {"line": LineReading(), "emd": EmdReading(), "emd-exact": EmdReading(shortlist=6)}
