"""Readers of single label files: ICDAR 2013 and 2015 text, TD500 `.gt` and ICDAR 2003 XML."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from gpu_textdet.errors import InputError
from gpu_textdet.io.text_rows import numbered_rows, parse_rows
from gpu_textdet.results import Quad, as_quad

ILLEGIBLE = "###"
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?"
_FIELD = f'({_NUMBER}|"{_NUMBER}")'


@dataclass(frozen=True)
class Region:
    """A labelled word or line, in pixel edges.

    An `ignored` region counts neither way. `cuts` holds the x of the boundaries between characters.
    """

    quad: Quad
    text: str | None
    ignored: bool
    cuts: tuple[float, ...] = ()


def box_quad(left: float, top: float, right: float, bottom: float) -> Quad:
    if not (left < right and top < bottom):
        raise ValueError("the box has no area: its right must lie past its left, its bottom below its top")
    return as_quad([(left, top), (right, top), (right, bottom), (left, bottom)])


def inclusive_box_quad(left: float, top: float, right: float, bottom: float) -> Quad:
    return box_quad(left, top, right + 1, bottom + 1)


def read_icdar_text(path: Path) -> tuple[Region, ...]:
    """Rows of `left, top, right, bottom, "text"` (2013), or of four corners and the text (2015)."""
    rows = list(numbered_rows(path))
    has_corners = any(_split_row(row, 8) for _, row in rows)
    return tuple(parse_rows(path, rows, _corner_region if has_corners else _box_region))


def read_td500(path: Path) -> tuple[Region, ...]:
    """Rows of `index difficult x y width height radians`: a line's box, turned about its centre."""
    return tuple(parse_rows(path, numbered_rows(path), _turned_region))


def read_icdar_xml(path: Path) -> Iterator[tuple[str, tuple[Region, ...]]]:
    """The name and the regions of each photo in an ICDAR 2003 file."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: not readable as XML: {error}") from None
    if root.tag != "tagset":
        raise InputError(f"{path}: expected ICDAR 2003 labels, which start with <tagset>, not <{root.tag}>")
    for number, image in enumerate(root.iter("image"), 1):
        name = image.findtext("imageName", "").strip().replace("\\", "/")
        try:
            if not name:
                raise ValueError("no <imageName>")
            yield name, tuple(map(_tagged_region, image.iter("taggedRectangle")))
        except ValueError as error:
            raise InputError(f"{path}, image {name or number}: {error}") from None


def _split_row(row: str, count: int) -> tuple[list[float], str] | None:
    """The first `count` numbers and the rest. One kind of separator a row, so that `1,5 2,5` is refused."""
    for separator in (r"\s*,\s*", r"\s*;\s*", r"\s+"):
        if match := re.fullmatch(separator.join([_FIELD] * count) + f"(?:{separator}(.*))?", row):
            *numbers, rest = match.groups("")
            return [float(number.strip('"')) for number in numbers], rest
    return None


def _word(quad: Quad, text: str, cuts: Sequence[float] = ()) -> Region:
    return Region(quad, text or None, text.rstrip(",; ") == ILLEGIBLE, tuple(cuts))


def _unquote(text: str) -> str:
    quoted = re.fullmatch(r'"(.*)"[\s,;]*', text)
    return re.sub(r'[\\"]"', '"', quoted[1]).strip() if quoted else text


def _box_region(row: str) -> Region:
    if not (fields := _split_row(row, 4)):
        raise ValueError('expected left, top, right, bottom, "text", or eight coordinates and the text')
    edges, text = fields
    if text[:1].isdigit() and _split_row(row, 6) and not re.fullmatch(r"[\d.]+[, ]+[\d.]+", text):
        raise ValueError("too many numbers for a box and too few for corners; quote them if they are text")
    if all(0 < number <= 1 for number in edges[1:]):
        raise ValueError("expected pixels, but these look like YOLO's shares of the picture")
    return _word(inclusive_box_quad(*edges), _unquote(text))


def _corner_region(row: str) -> Region:
    if not (fields := _split_row(row, 8)):
        raise ValueError(
            "expected eight coordinates, as in other rows of this file; if those are boxes, quote their text"
        )
    numbers, text = fields
    corners = [complex(x, y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
    sides = [corners[i] - corners[i - 1] for i in range(4)]
    turns = [(sides[i - 1].conjugate() * sides[i]).imag for i in range(4)]
    clockwise_turns, other_turns = sum(turn > 0 for turn in turns), sum(turn < 0 for turn in turns)
    if clockwise_turns < other_turns:
        corners[1:] = corners[:0:-1]
    region = _word(as_quad((corner.real, corner.imag) for corner in corners), _unquote(text))
    if clockwise_turns == other_turns and not region.ignored:
        raise ValueError("the corners must run around the word; if this row is a box, quote its text")
    return region


def _turned_region(row: str) -> Region:
    fields = _split_row(row, 7)
    if not fields or fields[1] or fields[0][1] not in (0, 1):
        raise ValueError("expected index, difficult (0 or 1), x, y, width, height and radians")
    _, difficult, x, y, width, height, angle = fields[0]
    if abs(angle) > 2 * math.pi:
        raise ValueError("the angle must be in radians")
    centre, turn = complex(x + width / 2, y + height / 2), complex(math.cos(angle), math.sin(angle))
    corners = (centre + (complex(*corner) - centre) * turn for corner in box_quad(x, y, x + width, y + height))
    return Region(as_quad((corner.real, corner.imag) for corner in corners), None, bool(difficult))


def _tagged_region(element: ElementTree.Element) -> Region:
    x, y, width, height = (_number(element.get(name), name) for name in ("x", "y", "width", "height"))
    cuts = [x + _number(offset.text, "xOff") for offset in element.iter("xOff")]
    return _word(box_quad(x, y, x + width, y + height), element.findtext("tag", "").strip(), cuts)


def _number(text: str | None, name: str) -> float:
    if not (match := re.fullmatch(_NUMBER, (text or "").strip())):
        raise ValueError(f"expected a number for {name}, got {text!r}")
    return float(match[0])
