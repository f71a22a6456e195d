from dataclasses import astuple
from pathlib import Path

import pytest

from gpu_textdet.evaluation.label_formats import box_quad
from gpu_textdet.evaluation.labels import LabelledPhoto, Region, read_labelled
from gpu_textdet.evaluation.pages import read_pages
from gpu_textdet.evaluation.rules import Score, score_pages
from gpu_textdet.results import Line, Page, Word

DATA = Path(__file__).parents[3] / "shared" / "data"


def span(left, right):
    return box_quad(left, 0, right, 10)


def photo(*words, whole_lines=False):
    return LabelledPhoto(Path(), tuple(Region(quad, text, text == "###") for quad, text in words), whole_lines)


def page(*words):
    return Page(None, lines=tuple(Line(quad, 1, (Word(quad, 1, text),)) for quad, text in words))


@pytest.mark.parametrize(
    ("true", "found", "rule", "recall", "precision"),
    [
        ([(0, 100)], [(0, 80)], "icdar2013", 100, 100),
        ([(0, 100)], [(0, 79)], "icdar2013", 0, 0),
        ([(0, 100)], [(0, 250)], "icdar2013", 100, 100),
        ([(0, 100)], [(0, 251)], "icdar2013", 0, 0),
        ([(0, 100)], [(0, 45), (55, 100)], "icdar2013", 80, 80),
        ([(0, 100)], [(0, 100), (0, 100)], "icdar2013", 80, 80),
        ([(0, 30), (70, 100)], [(0, 100), (200, 300)], "icdar2013", 100, 50),
        ([(0, 100)], [(50, 200), (300, 400)], "icdar2003", 25, 12.5),
        ([(0, 100)], [(0, 50)], "iou", 0, 0),
        ([(0, 100)], [(0, 51), (0, 100)], "iou", 100, 50),
        ([], [(0, 100)], "iou", 0, 0),
        ([(0, 100)], [], "icdar2003", 0, 0),
    ],
)
def test_box_rules_by_hand(true, found, rule, recall, precision):
    true, found = ([(span(*edges), None) for edges in side] for side in (true, found))
    scores = score_pages([photo(*true)], [page(*found)])
    assert list(scores) == ["icdar2013", "icdar2003", "iou"]
    assert (scores[rule].recall, scores[rule].precision) == pytest.approx((recall, precision))


def test_only_icdar_2003_averages_over_photos():
    a, b, c = ((span(left, left + 10), None) for left in (0, 20, 40))
    scores = score_pages([photo(a), photo(a, b, c), photo()], [page(a), page(), page()])
    assert scores["icdar2003"] == Score(50, 50, 50)
    assert scores["iou"] == Score(25, 100, 40)


def test_text_rules():
    true = photo((span(0, 10), "Exit!"), (span(20, 30), "to"), (span(40, 50), "to"), (span(60, 70), "-"))
    scores = score_pages([true], [page((span(0, 10), "EXIT"), (span(80, 90), "to"))])
    assert astuple(scores["end_to_end"])[:2] == (25, 50)
    assert astuple(scores["words_read"]) == pytest.approx((200 / 3, 100, 80))


def test_ignored_regions_count_neither_way():
    true = photo((span(0, 10), "A"), (span(100, 200), "###"))
    found = page((span(0, 10), "A"), (span(159, 259), "B"), (span(160, 260), "C"))
    assert {astuple(score)[:2] for score in score_pages([true], [found]).values()} == {(100, 50)}


def test_tilted_lines_are_matched_as_quadrilaterals():
    falling, rising = ((5, 0), (100, 95), (95, 100), (0, 5)), ((0, 95), (95, 0), (100, 5), (5, 100))
    true = photo((falling, None), whole_lines=True)
    for line, word, f in [(falling, rising, 100), (rising, falling, 0)]:
        assert score_pages([true], [Page(None, lines=(Line(line, 1, (Word(word, 1),)),))])["iou"].f == f


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the ICDAR 2013 validation set in ../shared/data")
def test_the_reference_scores_of_pp_ocr():
    photos = read_labelled(DATA / "icdar2013_val")
    scores = score_pages(photos, read_pages(DATA / "ppocr_on_val.jsonl", photos))
    assert {rule: tuple(round(x, 2) for x in astuple(score)) for rule, score in scores.items()} == {
        "icdar2013": (85.92, 85.64, 85.78),
        "icdar2003": (50.71, 50.64, 50.68),
        "iou": (68.93, 66.49, 67.69),
        "end_to_end": (65.44, 63.12, 64.26),
        "words_read": (82.93, 80.25, 81.57),
    }
