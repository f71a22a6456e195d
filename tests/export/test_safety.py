"""What an export may replace, and what it leaves behind."""

import shutil
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from gpu_textdet.errors import InputError
from gpu_textdet.export import FORMATS, export_results, tables
from tests.export.samples import PAGES, files_here, page_of_texts, save_results

KINDS = [("csv", "new/out.csv"), ("crops", "new/out"), ("icdar2015", "new/out.zip")]


def interrupted():
    yield from PAGES
    raise KeyboardInterrupt


@pytest.mark.parametrize(("format", "output"), KINDS)
def test_an_earlier_export_is_replaced_only_on_request_and_wholly(format, output):
    export_results(PAGES, output, format)
    before = files_here()
    with pytest.raises(InputError, match="already exists; add --overwrite"):
        export_results(PAGES[1:], output, format)
    with pytest.raises(KeyboardInterrupt):
        export_results(interrupted(), output, format, overwrite=True)
    assert files_here() == before

    export_results(PAGES[1:], output, format, overwrite=True)
    replaced = files_here()
    shutil.rmtree("new")
    export_results(PAGES[1:], output, format)
    assert replaced != before
    assert replaced.keys() == files_here().keys()


@pytest.mark.parametrize("format", FORMATS)
def test_a_bad_record_leaves_nothing_behind(format):
    Path("text.jsonl").write_text(f"{PAGES[0].to_json()}\n{{broken\n{PAGES[1].to_json()}\n")
    before = files_here()
    with pytest.raises(InputError, match="line 2"):
        export_results("text.jsonl", "new/deep/out", format)
    assert files_here() == before


def test_a_failure_while_swapping_folders_puts_the_old_one_back(monkeypatch):
    export_results(PAGES, "out", "crops")
    before, rename = files_here(), Path.rename

    def failing(path, target):
        if path.parts[-2:] == ("new", "labels.csv"):
            raise OSError("no space")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(OSError, match="no space"):
        export_results(PAGES[1:], "out", "crops", overwrite=True)
    assert files_here() == before


def test_a_file_that_appears_meanwhile_is_kept():
    with pytest.raises(InputError, match="already exists"):
        export_results(PAGES, "out.csv", on_page=lambda: Path("out.csv").write_text("mine"))
    assert Path("out.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("format", "output", "message"),
    [
        ("csv", "text.jsonl", "the results file itself"),
        ("csv", "link.csv", "the results file itself"),
        ("csv", "blank.png", "the name of a picture"),
        ("csv", "no-extension", "would destroy no-extension"),
        ("csv", "x", "is a folder"),
        ("crops", "no-extension", "is a file"),
        ("crops", ".", "which no export wrote"),
        ("crops", "x", "holds a.png, which no export wrote"),
        ("crops", "annotated", "holds 000/notes.txt, which no export wrote"),
        ("crops", "reread", "would destroy reread/000/000001_a_1.png"),
        ("crops", "shard.zip", "not an earlier export"),
    ],
)
def test_overwrite_never_costs_an_input_or_a_strangers_file(format, output, message):
    Path("link.csv").symlink_to("text.jsonl")
    shutil.copy("blank.png", "no-extension")
    zipfile.ZipFile("shard.zip", "w").close()
    for folder in ("annotated", "reread"):
        export_results(PAGES, folder, "crops")
    Path("annotated/000/notes.txt").write_text("mine")
    save_results([*PAGES, *(page_of_texts(path, "a") for path in ("no-extension", "reread/000/000001_a_1.png"))])
    before = files_here()
    with pytest.raises(InputError, match=message):
        export_results("text.jsonl", output, format, overwrite=True)
    assert files_here() == before


def test_the_working_folder_can_be_the_output(monkeypatch):
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    export_results(PAGES[:1], ".", "icdar2013")
    assert Path("res_a.txt").is_file()


@pytest.mark.parametrize("format", ["text", "csv", "parquet", "coco", "hocr", "crops", "gallery"])
def test_memory_does_not_grow_with_the_results(format, monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_IN_A_GROUP", 64)

    def peak(count):
        save_results([page_of_texts("gone.png", ["word" * 1000])] * count)
        tracemalloc.start()
        export_results("text.jsonl", f"out{count}", format, on_problem=lambda _: None)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(130) + 500_000 > peak(450)  # keeping the pages would add 1.3 MB
