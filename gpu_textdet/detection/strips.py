"""Laying the lines of a batch side by side as one straightened, standardised strip."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.detection.rows import Segments
from gpu_textdet.models.strip_network import GAP, ROWS, STRIDE
from gpu_textdet.models.word_finder import LINE_ROWS
from gpu_textdet.ops.kernels import chunk_size, to_device
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.ops.strips import ONE, sample_strips

_WIDTH_STEP = 128  # few distinct widths, because convolution libraries plan anew for each
_CHUNK_COLUMNS = 4096, 1 << 17


@dataclass(frozen=True)
class Layout:
    """Where strips of given widths lie in the long one."""

    first: np.ndarray
    width: np.ndarray
    owner: np.ndarray
    """For each column of the long strip, its strip, or -1 in a gap."""

    @classmethod
    def of(cls, width: np.ndarray, few_widths: bool = False) -> "Layout":
        """`few_widths` leaves only four total widths to a doubling, as cuDNN makes and keeps a plan for each."""
        first = (width + GAP).cumsum() - width
        total = int((width + GAP).sum()) + GAP
        step = max(_WIDTH_STEP, 1 << total.bit_length() - 3 if few_widths else 0)
        owner = np.full(-total // step * -step, -1)
        strip = np.repeat(np.arange(len(width)), width)
        owner[np.arange(len(strip)) + GAP * (strip + 1)] = strip
        return cls(first, width, owner)


def strip_widths(lines: Boxes, line_rows: float = LINE_ROWS) -> np.ndarray:
    return np.ceil(lines.length / lines.height * line_rows / STRIDE - 1e-6).astype(np.int64) * STRIDE


def cut_strips(
    pyramid: Pyramid, lines: Boxes, layout: Layout, line_rows: float = LINE_ROWS, rows: int = ROWS
) -> Tensor:
    """(3, rows, W) bytes. Each line comes from the level on which it is nearest to `line_rows` high."""
    step = lines.height / line_rows
    deepest = (pyramid.sizes[lines.image, :, 0] > 0).sum(1) - 1
    level = np.clip(np.floor(np.log2(step * 1.3)), 0, deepest).astype(np.int64)
    shrink = 0.5 ** level[:, None]
    along = turn(np.array([1.0, 0.0]), lines.angle) * step[:, None] * shrink
    to_corner = np.stack([1 - layout.width, np.full(len(lines), 1 - rows)], 1) / 2 * step[:, None]
    corner = (lines.centre + turn(to_corner, lines.angle)) * shrink - 0.5
    origin = pyramid.origins[level]
    columns = [
        *(lines.image, layout.first, layout.width),
        *(np.rint(corner * ONE).astype(np.int64) + origin * ONE, np.rint(along * ONE).astype(np.int64)),
        *(origin, origin + pyramid.sizes[lines.image, level] - 1),
    ]
    return sample_strips(pyramid.pixels, np.column_stack(columns), rows, len(layout.owner))


def standardise(strips: Tensor, layout: Layout) -> tuple[Tensor, Tensor]:
    """Give each strip zero mean and unit spread, from exact sums. Returns the word finder's two inputs."""
    owner, width = to_device(layout.owner, strips.device), to_device(layout.width, strips.device)
    valid, owner, values = owner >= 0, owner.clamp(min=0), strips.float()
    columns = torch.cat([values.sum(1), values.square().sum(1)]).long()  # under 2^24, so exact
    sums = columns.new_zeros((6, len(width))).index_add_(1, owner, columns).double() / (width * ROWS)
    spread = ((sums[3:] - sums[:3].square()).sum(0) + 16).sqrt()
    mean, gain = sums[:3].float()[:, None, owner], valid / spread.float()[owner]
    return values.sub_(mean).mul_(gain)[None], valid[None]


def snapped(lines: Boxes) -> Boxes:
    """On a coarse grid, so that the last digits of a float, which differ between devices, move no pixel."""
    grid = 2 ** np.floor(np.log2(np.maximum(lines.height, 1) / 8.1))[:, None] / 2
    centre, size = (np.floor(values / grid + 0.4321) * grid for values in (lines.centre, lines.size))
    return replace(lines, centre=centre, size=np.maximum(size, 4), angle=np.rint(lines.angle * 256) / 256)


def strips_in_chunks(
    pyramid: Pyramid, lines: Boxes, line_rows: float
) -> Iterator[tuple[tuple[Tensor, Tensor], np.ndarray]]:
    """A strip network's inputs for the lines, a bounded chunk at a time, and the line of each column or -1."""
    widths = strip_widths(lines, line_rows)
    chunks = Segments((widths + GAP).cumsum() // chunk_size(pyramid.pixels, *_CHUNK_COLUMNS))
    for own in chunks.rows():
        layout = Layout.of(widths[own], pyramid.pixels.is_cuda)
        strips = cut_strips(pyramid, lines[own], layout, line_rows)
        yield standardise(strips, layout), np.where(layout.owner < 0, -1, own[layout.owner])
