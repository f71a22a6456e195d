"""Cutting words into rival glyphs: components, with their dots, split where letters may touch."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.rows import Rows
from gpu_textdet.detection.strips import Layout, cut_strips, snapped, strip_widths
from gpu_textdet.ops.contours import contour_points, sample_owners
from gpu_textdet.ops.ink import find_ink
from gpu_textdet.ops.kernels import kernel, to_device
from gpu_textdet.ops.labelling import label_runs
from gpu_textdet.ops.pyramid import Pyramid

HEIGHT = 36
"""Rows that a word fills in its strip."""
_MARGIN = 6
_CLIPPED = 3  # rows of the margin that are cleared, which frees letters from frames and underlines
_ENDS = 0.12  # heights added at each end
_MOST_ATOMS = 4


@dataclass(frozen=True)
class Pieces(Rows):
    """Rival glyphs, ordered by their first atom. Atoms are the finest cuts, counted through all words."""

    word: np.ndarray
    first: np.ndarray
    stop: np.ndarray
    """The atom after its last."""
    clusters: np.ndarray
    """(N, 2): its first and last cluster. A cluster is a component with those above and below it."""
    box: np.ndarray
    """Left, top, right and bottom in the strip."""
    ink_cut: np.ndarray
    """The pixels of ink through which its right edge cuts."""
    whole: np.ndarray
    """1 if it is exactly one cluster."""


def cut_glyphs(pyramid: Pyramid, words: Boxes, in_parts: bool = False) -> tuple[Pieces, Tensor]:
    """The rival glyphs of the words, and their contour points. Any method's words will do.

    `in_parts` allows for glyphs whose parts stand well apart, as in Ы, which makes more rivals.
    """
    words, device = snapped(words).grown(_ENDS), pyramid.pixels.device
    layout = Layout.of(strip_widths(words, HEIGHT))
    strips = cut_strips(pyramid, words, layout, HEIGHT, HEIGHT + 2 * _MARGIN)
    owner, starts, stops = (
        to_device(array, device) for array in (layout.owner, layout.first, layout.first + layout.width)
    )
    ink = find_ink(strips, owner, starts, stops, _MARGIN)[_CLIPPED:-_CLIPPED]
    found = label_runs(ink.view(torch.int8))
    runs = torch.cat([found.runs, found.owners[:, None]], 1).cpu().numpy()
    components = torch.cat([found.boxes, found.areas[:, None]], 1).cpu().numpy().astype(np.int64)
    cluster, bounds = _cluster(components, layout, len(ink))
    table = _rivals(_atoms(runs, cluster, bounds), *((0.3, 1.6) if in_parts else (0.09, 1.05)))
    word = layout.owner[table[:, 4]]
    pieces = Pieces(word, table[:, 0], table[:, 1], table[:, 2:4], table[:, 4:8], table[:, 8], table[:, 9])

    own = to_device(np.ascontiguousarray(table[:, 2:8], np.int32), device)
    owners = sample_owners(found, own[:, 2:])
    clusters = F.pad(to_device(cluster.astype(np.int32), device), (1, 0), value=-1)
    sampled = clusters.index_select(0, owners.flatten() + 1).view(owners.shape)
    return pieces, contour_points((sampled >= own[:, 0, None, None]) & (sampled <= own[:, 1, None, None]))


def _cluster(components: np.ndarray, layout: Layout, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each component's cluster or -1, and each cluster's left, right and word, from left to right."""
    left, top, right, bottom, area = components.T
    word, width, height = layout.owner[left], right - left, bottom - top
    at_end = (left == layout.first[word]) | (right == (layout.first + layout.width)[word])
    stray = ((top == 0) | (bottom == rows)) & (height < 0.35 * HEIGHT)  # of the line above or below
    stray |= at_end & (width < 0.2 * HEIGHT) & ((height == rows) | (width <= _ENDS * HEIGHT))
    kept = np.flatnonzero(~stray & (area >= 6))
    kept = kept[np.argsort((left + right)[kept], kind="stable")]
    cluster = np.full(len(components), -1)
    cluster[kept], bounds = _stack_up(np.stack([left, right, word, top, bottom], 1)[kept])
    return cluster, bounds


