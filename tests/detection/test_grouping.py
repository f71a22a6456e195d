import numpy as np
import pytest

from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.components import Components
from gpu_textdet.detection.grouping import GroupingConfig, group_along_lines, neighbourhood_graph
from gpu_textdet.detection.integration import integrate
from gpu_textdet.detection.joining import join_words
from gpu_textdet.detection.overlaps import keep_best, touching_pairs
from gpu_textdet.detection.reading_order import reading_order


def boxes(*rows, angle=0.0, score=1.0):
    """From left, top, right and bottom, all turned about the origin."""
    rows = np.array(rows, float).reshape(-1, 4)
    cos, sin = np.cos(angle), np.sin(angle)
    centre = (rows[:, :2] + rows[:, 2:]) / 2 @ np.array([[cos, sin], [-sin, cos]])
    zeros = np.zeros(len(rows))
    return Boxes(zeros.astype(int), centre, rows[:, 2:] - rows[:, :2], zeros + angle, zeros + score)


def groups(centres, edges):
    return group_along_lines(np.array(centres, float), np.full(len(centres), 10.0), np.array(edges), 0.35).tolist()


def test_case_1_two_free_components_join():
    assert groups([(0, 0), (10, 8)], [(0, 1)]) == [0, 0]


def test_case_2_a_free_component_joins_only_on_the_groups_line():
    assert groups([(0, 0), (10, 0), (20, 1), (30, 12)], [(0, 1), (1, 2), (2, 3)]) == [0, 0, 0, 3]


def test_case_3_two_groups_join_only_if_each_lies_on_the_others_line():
    edges = [(0, 1), (2, 3), (1, 2)]
    assert groups([(0, 0), (10, 0), (25, 0), (35, 0)], edges) == [0, 0, 0, 0]
    assert groups([(0, 0), (10, 0), (25, 0), (35, 12)], edges) == [0, 0, 2, 2]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (None, 0),
        ("box", (60, 0, 70, 20)),
        ("box", (14, 6, 20, 14)),
        ("stroke", 9),
        ("colour", (200, 128, 128)),
        ("colour", (30, 200, 90)),
    ],
)
def test_only_like_and_near_components_share_an_edge(field, value):
    zeros, ones = np.zeros(2, int), np.ones(2)
    box, colour = np.array([(0.0, 0, 10, 20), (14, 0, 24, 20)]), np.array([(30.0, 128, 128)] * 2)
    pair = Components(zeros, zeros, zeros, zeros - 1, box, colour, 100 * ones, 3 * ones, ones)
    if field:
        getattr(pair, field)[1] = value
    assert neighbourhood_graph(pair, zeros, GroupingConfig()).tolist() == ([] if field else [[0, 1]])


def test_touching_pairs_are_those_of_a_full_comparison():
    random = np.random.default_rng(0)
    low, group = random.uniform(0, 60, (300, 2)), random.integers(2, size=300)
    high = low + random.uniform(1, 25, (300, 2))
    touch = ((low[:, None] < high) & (low < high[:, None])).all(2) & (group[:, None] == group)
    found = np.sort(np.stack(touching_pairs(group, np.hstack([low, high])), 1), 1)
    assert sorted(found.tolist()) == np.argwhere(np.triu(touch, 1)).tolist()


@pytest.mark.parametrize(
    ("component", "window", "expected"),
    [
        pytest.param((0, 0, 100, 20), (0, 40, 100, 60), (True, True), id="isolation"),
        pytest.param((0, 0, 100, 20), (20, 2, 60, 18), (True, False), id="inclusion in the component line"),
        pytest.param((20, 2, 60, 18), (0, 0, 100, 20), (False, True), id="inclusion in the window line"),
        pytest.param((0, 0, 100, 20), (50, 0, 190, 20), (True, False), id="overlap"),
        pytest.param((1, 1, 99, 19), (0, 0, 100, 20), (True, False), id="the same line"),
    ],
)
def test_the_three_cases_of_integration(component, window, expected):
    assert tuple(side.item() for side in integrate(boxes(component), boxes(window))) == expected


def test_an_isolated_line_does_not_bring_back_a_rejected_one():
    accepted = integrate(boxes((0, 0, 100, 20), (0, 90, 100, 110)), boxes((50, 0, 190, 20)))
    assert accepted.components.all() and not accepted.windows.any()


def test_a_rejected_window_line_takes_no_component_line_with_it():
    accepted = integrate(boxes((0, 0, 100, 20), (130, 2, 170, 18)), boxes((50, 0, 190, 20)))
    assert accepted.components.all() and not accepted.windows.any()


def test_a_false_large_word_does_not_hide_a_paragraph():
    small = boxes(*((0, y, 50, y + 10) for y in range(0, 100, 20)), score=0.95)
    words = Boxes.concatenate([boxes((0, 0, 90, 100)), small])
    assert keep_best(words, words.score).height.tolist() == [10] * 5
    assert keep_best(words[:2], words.score[:2]).height.tolist() == [100]


@pytest.mark.parametrize("degrees", [0, 30, -45, 90, 180, -100])
def test_words_join_into_lines_at_any_angle(degrees):
    words = boxes((0, 0, 60, 20), (70, 0, 150, 20), (0, 30, 60, 50), (300, 0, 350, 20), angle=np.radians(degrees))
    lines, line_of_word = join_words(words)
    assert line_of_word.tolist() == [0, 0, 1, 2]
    assert lines.size[0] == pytest.approx((150, 20)) and np.cos(lines.angle[0] - np.radians(degrees)) > 0.9999


@pytest.mark.parametrize("degrees", [0, 25, 180])
def test_columns_are_read_one_after_another_between_a_title_and_a_footer(degrees):
    columns = [(x, y, x + 200, y + 10) for x in (0, 230) for y in (40, 55, 70, 110, 125)]
    lines = boxes((50, 0, 400, 20), *columns, (0, 160, 430, 170), angle=np.radians(degrees))
    shuffle = np.random.default_rng(0).permutation(len(lines))
    assert shuffle[reading_order(lines[shuffle])].tolist() == list(range(len(lines)))


def test_a_receipt_is_read_by_rows():
    rows = [box for y in range(0, 160, 20) for box in ((0, y, 150, y + 10), (250, y + 1, 280, y + 11))]
    assert reading_order(boxes(*rows)).tolist() == list(range(len(rows)))
