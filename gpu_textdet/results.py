"""What a user gets back: pages of lines of words."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from typing import Any

from gpu_textdet.errors import InputError

FORMAT_VERSION = 1
"""In every record. It rises when a key changes its meaning or goes, not when one is added."""

Point = tuple[float, float]
Quad = tuple[Point, ...]
"""Four (x, y) corners in pixel edges, clockwise from the text's top left."""
Box = tuple[int, int, int, int]
"""Left, top, right and bottom in pixel edges: right and bottom are exclusive."""


def as_quad(corners: Any) -> Quad:
    """Any four (x, y) pairs as a `Quad`."""
    return tuple((float(x), float(y)) for x, y in corners)


def plain(text: str) -> str:
    """The letters and digits, in lower case."""
    return "".join(filter(str.isalnum, text.lower()))


def bounding_box(quad: Quad) -> Box:
    """The upright box around a quad, to the nearest pixel edge."""
    xs, ys = zip(*quad, strict=True)
    left, top, right, bottom = (math.floor(edge + 0.5) for edge in (min(xs), min(ys), max(xs), max(ys)))
    return left, top, max(right, left + 1), max(bottom, top + 1)


@dataclass(frozen=True)
class Word:
    """One word. `score` lies between 0 and 1, and `text` is None unless the word was read."""

    quad: Quad
    score: float
    text: str | None = None

    @property
    def box(self) -> Box:
        return bounding_box(self.quad)

    def to_dict(self) -> dict[str, Any]:
        return {"box": list(self.box), **_shared_fields(self)}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Word:
        return cls(as_quad(record["quad"]), record["score"], record["text"])


@dataclass(frozen=True)
class Line:
    """One line of text, with its words from left to right."""

    quad: Quad
    score: float
    words: tuple[Word, ...]

    @property
    def text(self) -> str | None:
        return " ".join(word.text for word in self.words if word.text is not None) or None

    def to_dict(self) -> dict[str, Any]:
        return {**_shared_fields(self), "words": [word.to_dict() for word in self.words]}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Line:
        return cls(as_quad(record["quad"]), record["score"], tuple(map(Word.from_dict, record["words"])))


@dataclass(frozen=True)
class Page:
    """The lines of one picture in reading order, or the reason why its file could not be used.

    `path` is None for a picture that was given in memory.
    """

    path: str | None
    width: int = 0
    height: int = 0
    lines: tuple[Line, ...] = ()
    error: str | None = None

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    def to_dict(self) -> dict[str, Any]:
        if self.error is not None:
            return {"path": self.path, "error": self.error, "version": FORMAT_VERSION}
        lines = [line.to_dict() for line in self.lines]
        size = {"width": self.width, "height": self.height}
        return {"path": self.path, **size, "lines": lines, "version": FORMAT_VERSION}

    def to_json(self) -> str:
        """One line of a results file. It is ASCII, so any file name survives any terminal."""
        return json.dumps(self.to_dict())

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Page:
        check_version(record)
        if record.get("error") is not None:
            return cls(record["path"], error=record["error"])
        lines = tuple(map(Line.from_dict, record["lines"]))
        return cls(record["path"], record["width"], record["height"], lines)


def check_version(record: dict[str, Any]) -> None:
    """A record without a version is taken to be of this one."""
    version = record.get("version", FORMAT_VERSION)
    if not isinstance(version, int | float):
        raise InputError(f"the record's format version is {version!r}, not a number")
    if version > FORMAT_VERSION:
        raise InputError(
            f"the record has format version {version}, and this gpu-textdet reads up to {FORMAT_VERSION}; upgrade it"
        )


def _shared_fields(item: Word | Line) -> dict[str, Any]:
    return {"quad": [list(corner) for corner in item.quad], "score": item.score, "text": item.text}
