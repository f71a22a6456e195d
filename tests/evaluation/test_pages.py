import json
from pathlib import Path

import pytest

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.labels import LabelledPhoto
from gpu_textdet.evaluation.pages import read_pages

PHOTOS = [LabelledPhoto(Path(name), (), False) for name in ("set/x/a.jpg", "set/y/a.jpg")]


def record(file, **fields):
    return json.dumps({"file": file, "boxes": [[0, 0, 9, 4]], **fields})


def read(tmp_path, *rows):
    (results := tmp_path / "results.jsonl").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    return read_pages(results, PHOTOS)


def test_records_are_matched_by_the_ends_of_their_paths(tmp_path):
    rows = [record("C:\\old\\y\\a.jpg", texts=["Y"]), "", record("z/a.jpg"), record("./x/a.jpg")]
    words = [(word.box, word.text) for page in read(tmp_path, *rows) for word in page.words]
    assert words == [((0, 0, 10, 5), None), ((0, 0, 10, 5), "Y")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([record("b.jpg")], "no records for set/x/a.jpg"),
        ([record("x/a.jpg")] * 2, "2 records for"),
        ([record("a.jpg")], "could be that of"),
        ([record("a.jpg"), record("b.jpg")[:-5]], "line 2: expected one JSON object"),
        (["[1]"], "line 1: expected one JSON object"),
        (['{"path": "a.jpg"}'], "line 1: the record has no 'lines'"),
        ([record("a.jpg", texts=["A", "B"])], "one text for each box"),
        ([record("a.jpg", texts=[7])], "string or null"),
        ([record("a.jpg", boxes=[[0, 0, 9]])], "wrong type or length"),
        ([record("a.jpg", boxes=[[0, 0, 9, float("inf")]])], "finite"),
    ],
)
def test_bad_results_name_the_cause(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, *rows)
