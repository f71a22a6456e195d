"""A job's records as lines of bytes: writing one, and recognising one quickly."""

import json
import re
from hashlib import sha256
from typing import Any, NamedTuple

from gpu_textdet.results import FORMAT_VERSION, Page, check_version

_START = b'{"path": "'
_PLAIN_START = re.compile(rb'\{"path": "([ !#-\[\]-~]*)", "(error|width)": ')


class Record(NamedTuple):
    path: str
    failed: bool
    settings: str | None
    """The digest of the settings that made it."""


def settings_digest(settings: dict[str, Any]) -> str:
    return sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:12]


def record_line(page: Page, digest: str) -> bytes:
    return json.dumps(page.to_dict() | {"settings": digest}).encode() + b"\n"


def parse_line(line: bytes, expected_digest: str) -> Record | None:
    """None if the line is no whole record. One that is just as we write it is known by its two ends alone."""
    end = f'"version": {FORMAT_VERSION}, "settings": "{expected_digest}"}}\n'.encode()
    # Two starts in a line are a cut-off record with another after it, as `cat` leaves them.
    if line.endswith(end) and (start := _PLAIN_START.match(line)) and line.rfind(_START) == 0 and b"\0" not in line:
        return Record(start[1].decode(), start[2] == b"error", expected_digest)
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    if not (isinstance(record, dict) and isinstance(record.get("path"), str)):
        return None
    check_version(record)
    if record.get("error") is None and not isinstance(record.get("lines"), list):
        return None
    return Record(record["path"], record.get("error") is not None, record.get("settings"))


def is_cut_off(line: bytes) -> bool:
    """Whether a line is the start of one of our records, with the NULs that a power cut may leave."""
    return not line.endswith(b"\n") and _START.startswith(line.rstrip(b"\0")[: len(_START)])
