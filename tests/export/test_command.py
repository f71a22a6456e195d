import subprocess
import sys
from pathlib import Path

import pytest

import gpu_textdet
from gpu_textdet.export import FORMATS
from gpu_textdet.results import Page
from tests.export.samples import PAGES, UNREAD, files_here, save_results


def test_text_goes_to_standard_output(run):
    result = run("text.jsonl")
    assert result.stdout.startswith("==> x/a.png <==\nNO EXIT\nCafé\n")
    assert (result.exit_code, result.stderr) == (0, "Pictures: 3, words: 4, problems: 0\n")


@pytest.mark.parametrize("format", FORMATS)
def test_results_of_detect_are_exported_with_a_note(run, format):
    save_results([UNREAD])
    result = run(f"text.jsonl -f {format} -o out")
    assert (result.exit_code, Path("out").exists()) == (0, True)
    assert "No text for 1 of the words" in result.stderr


@pytest.mark.parametrize("format", FORMATS)
def test_an_error_record_is_reported_once(run, format):
    save_results([Page("bad\x1b.jpg", error="empty file"), PAGES[0]])
    result = run(f"text.jsonl -f {format} -o out")
    assert (result.exit_code, result.stderr) == (1, "bad\\x1b.jpg: empty file\nPictures: 2, words: 3, problems: 1\n")


@pytest.mark.parametrize("format", ["crops", "gallery"])
def test_a_moved_picture_fails_the_command_but_not_the_rest(run, format):
    Path("x").rename("z")
    result = run(f"text.jsonl -f {format} -o out")
    assert (result.exit_code, result.stderr.splitlines()[0]) == (1, "x/a.png: cannot be opened again: no such file")
    assert len(list(Path("out").rglob("000002_a*"))) == 1


def test_the_finished_records_of_a_running_job_are_exported(run):
    Path("text.jsonl").write_text(f"{PAGES[1].to_json()}\n{PAGES[0].to_json()[:50]}")
    result = run("text.jsonl -o out.txt")
    assert (result.exit_code, Path("out.txt").read_text()) == (1, "==> y/a.png <==\nOpen\n\n")
    assert "line 2" in result.stderr
    assert "cut off" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("none.jsonl -o out.csv", "none.jsonl: No such file"),
        ("empty.jsonl -o out.csv", "no records"),
        ("blank.png -o out.csv", "not UTF-8"),
        ("text.jsonl -o out", "does not tell the format"),
        ("text.jsonl -f pdf", "unknown format 'pdf'"),
        ("text.jsonl -f gallery", "give one with -o"),
        ("text.jsonl -f parquet", "give one with -o"),
        ("text.jsonl -o out.csv --boxes-only", "for the ICDAR formats"),
        ("text.jsonl -o out.csv --margin 0", "is for crops"),
        ("text.jsonl -f crops -o out --margin 5", "from 0 to 1"),
        ("text.jsonl -o empty.jsonl/out.csv", "cannot write in"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(run, arguments, message):
    Path("empty.jsonl").touch()
    before = files_here()
    result = run(arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert files_here() == before


def test_help_and_exports_import_neither_torch_nor_pyarrow():
    script = f"""
import sys
sys.path.insert(0, {str(Path(gpu_textdet.__file__).parents[1])!r})
from gpu_textdet.cli.main import app
for arguments in ("--help", "text.jsonl -f crops -o crops", "text.jsonl -f gallery -o gallery"):
    app(["export", *arguments.split()], standalone_mode=False)
print(sorted({{"torch", "pyarrow"}} & sys.modules.keys()))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == "[]"