@kernel
def _stack_up(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A part joins the cluster before it if one lies mostly over the other, as a dot does over its i."""
    cluster, bounds, count = np.empty(len(parts), np.int64), np.empty_like(parts), 0
    for part in range(len(parts)):
        left, right, word, top, bottom = parts[part]
        joins = False
        if count and bounds[count - 1, 2] == word:
            last = bounds[count - 1]
            shared = min(right, last[1]) - max(left, last[0])
            stacked = min(bottom, last[4]) <= max(top, last[3])
            joins = shared > (0.25 if stacked else 0.85) * min(right - left, last[1] - last[0])
        if joins:
            last[0], last[1], last[3], last[4] = (
                min(left, last[0]),
                max(right, last[1]),
                min(top, last[3]),
                max(bottom, last[4]),
            )
        else:
            bounds[count] = parts[part]
            count += 1
        cluster[part] = count - 1
    return cluster, bounds[:count]


@kernel
def _atoms(runs: np.ndarray, cluster: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Cut wide clusters where their ink is thinnest. A row is: word, cluster, box, and the ink cut at its right."""
    offsets = np.cumsum(bounds[:, 1] - bounds[:, 0]) - bounds[:, 1]
    columns = (bounds[:, 1] - bounds[:, 0]).sum()
    ink, top, bottom = np.zeros(columns, np.int64), np.full(columns, 4 * HEIGHT), np.zeros(columns, np.int64)
    for run in range(len(runs)):
        y, own = runs[run, 0], cluster[runs[run, 3]]
        if own >= 0:
            for x in range(offsets[own] + runs[run, 1], offsets[own] + runs[run, 2]):
                ink[x], top[x], bottom[x] = ink[x] + 1, min(top[x], y), y + 1
    atoms, count = np.empty((columns, 7), np.int64), 0
    for own in range(len(bounds)):
        start, stop = offsets[own] + bounds[own, 0], offsets[own] + bounds[own, 1]
        height = bounds[own, 4] - bounds[own, 3]
        reach, splits = max(3, height // 7), stop - start > 0.8 * height and height > 0.4 * HEIGHT
        # Letters touch at a thin place that is also short from top to bottom, unlike the middle of an O.
        thickness = 2 * ink[start:stop] + np.maximum(bottom[start:stop] - top[start:stop], 0)
        first = start
        for x in range(start + 1, stop + 1):
            if x < stop:
                if not splits or x - first < reach or stop - x < reach:
                    continue
                here = thickness[x - start]
                around = thickness[max(x - start - reach, 0) : x - start + reach + 1]
                if here > around.min() or here > 1.9 * height or here > 0.75 * around.max():
                    continue
            atom = atoms[count]
            atom[0], atom[1], atom[2], atom[4] = bounds[own, 2], own, first - offsets[own], x - offsets[own]
            atom[3], atom[5], atom[6] = top[first:x].min(), bottom[first:x].max(), max(ink[x], 1) if x < stop else 0
            count, first = count + (atom[5] > atom[3]), x
    return atoms[:count]


@kernel
def _rivals(atoms: np.ndarray, widest_gap: float, widest_join: float) -> np.ndarray:
    """Every run of atoms that could be one glyph, as the columns of `Pieces` after `word`."""
    pieces, count = np.empty((len(atoms) * (_MOST_ATOMS + 1), 10), np.int64), 0
    for first in range(len(atoms)):
        left, top, right, bottom = atoms[first, 2:6]
        opens = first == 0 or atoms[first - 1, 1] != atoms[first, 1]
        for last in range(first, len(atoms)):
            atom = atoms[last]
            same = atom[1] == atoms[first, 1]
            if (
                atom[0] != atoms[first, 0]
                or atom[2] - right > widest_gap * HEIGHT
                or not (same or last - first < _MOST_ATOMS)
            ):
                break
            left, top, right, bottom = min(left, atom[2]), min(top, atom[3]), max(right, atom[4]), max(bottom, atom[5])
            closes = last + 1 == len(atoms) or atoms[last + 1, 1] != atom[1]
            whole, aspect = opens and closes and same, (right - left) / (bottom - top)
            if last > first and not whole:
                fits = aspect < 1.6 if same else opens and closes and aspect < widest_join
                if not fits or last - first >= _MOST_ATOMS:
                    continue
            pieces[count] = first, last + 1, atoms[first, 1], atom[1], left, top, right, bottom, atom[6], int(whole)
            count += 1
    return pieces[:count]
