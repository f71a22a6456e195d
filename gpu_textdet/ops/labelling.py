"""Exact connected components, found on horizontal runs rather than on pixels."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.ops.borders import neighbour
from gpu_textdet.ops.kernels import check_tensor, kernel, use_kernel


class Labelling(NamedTuple):
    """Components as runs, all int32. Runs, and components by their first pixel, are in raster order."""

    runs: Tensor
    """(N, 3): row, first column and the column after the last."""
    owners: Tensor
    """(N,): the component of each run."""
    boxes: Tensor
    """(K, 4): left, top, right and bottom, the last two exclusive."""
    areas: Tensor
    """(K,)"""
    values: Tensor
    """(K,): the value that the component's pixels have in the plane."""


def label_runs(plane: Tensor, widths: Tensor | None = None, width_ratio: int = 3) -> Labelling:
    """Join 4-neighbours of an (H, W) int8 plane that have the same value, other than zero.

    With stroke `widths`, neighbours join only if those are within `width_ratio` of each other (Tonouchi
    et al., 3.1). To label many planes in one call, stack them with a row of zeros between.
    """
    check_tensor(plane, torch.int8, "H, W")
    if widths is not None:
        check_tensor(widths, torch.uint8, f"{plane.shape[0]}, {plane.shape[1]}")
    if use_kernel(plane):
        strokes = np.empty((0, 0), np.uint8) if widths is None else widths.contiguous().numpy()
        parts = _label_kernel(plane.contiguous().numpy(), strokes, width_ratio)
        return Labelling(*map(torch.from_numpy, parts))
    return _label_tensor(plane, widths, width_ratio)


def label(planes: Tensor, widths: Tensor | None = None, width_ratio: int = 3) -> Tensor:
    """`label_runs` on (B, H, W) planes, as a picture: components count from 1 through the whole batch.

    >>> label(torch.tensor([[[1, 1, -1, 0, 1]]], dtype=torch.int8)).tolist()
    [[[1, 1, 2, 0, 3]]]
    """
    check_tensor(planes, torch.int8, "B, H, W")
    stack = F.pad(planes, (0, 1, 0, 1))
    widths = None if widths is None else F.pad(widths, (0, 1, 0, 1)).flatten(0, 1)
    found = label_runs(stack.flatten(0, 1), widths, width_ratio)
    row, start, stop = found.runs.long().unbind(1)
    steps = found.owners.new_zeros(stack.numel())
    steps.index_add_(0, row * stack.shape[2] + start, found.owners + 1)
    steps.index_add_(0, row * stack.shape[2] + stop, -found.owners - 1)
    return steps.view_as(stack).cumsum(2, dtype=torch.int32)[:, :-1, :-1]


