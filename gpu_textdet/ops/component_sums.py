"""Per-component statistics, as exact integer sums over runs."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.borders import neighbour
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel
from gpu_textdet.ops.labelling import Labelling

GRID = 6
"""Cells along each side of the grid that is laid over a component's box."""
OUTSIDE = 2
"""How many pixels beyond a run's end the surroundings are sampled."""


class ComponentSums(NamedTuple):
    """int64 sums for K components."""

    shape: Tensor
    """(K, 5): runs; squared run lengths; pixels with their own value above them; stretches of such pixels;
    and twice the sum of x·y, measured from the box's top left to pixel centres in x and row numbers in y."""
    grid: Tensor
    """(K, GRID, GRID + 2): for each band of rows, the area in each cell times GRID, its runs and its rows."""
    tones: Tensor
    """(K, C, 3, 2): for each map, over all pixels, the run ends and the surroundings: Σv and Σv²."""


def component_sums(
    plane: Tensor, labelling: Labelling, chosen: Tensor, maps: Tensor, map_rows: Tensor
) -> ComponentSums:
    """Measure the `chosen` components of a labelled (H, W) plane on (C, R, W) byte `maps`.

    Row y of the plane lies on row `map_rows[y]` of the maps, so that stacked planes share their maps.
    """
    check_tensor(maps, torch.uint8, f"C, R, {plane.shape[1]}")
    check_tensor(map_rows, torch.int64, f"{plane.shape[0]}")
    slots = torch.full_like(labelling.areas, -1)
    slots[chosen] = torch.arange(len(chosen), dtype=torch.int32, device=plane.device)
    boxes = labelling.boxes[chosen]
    arguments = (plane, labelling.runs, labelling.owners, slots, boxes, maps, map_rows)
    if use_kernel(plane):
        shape, cells, tones = map(torch.from_numpy, _sums_kernel(*(a.contiguous().numpy() for a in arguments)))
    else:
        shape, cells, tones = _sums_tensor(*arguments)
    height = (boxes[:, 3:] - boxes[:, 1:2]).long()
    first_rows = (torch.arange(GRID + 1, device=plane.device) * height + GRID - 1) // GRID
    return ComponentSums(shape, torch.cat([cells, first_rows.diff(dim=1)[..., None]], 2), tones)


def _sums_tensor(
    plane: Tensor, runs: Tensor, owners: Tensor, slots: Tensor, boxes: Tensor, maps: Tensor, map_rows: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    slot = slots[owners].long()
    kept = (slot >= 0).nonzero()[:, 0]  # a host sync, which spares the work on all other runs
    slot, (y, start, stop) = slot[kept], runs[kept].long().unbind(1)
    left, top, right, bottom = boxes[slot].long().unbind(1)
    row, length = map_rows[y], stop - start

    def along_runs(values: Tensor, rows: Tensor, first: Tensor = start) -> Tensor:
        running = F.pad(values, (1, 0)).cumsum(-1, dtype=torch.int32)  # may wrap; differences are exact
        return (running[..., rows, stop] - running[..., rows, first]).long()

    def add_up(values: Tensor, index: Tensor, count: int) -> Tensor:
        return values.new_zeros((count, *values.shape[1:])).index_add_(0, index, values)

    covered = neighbour(plane, 0, -1) == plane
    stretches = along_runs(covered & ~neighbour(covered, -1, 0), y, start + 1) + covered[y, start]
    products = length * (start + stop - 2 * left) * (y - top)
    shape = torch.stack([torch.ones_like(y), length * length, along_runs(covered, y), stretches, products], 1)

    edges = torch.arange(GRID + 1, device=plane.device) * (right - left)[:, None]
    spans = edges.clamp(GRID * (start - left)[:, None], GRID * (stop - left)[:, None]).diff(dim=1)
    band = slot * GRID + (y - top) * GRID // (bottom - top)
    cells = add_up(F.pad(spans, (0, 1), value=1), band, len(boxes) * GRID).view(-1, GRID, GRID + 1)

    def at_both(first: Tensor, last: Tensor) -> Tensor:
        a, b = maps[:, row, first].long(), maps[:, row, last].long()
        return torch.stack([a + b, a * a + b * b], 2)

    within = torch.stack([along_runs(maps, row), along_runs(maps.int().square(), row)], 2)
    beyond = at_both((start - OUTSIDE).clamp(min=0), (stop - 1 + OUTSIDE).clamp(max=plane.shape[1] - 1))
    tones = torch.stack([within, at_both(start, stop - 1), beyond], 2).transpose(0, 1)
    return add_up(shape, slot, len(boxes)), cells, add_up(tones, slot, len(boxes))


@kernel
def _sums_kernel(
    plane: np.ndarray,
    runs: np.ndarray,
    owners: np.ndarray,
    slots: np.ndarray,
    boxes: np.ndarray,
    maps: np.ndarray,
    map_rows: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = np.zeros((len(boxes), 5), np.int64)
    cells = np.zeros((len(boxes), GRID, GRID + 1), np.int64)
    tones = np.zeros((len(boxes), len(maps), 3, 2), np.int64)
    at = np.uint64  # an unsigned index spares Numba's test for a negative one
    for run in range(len(runs)):
        if slots[at(owners[run])] < 0:
            continue
        slot = at(slots[at(owners[run])])
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        left, top, right, bottom = boxes[slot, 0], boxes[slot, 1], boxes[slot, 2], boxes[slot, 3]
        length, value = stop - start, plane[at(y), at(start)]
        covered = stretches = before = 0
        if y:
            for x in range(at(start), at(stop)):
                same = np.int64(plane[at(y - 1), x] == value)
                covered, stretches, before = covered + same, stretches + (same > before), same  # type: ignore[assignment]
        shape[slot, 0] += 1
        shape[slot, 1] += length * length
        shape[slot, 2] += covered
        shape[slot, 3] += stretches
        shape[slot, 4] += length * (start + stop - 2 * left) * (y - top)
        band = at(np.uint32((y - top) * GRID) // np.uint32(bottom - top))
        for cell in range(GRID):
            end = min(GRID * (stop - left), (cell + 1) * (right - left))
            cells[slot, band, cell] += max(end - max(GRID * (start - left), cell * (right - left)), 0)
        cells[slot, band, GRID] += 1
        row = at(map_rows[at(y)])
        first, last = at(max(start - OUTSIDE, 0)), at(min(stop - 1 + OUTSIDE, plane.shape[1] - 1))
        for index in range(len(maps)):
            total = squares = 0
            for x in range(at(start), at(stop)):
                tone = np.int64(maps[index, row, x])
                total, squares = total + tone, squares + tone * tone  # type: ignore[assignment]
            a, b = np.int64(maps[index, row, at(start)]), np.int64(maps[index, row, at(stop - 1)])
            c, d = np.int64(maps[index, row, first]), np.int64(maps[index, row, last])
            tones[slot, index, 0, 0] += total
            tones[slot, index, 0, 1] += squares
            tones[slot, index, 1, 0] += a + b
            tones[slot, index, 1, 1] += a * a + b * b
            tones[slot, index, 2, 0] += c + d
            tones[slot, index, 2, 1] += c * c + d * d
    return shape, cells, tones
