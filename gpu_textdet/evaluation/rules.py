"""Scoring rules: ICDAR 2013, ICDAR 2003, IoU, end to end and words read. docs/evaluation.md defines them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpu_textdet.evaluation.label_formats import box_quad
from gpu_textdet.evaluation.labels import LabelledPhoto, Region
from gpu_textdet.ops.quads import quad_areas, quad_intersections
from gpu_textdet.results import Line, Page, Quad, Word, bounding_box, plain

MIN_AREA_RECALL = 0.8
MIN_AREA_PRECISION = 0.4
SPLIT_CREDIT = 0.8
MIN_IOU = 0.5

Credits = tuple[np.ndarray, np.ndarray]
"""What each true region and each found one earns, from 0 to 1."""


@dataclass(frozen=True)
class Score:
    """In percent."""

    recall: float
    precision: float
    f: float


@dataclass(frozen=True)
class Comparison:
    """The true and the found regions of one photo that count, and what they earn under each rule."""

    true: list[Region]
    found: list[Word | Line]
    credits: dict[str, Credits]


def score_pages(photos: Sequence[LabelledPhoto], pages: Sequence[Page]) -> dict[str, Score]:
    """Score each page against its photo's labels, which must be in the same frame.

    "end_to_end" and "words_read" are given only if both the labels and the pages have text.
    """
    return score_comparisons(compare_pages(photos, pages))


def is_tilted(photos: Sequence[LabelledPhoto]) -> bool:
    """Whether a set is labelled with quadrilaterals rather than upright boxes."""
    quads = (region.quad for photo in photos for region in photo.regions)
    return any(len(set(coordinates)) > 2 for quad in quads for coordinates in zip(*quad, strict=True))


def compare_pages(photos: Sequence[LabelledPhoto], pages: Sequence[Page]) -> list[Comparison]:
    tilted = is_tilted(photos)
    return [_compare(photo, page, tilted) for photo, page in zip(photos, pages, strict=True)]


def score_comparisons(comparisons: Sequence[Comparison]) -> dict[str, Score]:
    rules = ["icdar2013", "icdar2003", "iou"]
    labels_have_text = any(region.text for photo in comparisons for region in photo.true)
    if labels_have_text and any(item.text for photo in comparisons for item in photo.found):
        rules += ["end_to_end", "words_read"]
    return {
        rule: _score([photo.credits[rule] for photo in comparisons], by_photo=rule == "icdar2003") for rule in rules
    }


def _score(credits: Sequence[Credits], by_photo: bool) -> Score:
    if by_photo:
        busy = [photo for photo in credits if len(photo[0]) or len(photo[1])]
        recall, precision = (100 * _mean([_mean(photo[side]) for photo in busy]) for side in (0, 1))
    else:
        recall, precision = (100 * _mean([x for photo in credits for x in photo[side]]) for side in (0, 1))
    return Score(recall, precision, 2 * recall * precision / (recall + precision) if recall else 0.0)


def _mean(values: Sequence[float] | np.ndarray) -> float:
    return float(np.mean(values)) if len(values) else 0.0


def _compare(photo: LabelledPhoto, page: Page, tilted: bool) -> Comparison:
    true = [region for region in photo.regions if not region.ignored]
    ignored = [region for region in photo.regions if region.ignored]
    found: list[Word | Line] = list(page.lines if photo.whole_lines else page.words)
    outlines = _outlines(found, tilted)
    in_ignored = _intersections(_outlines(ignored, tilted), outlines, tilted)
    counts = ~(in_ignored > MIN_AREA_PRECISION * _areas(outlines, tilted)).any(axis=0)
    found = [item for item, keep in zip(found, counts, strict=True) if keep]

    true_boxes, found_boxes = _outlines(true, False), _outlines(found, False)
    true_texts, found_texts = ([_letters(item.text) for item in items] for items in (true, found))
    ious = _ious(_outlines(true, tilted), outlines[counts], tilted)
    same_text = np.array(true_texts, str)[:, None] == np.array(found_texts, str)
    credits = {
        "icdar2013": _icdar2013(true_boxes, found_boxes),
        "icdar2003": _icdar2003(true_boxes, found_boxes),
        "iou": _one_to_one(ious),
        "end_to_end": _one_to_one(ious * same_text),
        "words_read": _words_read(true_texts, found_texts),
    }
    return Comparison(true, found, credits)


def _outlines(items: Sequence[Region | Word | Line], tilted: bool) -> np.ndarray:
    """(N, 4, 2) corners: the items' own if `tilted`, else those of their upright boxes."""
    quads: list[Quad] = [item.quad if tilted else box_quad(*bounding_box(item.quad)) for item in items]
    return np.array(quads, float).reshape(-1, 4, 2)


