"""Finding boxes that overlap, and choosing among them. This is sequential work, so it runs on the host."""

from typing import NamedTuple

import numpy as np

from gpu_textdet.detection.boxes import AnyBoxes, Boxes
from gpu_textdet.ops.kernels import kernel
from gpu_textdet.ops.quads import quad_intersections


class Overlaps(NamedTuple):
    """Pairs of rows, each in both orders, and the area that they share."""

    a: np.ndarray
    b: np.ndarray
    shared: np.ndarray


def touching_pairs(group: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of rows of one group whose upright (N, 4) bounds overlap, once.

    A sweep down the picture compares only rows that share some height, so a dense page stays cheap.
    """
    order = np.lexsort((bounds[:, 1], group))
    pairs = _sweep(group[order].astype(np.int64), np.ascontiguousarray(bounds[order], np.float64))
    return order[pairs[:, 0]], order[pairs[:, 1]]


def find_overlaps(boxes: Boxes) -> Overlaps:
    a, b = touching_pairs(boxes.image, boxes.bounds)
    quads = boxes.quads
    shared = quad_intersections(quads[a], quads[b])
    return Overlaps(np.concatenate([a, b]), np.concatenate([b, a]), np.tile(shared, 2))


def keep_best(words: AnyBoxes, merit: np.ndarray) -> AnyBoxes:
    """Of words that claim one place, the one with most merit. None stands that covers many sure, smaller ones."""
    a, b, shared = find_overlaps(words)
    clash = shared > 0.5 * np.minimum(words.area[a], words.area[b])
    a, b = a[clash], b[clash]
    # From afar, a paragraph can look like one large letter.
    hidden = (words.length / words.height * (words.score > 0.8))[b] * (words.height[a] > 3 * words.height[b])
    is_blot = np.bincount(a, hidden, len(words)) > 12
    return words[suppress(merit, a[~is_blot[a]], b[~is_blot[a]]) & ~is_blot]


def suppress(merit: np.ndarray, winner: np.ndarray, loser: np.ndarray) -> np.ndarray:
    """Keep rows in order of falling merit, unless a row that was kept beats them. Gives a mask.

    Row `winner[i]` beats row `loser[i]`. Of rows with equal merit, the earlier comes first.

    >>> suppress(np.array([3.0, 2.0, 1.0]), np.array([0, 1]), np.array([1, 2]))
    array([ True, False,  True])
    """
    rank = np.empty(len(merit), np.int64)
    rank[np.argsort(-merit, kind="stable")] = np.arange(len(merit))
    bouts = np.flatnonzero(rank[winner] < rank[loser])
    bouts = bouts[np.argsort(rank[winner[bouts]], kind="stable")]
    return _knock_out(len(merit), winner[bouts], loser[bouts])


@kernel
def _knock_out(count: int, winner: np.ndarray, loser: np.ndarray) -> np.ndarray:
    kept = np.ones(count, np.bool_)
    for bout in range(len(winner)):
        if kept[winner[bout]]:
            kept[loser[bout]] = False
    return kept


@kernel
def _sweep(group: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    pairs, count = np.empty((4 * len(group) + 1, 2), np.int64), 0
    for a in range(len(group)):
        if count + len(group) > len(pairs):
            pairs = np.concatenate((pairs, np.empty_like(pairs)))
        count = _pair_with_later(a, group, bounds, pairs, count)
    return pairs[:count]


@kernel
def _pair_with_later(a: int, group: np.ndarray, bounds: np.ndarray, pairs: np.ndarray, count: int) -> int:
    for b in range(a + 1, len(group)):
        if group[b] != group[a] or bounds[b, 1] >= bounds[a, 3]:
            break
        if bounds[b, 0] < bounds[a, 2] and bounds[a, 0] < bounds[b, 2]:
            pairs[count, 0], pairs[count, 1] = a, b
            count += 1
    return count
