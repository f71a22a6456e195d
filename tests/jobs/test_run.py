import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import fsspec
import pytest
from PIL import Image

from gpu_textdet.errors import InputError
from gpu_textdet.jobs import Summary, run_job
from tests.jobs.stand_in import Measurer

OUT = Path("out.jsonl")
ALL = [f"in/{number}.png" for number in range(1, 5)]


def paths(output=OUT):
    return [json.loads(line)["path"] for line in Path(output).read_bytes().splitlines()]


def worked_on(inputs, output=OUT, **options):
    pipeline = Measurer()
    run_job(pipeline, inputs, output, **options)
    return pipeline.seen


def in_a_process(code, **options):
    imports = "from gpu_textdet.jobs import run_job\nfrom tests.jobs.stand_in import Measurer\n"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run([sys.executable, "-c", imports + code], env=environment, **options)


def test_a_second_run_does_only_what_is_new():
    assert run_job(Measurer(), ALL[:3], OUT) == Summary(pictures=3, failures=1)
    assert run_job(Measurer(), Path("in"), OUT) == Summary(pictures=1, earlier_pictures=3, earlier_failures=1)
    assert worked_on("in") == [] and paths() == ALL
    assert worked_on(ALL[1], overwrite=True) == paths() == [ALL[1]]


def test_a_file_cut_at_any_byte_is_completed():
    worked_on(ALL[1:3])
    whole = OUT.read_bytes()
    for size in range(len(whole)):
        OUT.write_bytes(whole[:size] + b"\0" * (size % 3 == 0) * (size % 4))
        worked_on(ALL[1:3])
        assert OUT.read_bytes() == whole


def test_a_picture_is_done_once_however_it_is_spelled(monkeypatch):
    Path("link").symlink_to("in")
    worked_on([ALL[0], f"./{ALL[0]}", "in/../in//1.png", Path(ALL[0]).absolute(), "link/1.png", "in/[12].png"])
    assert paths() == ALL[:2]
    monkeypatch.chdir("in")
    assert worked_on(".", ".." / OUT) == [str(Path(name).absolute()) for name in ("3.png", "4.png")]
    monkeypatch.chdir("..")
    assert worked_on("in") == []


def test_the_same_names_in_another_folder_are_other_pictures(monkeypatch):
    shutil.copytree("in", "other")
    for folder in ("in", "../other"):
        monkeypatch.chdir(folder)
        assert len(worked_on(".", ".." / OUT, draw="../drawn")) == 4
    assert len(set(paths(".." / OUT))) == 8 and len(list(Path("../drawn").iterdir())) == 6


@pytest.mark.parametrize("relocate", [shutil.copytree, shutil.move])
def test_a_project_that_was_moved_or_copied_resumes(monkeypatch, tmp_path, relocate):
    worked_on(ALL[:2])
    monkeypatch.chdir(relocate(tmp_path / "project", tmp_path / "elsewhere"))
    assert worked_on("in") == ALL[2:]


def test_odd_names_resume():
    for name in ['駅 "1"\\.png', "two\nlines.png", os.fsdecode(b"\xff.png"), '{"path": ".png']:
        shutil.copy(ALL[0], f"in/{name}")
    assert len(worked_on("in", draw="drawn")) == 8 and worked_on("in") == []


def test_errors_stay_until_they_are_retried():
    worked_on("in")
    shutil.copy(ALL[0], ALL[2])
    assert worked_on("in") == []
    assert run_job(Measurer(), "in", OUT, retry_errors=True) == Summary(pictures=1, earlier_pictures=3)
    assert sorted(paths()) == ALL and "error" not in OUT.read_text()


def test_shards_pages_and_urls_resume_and_are_drawn():
    with tarfile.open("s.tar.gz", "w:gz") as shard:
        shard.add("in")
    Image.new("L", (2, 2)).save("a.tif", save_all=True, append_images=[Image.new("L", (3, 3))])
    fsspec.filesystem("memory").pipe("me:hunter2@job/a.png", Path(ALL[0]).read_bytes())
    inputs = ["a.tif", "s.tar.gz", "memory://me:hunter2@job/a.png", "./s.tar.gz"]
    everything = worked_on(inputs, draw="drawn")
    assert len(everything) == 7 and len(list(Path("drawn").iterdir())) == 6
    lines = OUT.read_bytes().splitlines(keepends=True)
    for kept in range(8):
        OUT.write_bytes(b"".join(lines[:kept]))
        assert worked_on(inputs) == everything[kept:]
    assert not any(b"hunter2" in path.read_bytes() for path in Path().glob("out.*"))


