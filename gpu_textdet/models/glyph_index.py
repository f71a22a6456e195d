"""The glyph index: labelled shapes, searched by their wavelet embeddings."""

import threading
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor

from gpu_textdet.models.store import StoredModule
from gpu_textdet.ops.contours import POINTS, SIDE
from gpu_textdet.ops.nearest import nearest_l1
from gpu_textdet.ops.shape_context import BINS, edge_histograms
from gpu_textdet.ops.wavelet_emd import wavelet_map

UNIT = 16384
"""Embeddings are whole numbers of 1/UNIT, so that their distances are exact on every device."""
_APART = 2048  # the distance that counts as 1: about that of two shapes with nothing in common
_PREPARING = threading.Lock()


class Glyphs(NamedTuple):
    points: Tensor
    """(N, POINTS, 3) `contour_points`."""
    letters: list[str]
    spans: Tensor
    """(N, 2): each glyph's top and bottom above the baseline, in capital heights. NaN where unknown."""

    def take(self, index: Tensor) -> "Glyphs":
        return Glyphs(self.points[index], [self.letters[row] for row in index.tolist()], self.spans[index])

    @classmethod
    def join(cls, parts: Sequence["Glyphs"]) -> "Glyphs":
        letters = [letter for part in parts for letter in part.letters]
        return cls(torch.cat([part.points for part in parts]), letters, torch.cat([part.spans for part in parts]))


class GlyphIndex(StoredModule):
    """Maps (Q, POINTS, 3) contour points to the distances and rows of their nearest glyphs.

    Only the points are stored. They are embedded on first use.
    """

    NAME = "glyph_index"
    FEATURES: ClassVar[dict[str, Any]] = {"side": SIDE, "points": POINTS, "bins": BINS}
    points: Tensor
    classes: Tensor
    """(N,): each glyph's place in `alphabet`."""
    spans: Tensor
    """(len(alphabet), 2): a class's usual top and bottom, as in `Glyphs`. Zeros where unknown."""
    coefficients: Tensor
    """The wavelet coefficients that are kept: those that vary most."""

    def __init__(self, alphabet: Sequence[str] = ("?",), glyphs: int = 1, coefficients: int = 64) -> None:
        super().__init__(alphabet=list(alphabet), glyphs=glyphs, coefficients=coefficients)
        self.alphabet = list(alphabet)
        self.register_buffer("points", torch.zeros(glyphs, POINTS, 3, dtype=torch.uint8))
        self.register_buffer("classes", torch.zeros(glyphs, dtype=torch.int64))
        self.register_buffer("spans", torch.zeros(len(alphabet), 2))
        self.register_buffer("coefficients", torch.arange(coefficients))
        self._embedded: tuple[Tensor, Tensor] | None = None

    @classmethod
    def of(cls, glyphs: Glyphs, coefficients: Tensor) -> "GlyphIndex":
        alphabet = sorted(set(glyphs.letters))
        index, place = cls(alphabet, len(glyphs.letters), len(coefficients)), {c: i for i, c in enumerate(alphabet)}
        index.points, index.coefficients = glyphs.points.cpu(), coefficients.cpu()
        index.classes = torch.tensor([place[letter] for letter in glyphs.letters])
        spans = [glyphs.spans.cpu()[index.classes == own].nanmedian(0).values for own in range(len(alphabet))]
        index.spans = torch.stack(spans).nan_to_num()
        return index.eval()

    @property
    def glyphs(self) -> Glyphs:
        spans = self.spans[self.classes]
        letters = [self.alphabet[own] for own in self.classes.tolist()]
        return Glyphs(self.points, letters, spans.where((spans != 0).any(1, keepdim=True), torch.nan))

    @property
    def is_taught(self) -> bool:
        return "taught" in self.provenance

    def embed(self, points: Tensor) -> Tensor:
        return _embed(points, self._prepared()[0])

    def forward(self, points: Tensor, count: int = 16) -> tuple[Tensor, Tensor]:
        distances, rows = nearest_l1(self.embed(points), self._prepared()[1], count)
        return distances / _APART, rows

    def _prepared(self) -> tuple[Tensor, Tensor]:
        with _PREPARING:
            if self._embedded is None or self._embedded[0].device != self.points.device:
                # Rounded, so that its float64 products with the histograms add up exactly.
                matrix = (wavelet_map(BINS, 3).to(self.points.device)[:, self.coefficients] * UNIT * 256).round() / 256
                vectors = torch.cat([_embed(part, matrix) for part in self.points.split(1024)])
                if vectors.is_cuda:  # other streams will read them
                    torch.cuda.current_stream(vectors.device).synchronize()
                self._embedded = matrix, vectors
            return self._embedded

    def _load_from_state_dict(self, *arguments: Any, **settings: Any) -> None:
        super()._load_from_state_dict(*arguments, **settings)
        self._embedded = None
        for name, limit in (("classes", len(self.alphabet)), ("coefficients", BINS**3)):
            if not ((getattr(self, name) >= 0) & (getattr(self, name) < limit)).all():
                raise ValueError(f"it is damaged: its {name} are out of range")


def _embed(points: Tensor, matrix: Tensor) -> Tensor:
    return (edge_histograms(points).flatten(1).double() @ matrix).round().float()
