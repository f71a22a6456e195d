import json
from pathlib import Path

import pandas as pd
import pytest

from gpu_textdet.errors import InputError
from gpu_textdet.io.result_files import CutOffRecord, read_results
from tests.export.samples import FAILED, PAGES, UNREAD, page, save_results

RESULTS = Path("text.jsonl")
ROW = PAGES[1].to_json()


def test_pages_come_back_as_they_were_written():
    pages = [*PAGES, FAILED, UNREAD, page(None), page("a\udcff.png")]
    save_results(pages)
    assert list(read_results(RESULTS)) == pages


def test_a_file_from_windows_with_no_last_line_end():
    RESULTS.write_bytes(f"{ROW}\r\n\r\n{ROW}".encode("utf-8-sig"))
    assert list(read_results(RESULTS)) == [PAGES[1]] * 2


def test_a_file_that_went_through_pandas():
    save_results([*PAGES, FAILED])
    pd.read_json(RESULTS, lines=True).to_json(RESULTS, orient="records", lines=True)
    assert [page.to_json() for page in read_results(RESULTS)] == [page.to_json() for page in (*PAGES, FAILED)]


def test_a_cut_anywhere_in_the_last_line_is_told_apart():
    for length in range(1, len(ROW)):
        RESULTS.write_text(f"{ROW}\n{ROW[:length]}")
        pages = read_results(RESULTS)
        assert next(pages) == PAGES[1]
        with pytest.raises(CutOffRecord, match="line 2"):
            next(pages)


def test_a_line_end_that_a_job_adds_meanwhile_ends_the_reading():
    RESULTS.write_text(ROW)
    pages = read_results(RESULTS)
    assert next(pages) == PAGES[1]
    RESULTS.write_text(f"{ROW}\n{ROW[:9]}")
    assert list(pages) == []


def changed(**fields):
    return json.dumps(PAGES[1].to_dict() | fields)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (ROW[:-5] + "\n", "one JSON object"),
        (ROW + ROW, "one JSON object"),
        ("path,text", "one JSON object"),
        ("[" * 100_000, "wrong type"),
        ('{"path": "a.png"}', "has no 'lines'"),
        (changed(lines=[7]), "wrong type"),
        (changed(lines={}), "list"),
        (changed(version=99), "version 99"),
        (changed(width=0), "width and height"),
        (changed(width="200"), "width and height"),
        (changed(height=99.5), "width and height"),
        (changed(path=7), "string or null"),
        (changed(error=["no"]), "string or null"),
        (ROW.replace('"Open"', "7"), "string or null"),
        (ROW.replace("0.75", '"0.75"'), "score"),
        (ROW.replace("0.75", "NaN"), "score"),
        (ROW.replace("50.0", "NaN"), "finite"),
        (ROW.replace("50.0", "1e30"), "finite"),
        (ROW.replace("[10.0, 5.0], ", ""), "four"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_record_names_its_line_and_the_cause(row, message):
    RESULTS.write_text(f"{ROW}\n{row}")
    with pytest.raises(InputError, match=f"line 2: .*{message}") as caught:
        list(read_results(RESULTS))
    assert not isinstance(caught.value, CutOffRecord)
