import json

import pytest

from gpu_textdet.results import Line, Page, Word, as_quad, bounding_box

QUAD = as_quad([(1.4, 2.5), (10.6, 3), (10, 8.2), (1.5, 7)])


def test_a_box_goes_to_the_nearest_edges_and_is_never_empty():
    assert bounding_box(QUAD) == (1, 3, 11, 8)
    assert bounding_box(as_quad([(2, 2)] * 4)) == (2, 2, 3, 3)


@pytest.mark.parametrize(("texts", "joined"), [(["NO", "EXIT"], "NO EXIT"), ([None, None], None)])
def test_a_page_survives_json(texts, joined):
    page = Page("出口.jpg", 20, 10, (Line(QUAD, 0.9, tuple(Word(QUAD, 0.8, text) for text in texts)),))
    record = json.loads(page.to_json())
    assert page.to_json().isascii()
    assert record["lines"][0]["text"] == joined
    assert record["lines"][0]["words"][0]["box"] == [1, 3, 11, 8]
    assert Page.from_dict(record) == page


def test_an_error_record_has_no_size_or_lines():
    page = Page("b.jpg", error="not an image")
    assert page.to_json() == '{"path": "b.jpg", "error": "not an image", "version": 1}'
    assert Page.from_dict(page.to_dict()) == page


def test_a_record_may_lack_a_version_but_not_have_a_newer_one():
    record = {"path": "a.jpg", "width": 2, "height": 1, "lines": []}
    assert Page.from_dict(record) == Page("a.jpg", 2, 1)
    with pytest.raises(ValueError, match="format version 2, and this gpu-textdet reads up to 1"):
        Page.from_dict({"version": 2})
