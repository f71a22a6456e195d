import json
import signal
import subprocess
import sys
import threading
from pathlib import Path
from queue import SimpleQueue

import pytest

from gpu_textdet.cli.console import Tally, progress_bar


def boxes(output):
    records = map(json.loads, output.splitlines())
    return {record["path"]: record.get("error") or record["lines"][0]["words"][0]["box"] for record in records}


def drawn(folder):
    return sorted(path.name.partition("-")[0] for path in Path(folder).glob("*.textdet.jpg"))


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
    assert drawn("out") == ["a"]


def test_drawings_among_the_photos_never_become_inputs(run):
    for _ in range(2):
        assert list(boxes(run("detect in --draw in/z").stdout)) == ["in/a.png", "in/b.png"]
    assert drawn("in/z") == ["a", "b"]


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
        ("in -o memory://me:secret@b/out.jsonl", "error: the output must be a local file"),
        ("in -o old.jsonl --overwrite --ray local --device cuda:1", "not cuda:1"),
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


def test_resuming_says_what_is_done_and_how_to_retry(run):
    Path("in/c.png").touch()
    assert run("detect in/a.png in/c.png -o out.jsonl").exit_code == 1
    Path("in/c.png").write_bytes(Path("in/a.png").read_bytes())
    result = run("detect in -o out.jsonl --device cpu")
    assert result.exit_code == 1 and result.stderr.splitlines() == [
        "Resuming out.jsonl: 2 done already",
        "1 word in 1 picture",
        "1 picture could not be read earlier; add --retry-errors to try again",
    ]
    assert run("detect in -o out.jsonl --retry-errors").exit_code == 0
    assert len(Path("out.jsonl").read_text().splitlines()) == 3
    result = run("detect in -o out.jsonl --min-score 0.7")
    assert "min_score was 0.5 and is now 0.7" in result.stderr and result.exit_code == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_job_with_one_line(run, monkeypatch, number):
    with monkeypatch.context() as patch:
        patch.setattr(Tally, "add", lambda tally, page: signal.raise_signal(number))
        result = run("detect in -o out.jsonl --device cpu")
    assert (result.exit_code, result.stderr) == (128 + number, "Stopped; the same command will resume\n")
    assert list(boxes(Path("out.jsonl").read_text())) == ["in/a.png"]
    assert run("detect in -o out.jsonl").exit_code == 0


def test_without_ray_the_error_says_how_to_get_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    result = run("detect in --ray local")
    assert "pip install 'gpu-textdet[ray]'" in result.stderr and result.exit_code == 2


def test_counting_does_not_hold_up_the_work(monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    worked, counted = threading.Event(), SimpleQueue()
    with progress_bar(lambda: counted.put(worked.wait(60))) as advance:
        advance()
        worked.set()
        assert counted.get()


def test_help_imports_nothing_heavy():
    script = """
import sys
from gpu_textdet.cli.main import app
app(["detect", "--help"], standalone_mode=False)
assert not {"torch", "numba", "numpy", "ray", "fsspec"} & set(sys.modules)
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
