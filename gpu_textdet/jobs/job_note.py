"""The small file beside a job's output that says how and where the job was begun."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gpu_textdet.errors import InputError
from gpu_textdet.results import FORMAT_VERSION

_MOST_LETTERS = 70


@dataclass(frozen=True)
class JobNote:
    settings: dict[str, Any]
    folder: str
    """The working directory, at which the records' relative paths start."""
    output: str

    def folder_now(self, output: Path) -> str:
        """The working directory instead, if the whole project was moved, copied or mounted there."""
        here, real = str(Path.cwd()), os.path.realpath(output)
        place_is_kept = os.path.relpath(real, here) == os.path.relpath(self.output, self.folder)
        return here if (real != self.output and place_is_kept) or not Path(self.folder).is_dir() else self.folder

    @classmethod
    def load(cls, output: Path) -> "JobNote | None":
        """None if the output was copied without its note, or was written through standard output."""
        try:
            fields = json.loads(_note_path(output).read_bytes())
            return cls(dict(fields["settings"]), str(fields["folder"]), str(fields["output"]))
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{_note_path(output)} is not a job's note; move it away and run again") from None


def save_note(output: Path, settings: dict[str, Any], folder: str) -> None:
    fields = {"version": FORMAT_VERSION, **asdict(JobNote(settings, folder, os.path.realpath(output)))}
    draft = output.with_name(f".{output.name}.job.part")
    draft.write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
    draft.replace(_note_path(output))


def settings_differences(before: dict[str, Any], now: dict[str, Any]) -> str:
    """
    >>> settings_differences({"min_score": 0.5, "method": "levels"}, {"min_score": 0.6, "method": "levels"})
    'min_score was 0.5 and is now 0.6'
    """
    values = ((name, _shown(before, name), _shown(now, name)) for name in before | now)
    return ", ".join(
        f"{name} was {old[:_MOST_LETTERS]} and is now {new[:_MOST_LETTERS]}" for name, old, new in values if old != new
    )


def _note_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.job")


def _shown(settings: dict[str, Any], name: str) -> str:
    return json.dumps(settings[name], sort_keys=True) if name in settings else "absent"