def test_other_settings_are_refused_by_name():
    run_job(Measurer(weights="abc", reader="line"), ALL[0], OUT)
    with pytest.raises(InputError, match='weights was "abc" and is now "xyz", reader was "line" and is now absent'):
        run_job(Measurer(weights="xyz"), "in", OUT)
    Path("out.jsonl.job").unlink()
    with pytest.raises(InputError, match="other settings"):
        run_job(Measurer(weights="xyz"), "in", OUT)
    assert run_job(Measurer(reader="line", weights="abc"), "in", OUT).pictures == 3


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda ours: b"my notes", "line 1: not a record"),
        (lambda ours: b'{"path": "a", "size": 3}\n{"pa', "line 1: not a record"),
        (lambda ours: b'{"path": "a", "error": "b"}\n', "which settings"),
        (lambda ours: ours + b"my notes", "line 5: not a record"),
        (lambda ours: ours[:30] + ours, "line 1: not a record"),
        (lambda ours: ours.replace(b'"version": 1', b'"version": 2'), "line 1: .*format version 2"),
    ],
)
def test_a_file_that_is_not_ours_is_left_as_it_is(spoil, cause):
    worked_on("in")
    OUT.write_bytes(content := spoil(OUT.read_bytes()))
    with pytest.raises(InputError, match=cause):
        worked_on("in", retry_errors=True)
    assert OUT.read_bytes() == content


def test_a_lone_half_line_is_not_taken_for_ours():
    OUT.write_text('{"path": "my own')
    with pytest.raises(InputError, match="not a record"):
        worked_on("in")


def test_records_that_an_editor_or_jq_has_saved_still_count():
    worked_on(ALL[:2])
    records = [json.dumps(json.loads(line), separators=",:", sort_keys=True) for line in OUT.read_text().splitlines()]
    OUT.write_text("\r\n\r\n".join(records), encoding="utf-8-sig")
    assert worked_on("in") == ALL[2:] and worked_on("in") == []


def test_a_second_job_is_refused_even_through_a_link():
    Path("link.jsonl").symlink_to(OUT)

    def intrude(page):
        with pytest.raises(InputError, match="in use by another job"):
            worked_on("in", "link.jsonl", overwrite=True)

    run_job(Measurer(), "in", OUT, on_page=intrude)
    assert paths() == ALL


def test_kill_9_loses_no_record_and_leaves_no_lock():
    assert in_a_process("run_job(Measurer(fatal='in/3.png'), 'in', 'out.jsonl')").returncode == -signal.SIGKILL
    assert paths() == ALL[:2] and worked_on("in") == ALL[2:]


def test_a_full_disk_leaves_whole_records():
    shutil.copytree("in", "in/more")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))\n"
    result = in_a_process(limit + "run_job(Measurer(), 'in', 'out.jsonl')", capture_output=True)
    assert b"can be resumed" in result.stderr and paths()[:4] == ALL
    worked_on("in")
    assert len(paths()) == len(set(paths())) == 8


def test_standard_output_by_name_is_only_added_to():
    OUT.write_text("before\n")
    with OUT.open("a") as file:
        in_a_process("run_job(Measurer(), 'in', '/dev/stdout', overwrite=True)", stdout=file, check=True)
    assert OUT.read_text().startswith('before\n{"path": "in/1.png"') and sorted(os.listdir()) == ["in", "out.jsonl"]  # noqa: PTH208


def test_nothing_is_printed_among_the_records(capsys):
    run_job(Measurer(), "in", on_page=lambda page: print("noise"))
    printed = capsys.readouterr()
    assert [json.loads(line)["path"] for line in printed.out.splitlines()] == ALL and "noise" in printed.err


def test_a_named_pipe():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        worked_on("in", "pipe")
        assert [json.loads(line)["path"] for line in pipe] == ALL
