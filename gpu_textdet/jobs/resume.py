"""Finding what an earlier run left in the output, and making the file ready to be added to."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_textdet.errors import InputError
from gpu_textdet.io.path_set import PathSet
from gpu_textdet.jobs.job_note import JobNote, save_note, settings_differences
from gpu_textdet.jobs.records import Record, is_cut_off, parse_line, settings_digest

_WAY_OUT = "choose another output, or add --overwrite to replace it"


@dataclass
class Earlier:
    """What earlier runs did. Their relative paths start at `folder`."""

    folder: str
    paths: PathSet
    records: int = 0
    failures: int = 0

    @classmethod
    def nothing(cls) -> "Earlier":
        return cls(str(Path.cwd()), PathSet())


def start_again(output: Path, settings: dict[str, Any]) -> Earlier:
    output.write_bytes(b"")
    save_note(output, settings, str(Path.cwd()))
    return Earlier.nothing()


def resume(output: Path, settings: dict[str, Any], retry_errors: bool) -> Earlier:
    """The file is changed only once all of it is known to be this job's."""
    if not output.exists() or not output.stat().st_size:
        return start_again(output, settings)
    note, digest = JobNote.load(output), settings_digest(settings)
    folder = note.folder_now(output) if note else str(Path.cwd())
    earlier, whole_bytes, lacks_line_end = Earlier(folder, PathSet(folder)), 0, False
    with output.open("rb", buffering=2**20) as file:
        for number, line in enumerate(file, 1):
            try:
                record = parse_line(line, digest)
            except InputError as error:
                raise InputError(f"{output}, line {number}: {error}") from None
            if record is not None:
                if record.settings != digest:
                    raise InputError(f"{output}, line {number}: {_why_refused(record, settings, note)}; {_WAY_OUT}")
                earlier.failures += record.failed
                if not (record.failed and retry_errors):
                    earlier.records += earlier.paths.add(record.path)
            elif is_cut_off(line) and (whole_bytes or note):
                break
            elif line.strip():
                raise InputError(f"{output}, line {number}: not a record of detect or read; {_WAY_OUT}")
            whole_bytes, lacks_line_end = whole_bytes + len(line), not line.endswith(b"\n")
    _mend(output, whole_bytes, lacks_line_end)
    if retry_errors and earlier.failures:
        _drop_errors(output, digest)
        earlier.failures = 0
    save_note(output, settings, folder)
    return earlier


def _why_refused(record: Record, settings: dict[str, Any], note: JobNote | None) -> str:
    if record.settings is None:
        return "the record does not say which settings made it"
    if note and settings_digest(note.settings) == record.settings:
        return f"made with other settings: {settings_differences(note.settings, settings)}"
    return "made with other settings or weights, and no .job file beside it says which"


def _mend(output: Path, whole_bytes: int, lacks_line_end: bool) -> None:
    if whole_bytes < output.stat().st_size:
        os.truncate(output, whole_bytes)
    if lacks_line_end:
        with output.open("ab") as file:
            file.write(b"\n")


def _drop_errors(output: Path, digest: str) -> None:
    """Through a copy, so that a crash or a full disk leaves the file as it was."""
    draft = output.with_name(f".{output.name}.part")
    try:
        with output.open("rb") as lines, draft.open("wb") as kept:
            kept.writelines(line for line in lines if (record := parse_line(line, digest)) and not record.failed)
            kept.flush()
            os.fsync(kept.fileno())
        shutil.copymode(output, draft)
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