def _label_tensor(plane: Tensor, widths: Tensor | None, width_ratio: int) -> Labelling:
    marked = plane != 0

    def joins(dx: int, dy: int) -> Tensor:
        alike = marked & (neighbour(plane, dx, dy) == plane)
        if widths is None:
            return alike
        other = neighbour(widths, dx, dy)
        return alike & (widths.maximum(other) <= widths.minimum(other).short() * width_ratio)

    left, up, width = joins(-1, 0), joins(0, -1), plane.shape[1]
    repeats_left_link = left & neighbour(left, 0, -1) & neighbour(up, -1, 0)
    # Two host syncs: the numbers of runs and links depend on the pixels.
    firsts = (marked & ~left).flatten().nonzero()[:, 0]
    lasts = (marked & ~neighbour(left, 1, 0)).flatten().nonzero_static(size=len(firsts))[:, 0]
    links = (up & ~repeats_left_link).flatten().nonzero()[:, 0]
    lower, upper = (torch.searchsorted(firsts, at, right=True) - 1 for at in (links, links - width))
    roots = _find_roots(len(firsts), lower, upper)
    is_root = roots == torch.arange(len(roots), device=plane.device)
    owners = (is_root.cumsum(0) - 1)[roots]
    values = plane.flatten()[firsts[is_root]].int()  # one more sync, for the number of components
    row, start, stop = (firsts // width).int(), (firsts % width).int(), (lasts % width + 1).int()

    def reduce(source: Tensor, how: str) -> Tensor:
        return torch.zeros_like(values).scatter_reduce_(0, owners, source, how, include_self=False)

    edges = [reduce(start, "amin"), reduce(row, "amin"), reduce(stop, "amax"), reduce(row + 1, "amax")]
    runs = torch.stack([row, start, stop], 1)
    return Labelling(runs, owners.int(), torch.stack(edges, 1), reduce(stop - start, "sum"), values)


def _find_roots(count: int, a: Tensor, b: Tensor) -> Tensor:
    """The lowest node that each node is linked to, by hooking and pointer jumping."""
    roots = torch.arange(count, device=a.device)
    while True:
        for _ in range(5):  # test for the end only now and then: each test waits for the device
            root_a, root_b = roots[a], roots[b]
            roots.scatter_reduce_(0, root_a.maximum(root_b), root_a.minimum(root_b), "amin")
            for _ in range(4):
                roots = roots[roots]
        if (roots[a] == roots[b]).all():
            return roots


@kernel
def _label_kernel(plane: np.ndarray, widths: np.ndarray, ratio: int) -> tuple[np.ndarray, ...]:
    runs = _find_runs(plane, widths, ratio)
    count = len(runs)
    parents = np.arange(count, dtype=np.int32)
    above = 0
    for run in range(count):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        while runs[above, 0] < y - 1 or (runs[above, 0] == y - 1 and runs[above, 2] <= start):
            above += 1
        other, root, value = above, run, plane[y, start]
        while runs[other, 0] == y - 1 and runs[other, 1] < stop:
            linked = plane[y - 1, runs[other, 1]] == value
            if linked and widths.size:
                linked = False
                for x in range(max(start, runs[other, 1]), min(stop, runs[other, 2])):
                    if max(widths[y, x], widths[y - 1, x]) <= ratio * min(widths[y, x], widths[y - 1, x]):
                        linked = True
                        break
            if linked:
                found = other
                while parents[found] != found:
                    parents[found] = parents[parents[found]]
                    found = parents[found]
                parents[max(root, found)] = min(root, found)
                root = min(root, found)
            other += 1
    boxes, areas, values = (
        np.empty((count, 4), np.int32),
        np.empty(count, np.int32),
        np.empty(count, np.int32),
    )
    owners, total = np.empty(count, np.int32), 0
    for run in range(count):
        y, start, stop = runs[run, 0], runs[run, 1], runs[run, 2]
        if parents[run] == run:
            owner = total
            boxes[owner, 0], boxes[owner, 1], boxes[owner, 2] = start, y, stop
            areas[owner], values[owner] = 0, plane[y, start]
            total += 1
        else:
            owner = owners[parents[run]]
        owners[run] = owner
        boxes[owner, 0], boxes[owner, 2] = min(boxes[owner, 0], start), max(boxes[owner, 2], stop)
        boxes[owner, 3] = y + 1
        areas[owner] += stop - start
    return runs, owners, boxes[:total], areas[:total], values[:total]


@kernel
def _find_runs(plane: np.ndarray, widths: np.ndarray, ratio: int) -> np.ndarray:
    height, width = plane.shape
    runs, count = np.empty((height * width // 8 + width + 1, 3), np.int32), 0
    # Breaks are read eight at a time, which skips flat stretches.
    breaks, edges = np.zeros(width // 8 * 8 + 8, np.uint8), np.empty(width + 9, np.int32)
    words, inner = breaks.view(np.uint64), breaks[1:]
    breaks[0] = breaks[width] = 1
    for y in range(height):
        row = plane[y]
        for x in range(width - 1):
            inner[x] = row[x] != row[x + 1]
        if widths.size:
            strokes = widths[y]
            for x in range(width - 1):
                a, b = np.int32(strokes[x]), np.int32(strokes[x + 1])
                inner[x] |= (a > np.int32(ratio * b)) | (b > np.int32(ratio * a))
        found = 0
        for word in range(len(words)):
            if words[word]:
                for x in range(8 * word, 8 * word + 8):
                    edges[np.uint32(found)] = x
                    found += breaks[np.uint32(x)]
        if count + width >= len(runs):
            runs = np.concatenate((runs, np.empty_like(runs)))
        for edge in range(found - 1):
            at = np.uint64(count)
            runs[at, 0], runs[at, 1], runs[at, 2] = y, edges[edge], edges[edge + 1]
            count += row[np.uint32(edges[edge])] != 0
    return runs[:count]
