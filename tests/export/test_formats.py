"""Each format that needs no pictures, read back by code that is not the writer's."""

import csv
import json
import re
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
from hocr_spec import HocrValidator
from hocr_tools_lib.tools.hocr_lines import lines as hocr_lines
from hocr_tools_lib.utils.node_utils import get_bbox, get_prop
from lxml import etree
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.label_formats import read_icdar_text
from gpu_textdet.export import export_results, tables
from tests.export.samples import (
    AWKWARD,
    FAILED,
    FORMULAS,
    ODD_NAME,
    PAGES,
    SHOWN_ODD_NAME,
    SHOWN_TEXTS,
    TEXTS,
    TILTED,
    UNREAD,
    page,
    page_of_texts,
    word,
)

ODD_PAGE = page_of_texts(ODD_NAME, TEXTS)


def test_text_has_each_line_under_its_path():
    export_results([*PAGES, UNREAD, FAILED], "out.txt")
    assert Path("out.txt").read_text("utf-8") == (
        "==> x/a.png <==\nNO EXIT\nCafé\n\n==> y/a.png <==\nOpen\n\n==> blank.png <==\n\n==> y/a.png <==\n\n"
        "==> bad.jpg <== (error: not an image)\n\n"
    )


def test_text_cannot_break_its_line():
    export_results([ODD_PAGE], "out.txt")
    assert Path("out.txt").read_text("utf-8").splitlines() == [f"==> {SHOWN_ODD_NAME} <==", *SHOWN_TEXTS, ""]


@pytest.mark.parametrize(("name", "read"), [("out.csv", pd.read_csv), ("out.parquet", pd.read_parquet)])
def test_a_table_has_every_word_and_every_record(name, read, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_IN_A_GROUP", 2)
    export_results([*PAGES, UNREAD, FAILED], name)
    table = read(name)
    assert table.picture.tolist() == [1, 1, 1, 2, 3, 4, 5]
    assert table.text.fillna("?").tolist() == ["NO", "EXIT", "Café", "Open", "?", "?", "?"]
    assert table.iloc[2].tolist()[1:12] == ["x/a.png", 200, 100, 2, 1, "Café", 0.5, 94, 50, 140, 88]
    assert table.loc[2, "x1":"y4"].tolist() == [100, 50, 140, 80, 134, 88, 94, 58]
    assert table.iloc[6].dropna().to_dict() == {"picture": 5, "path": "bad.jpg", "error": "not an image"}


def test_no_csv_cell_is_a_formula():
    export_results([ODD_PAGE], "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["text"] for row in rows] == [f"'{text}" if text in FORMULAS else text for text in SHOWN_TEXTS]
    assert {row["path"] for row in rows} == {f"'{SHOWN_ODD_NAME}"}


def test_parquet_escapes_only_what_is_not_unicode():
    export_results([ODD_PAGE], "out.parquet")
    table = pq.read_table("out.parquet").to_pydict()
    assert table["text"] == [*TEXTS[:-1], "a\\xff\\ud800\uffff"]
    assert table["path"][0] == ODD_NAME.replace("\udcff", r"\xff")


def test_parquet_without_pyarrow_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=re.escape("gpu-textdet[parquet]")):
        export_results(PAGES, "out.parquet")
    assert not Path("out.parquet").exists()


@pytest.mark.parametrize(
    ("format", "boxes_only", "rows"),
    [
        ("icdar2013", False, '10,5,49,24,"NO"\r\n60,5,119,24,"EXIT"\r\n94,50,139,87,"Café"\r\n'),
        ("icdar2013", True, "10,5,49,24\r\n60,5,119,24\r\n94,50,139,87\r\n"),
        ("icdar2015", True, "10,5,50,5,50,25,10,25\r\n60,5,120,5,120,25,60,25\r\n100,50,140,80,134,88,94,58\r\n"),
    ],
)
def test_an_icdar_submission_holds_only_result_files(format, boxes_only, rows):
    export_results([PAGES[0], PAGES[2], FAILED], "out.zip", format, boxes_only=boxes_only)
    with zipfile.ZipFile("out.zip") as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist()}
    assert files == {"res_a.txt": rows, "res_blank.txt": "", "res_bad.txt": ""}


@pytest.mark.parametrize("format", ["icdar2013", "icdar2015"])
def test_icdar_files_read_back_as_labels(format):
    export_results([page_of_texts("odd.png", AWKWARD), UNREAD], "out", format)
    regions = [*read_icdar_text(Path("out/res_odd.txt")), *read_icdar_text(Path("out/res_a.txt"))]
    assert [region.text for region in regions] == [*AWKWARD, None]
    assert {region.quad for region in regions} == {word("").quad}


def test_icdar_files_of_any_paths_stay_apart_and_in_their_folder():
    paths = ["x/a.png", "y/a.png", "s.tar/../../a.jpg", "C:\\b\\a.png", "memory://b/a~2.png", "..", "é" * 300, None]
    problems = []
    pages = [page(path, [word(f"n{index}")]) for index, path in enumerate(paths)]
    export_results(pages, "out", "icdar2015", on_problem=problems.append)
    texts = sorted(read_icdar_text(path)[0].text for path in Path("out").glob("res_*.txt"))
    assert texts == [f"n{index}" for index in range(len(paths))]
    assert problems[0] == "y/a.png: an earlier picture has the same name, so this one's file is res_a~2.txt"


def test_boxes_are_cut_to_the_picture():
    export_results([page("a.png", [word(None, -3, -2, 204, 101)])], "out", "icdar2013")
    assert Path("out/res_a.txt").read_text() == "0,0,199,99\n"


def test_coco_is_a_data_set_that_can_be_scored():
    export_results([FAILED, *PAGES, UNREAD, ODD_PAGE], "out.json")
    coco = COCO("out.json")
    assert [image["file_name"] for image in coco.imgs.values()] == [p.path for p in (*PAGES, UNREAD, ODD_PAGE)]
    assert [one["text"] for one in coco.anns.values()] == ["NO", "EXIT", "Café", "Open", None, *TEXTS]
    assert coco.dataset["errors"] == [{"id": 1, "file_name": "bad.jpg", "error": "not an image"}]
    tilted = coco.imgToAnns[2][2]
    assert (tilted["bbox"], tilted["area"]) == ([94, 50, 46, 38], 500)
    assert coco.annToMask(tilted).sum() == pytest.approx(500, rel=0.05)
    scoring = COCOeval(coco, coco.loadRes(json.loads(Path("out.json").read_text())["annotations"]), "bbox")
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_hocr_follows_the_specification():
    export_results([*PAGES, UNREAD, FAILED, ODD_PAGE], "out.hocr")
    report = HocrValidator("standard").validate("out.hocr")
    assert report.is_valid(), report.format("text")
    assert list(hocr_lines("out.hocr")) == ["NO EXIT", "Café", "Open", "", *SHOWN_TEXTS]

    document = etree.parse("out.hocr")  # as strict XML
    first, *_, failed, odd = document.xpath("//*[@class='ocr_page']")
    assert (get_prop(first, "image"), get_bbox(first), get_bbox(odd)) == ('"x/a.png"', *[(0, 0, 200, 100)] * 2)
    assert get_prop(odd, "image") == '"' + SHOWN_ODD_NAME.replace('";', r"\x22\x3b") + '"'
    assert failed.get("data-error") == "not an image"
    tilted = first.xpath(".//*[@class='ocrx_word']")[2]
    assert (get_bbox(tilted), get_prop(tilted, "x_wconf")) == (TILTED.box, "50")
