import json
import subprocess
import sys
from pathlib import Path

import pytest


def boxes(output):
    records = map(json.loads, output.splitlines())
    return {record["path"]: record.get("error") or record["lines"][0]["words"][0]["box"] for record in records}


def test_records_go_to_standard_output_and_notes_to_standard_error(run):
    result = run("detect in")
    assert boxes(result.stdout) == {"in/a.png": [10, 5, 50, 20], "in/b.png": [40, 10, 55, 50]}
    assert result.stderr == "Running on cpu (chosen automatically)\n2 words in 2 pictures\n"
    assert result.exit_code == 0


def test_the_run_goes_on_past_a_bad_file(run):
    Path("empty.jpg").touch()
    result = run("detect - --device cpu --draw out", input="empty.jpg\nin/a.png\n")
    assert boxes(result.stdout) == {"empty.jpg": "empty file", "in/a.png": [10, 5, 50, 20]}
    assert result.stderr == "empty.jpg: empty file\n1 word in 2 pictures; 1 could not be read\n"
    assert result.exit_code == 1
    assert [path.name for path in Path("out").iterdir()] == ["a.textdet.jpg"]


def test_drawings_among_the_photos_never_become_inputs(run):
    for _ in range(2):
        assert list(boxes(run("detect in --draw in/z").stdout)) == ["in/a.png", "in/b.png"]
    assert sorted(path.name for path in Path("in/z").iterdir()) == ["a.textdet.jpg", "b.textdet.jpg"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("in -o old.jsonl", "--overwrite"),
        ("in gone -o old.jsonl --overwrite", "gone: no such"),
        ("in -o old.jsonl --overwrite --method x", "unknown method"),
        ("in -o old.jsonl --overwrite --draw in/a.png", "in/a.png: "),
        ("in -o in/a.png --overwrite", "is a picture"),
        ("old.jsonl -o old.jsonl --overwrite", "an input"),
        ("in -o in", "is a folder"),
    ],
)
def test_bad_arguments_give_one_line_and_lose_nothing(run, arguments, cause):
    Path("old.jsonl").write_text("kept")
    photo = Path("in/a.png").read_bytes()
    result = run(f"detect --device cpu {arguments}")
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ") and cause in line and result.exit_code == 2
    assert Path("old.jsonl").read_text() == "kept" and Path("in/a.png").read_bytes() == photo


def test_an_output_file_is_made_or_replaced_on_request(run):
    assert run("detect in -o new/out.jsonl").stdout == ""
    assert len(boxes(Path("new/out.jsonl").read_text())) == 2
    run("detect in/a.png -o new/out.jsonl --overwrite")
    assert list(boxes(Path("new/out.jsonl").read_text())) == ["in/a.png"]


def test_help_imports_nothing_heavy():
    script = """
import sys
from gpu_textdet.cli.main import app
app(["detect", "--help"], standalone_mode=False)
assert not {"torch", "numba", "numpy"} & set(sys.modules)
"""
    assert b"--draw" in subprocess.check_output([sys.executable, "-c", script], env={"NO_COLOR": "1"})


def test_a_closed_pipe_is_quiet():
    script = """
import typer
from gpu_textdet.cli.console import with_plain_errors
def chatter():
    while True:
        print("record", flush=True)
typer.run(with_plain_errors(chatter))
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)