def _areas(outlines: np.ndarray, tilted: bool = False) -> np.ndarray:
    return quad_areas(outlines) if tilted else (outlines[:, 2] - outlines[:, 0]).prod(axis=1)


def _intersections(a: np.ndarray, b: np.ndarray, tilted: bool = False) -> np.ndarray:
    """The area that each outline of `a` shares with each of `b`."""
    sides = np.minimum(a.max(1)[:, None], b.max(1)) - np.maximum(a.min(1)[:, None], b.min(1))
    areas = sides.clip(0).prod(axis=2)
    if tilted and areas.any():
        rows, columns = areas.nonzero()
        areas[rows, columns] = quad_intersections(a[rows], b[columns])
    return areas


def _ious(true: np.ndarray, found: np.ndarray, tilted: bool) -> np.ndarray:
    shared = _intersections(true, found, tilted)
    return shared / (_areas(true, tilted)[:, None] + _areas(found, tilted) - shared).clip(1e-9)


def _icdar2013(true: np.ndarray, found: np.ndarray) -> Credits:
    shared, true_areas, found_areas = _intersections(true, found), _areas(true), _areas(found)
    covered = shared / true_areas[:, None] >= MIN_AREA_RECALL
    filled = shared / found_areas >= MIN_AREA_PRECISION
    partners = covered & filled
    pairs = partners & (partners.sum(axis=1, keepdims=True) == 1) & (partners.sum(axis=0) == 1)
    true_credit, found_credit = pairs.any(axis=1).astype(float), pairs.any(axis=0).astype(float)
    for row in np.flatnonzero(true_credit == 0):  # a word found in pieces
        pieces = filled[row] & (found_credit == 0)
        if shared[row, pieces].sum() / true_areas[row] >= MIN_AREA_RECALL:
            true_credit[row] = found_credit[pieces] = SPLIT_CREDIT
    for column in np.flatnonzero(found_credit == 0):  # words found as one
        merged = covered[:, column] & (true_credit == 0)
        if shared[merged, column].sum() / found_areas[column] >= MIN_AREA_PRECISION:
            found_credit[column] = true_credit[merged] = 1
    return true_credit, found_credit


def _icdar2003(true: np.ndarray, found: np.ndarray) -> Credits:
    around_both = np.maximum(true[:, None, 2], found[:, 2]) - np.minimum(true[:, None, 0], found[:, 0])
    match = _intersections(true, found) / around_both.prod(axis=2)
    return match.max(axis=1, initial=0), match.max(axis=0, initial=0)


def _one_to_one(ious: np.ndarray) -> Credits:
    true_credit, found_credit = np.zeros(ious.shape[0]), np.zeros(ious.shape[1])
    for row, column in sorted(np.argwhere(ious > MIN_IOU), key=lambda pair: -ious[pair[0], pair[1]]):
        if not true_credit[row] and not found_credit[column]:
            true_credit[row] = found_credit[column] = 1
    return true_credit, found_credit


def _words_read(true_texts: list[str], found_texts: list[str]) -> Credits:
    true, found = Counter(filter(None, true_texts)), Counter(filter(None, found_texts))
    hits = (true & found).total()
    return np.arange(true.total()) < hits, np.arange(found.total()) < hits


def _letters(text: str | None) -> str:
    return plain(text or "")
