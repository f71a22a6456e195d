"""Fitting what was read to what the user expects: an allow-list of characters, and a lexicon."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile, groupby, zip_longest
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from gpu_textdet.errors import InputError
from gpu_textdet.io.text_rows import numbered_rows

_LOOK_ALIKES = ("0Oo", "1Il|", "5Ss", "8B", "2Zz")
_TWINS = {letter: group for group in _LOOK_ALIKES for letter in group}
_SHAPES = str.maketrans("01i|", "olll")
_SEPARATORS = re.compile(r"[\t;]|(?<!\d),|,(?!\d{3}\b)")
_NUMBER = re.compile(r"\d[\d.,]*([eE][+-]?\d+)?")
_AROUND_CORE = re.compile(r"(\W*)(.*?)(\W*)", re.DOTALL)
_LETTERS_AN_EDIT = 4


def restrict(text: str, allowed: str) -> str:
    """The text in allowed characters: another case or a look-alike if there is one. Others are left out.

    A word that is mostly of other characters gives nothing, so that DOOR does not become 00.

    >>> restrict("2O24,", "0123456789"), restrict("DOOR", "0123456789"), restrict("Exit", "EITX")
    ('2024', '', 'EXIT')
    """
    signs = [letter for letter in text if letter.isalnum()]
    fitting = sum(letter in allowed or letter.swapcase() in allowed for letter in signs)
    if 2 * fitting < len(signs) and "".join(signs) not in ("O", "o", "I", "l"):  # alone, these may be 0 and 1
        return ""
    cased = (letter.swapcase() if letter not in allowed and letter.swapcase() in allowed else letter for letter in text)
    parts = []
    for (fits, _), run in groupby(cased, lambda letter: (letter in allowed, letter.isalnum())):
        letters = list(run)
        twins = [next((twin for twin in _TWINS.get(letter, "") if twin in allowed), "") for letter in letters]
        parts += letters if fits else twins * all(twins)  # the o of "No.12" is no zero
    return "".join(parts)


def read_word_list(path: Path) -> list[str]:
    """The words of a text file, parted by line ends, spaces, commas or semicolons.

    A table's header and columns of numbers, a Hunspell list's flags and `# comments` are left out.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such word list")
    lines = [row for _, row in numbered_rows(path) if not row.startswith("# ")]
    rows = [[word for cell in row for word in cell.split()] for row in _without_counts(list(map(_cells, lines)))]
    if path.suffix.lower() == ".dic":
        rows = [[row[0].partition("/")[0]] for row in rows[1:] if row]
    if not (words := [word for row in rows for word in row]):
        raise InputError(f"{path}: no words in this file")
    return words


def _cells(row: str) -> list[str]:
    return [row] if row.isalnum() else [cell.strip(' "“”') for cell in _SEPARATORS.split(row)]


def _without_counts(rows: list[list[str]]) -> list[list[str]]:
    """A table less its columns of numbers and its header, if it has a column of words too."""
    wide = [row for row in rows if len(row) > 1]
    if len(wide) < max(3, len(rows) / 2):
        return rows
    columns = [[cell for cell in column if cell] for column in zip_longest(*wide)]
    counts = {place for place, own in enumerate(columns) if 2 * sum(map(bool, map(_NUMBER.fullmatch, own))) >= len(own)}
    if len(counts) == len(columns) or not any(columns[place] for place in counts):
        return rows
    body = dropwhile(lambda row: not any(_NUMBER.fullmatch(cell) for cell in row), rows)
    return [[cell for place, cell in enumerate(row) if place not in counts] for row in body]


class Lexicon:
    """Corrects a word to the nearest listed one within one edit for every four letters. Case is ignored.

    Of listed words that are equally near, the first wins. If `strict`, other words give nothing.

    >>> Lexicon(["exit", "Library"]).correct("(L1BRARV)"), Lexicon(["exit"]).correct("Exam")
    ('(LIBRARY)', 'Exam')
    """

    def __init__(self, words: str | os.PathLike[str] | Iterable[str], strict: bool = False) -> None:
        listed = read_word_list(Path(words)) if isinstance(words, str | os.PathLike) else words
        self.words = [unicodedata.normalize("NFC", part) for entry in listed for part in entry.split()]
        if not self.words:
            raise InputError("the lexicon has no words")
        self.strict = strict
        self._listed = {word.lower() for word in self.words}
        self._spelling: dict[str, str] = {}
        self._shapes_by_length: dict[int, list[str]] = defaultdict(list)
        for word in self.words:
            if (shape := _shape(word)) not in self._spelling:
                self._spelling[shape] = word
                self._shapes_by_length[len(shape)].append(shape)
        self._rank = {shape: rank for rank, shape in enumerate(self._spelling)}
        self._nearest = lru_cache(maxsize=1 << 14)(self._search)

    def __reduce__(self) -> tuple[type["Lexicon"], tuple[list[str], bool]]:
        return type(self), (self.words, self.strict)

    def correct(self, text: str) -> str:
        before, core, after = _AROUND_CORE.fullmatch(text).groups()  # type: ignore[union-attr]
        if text.lower() in self._listed:
            return text
        if core.lower() not in self._listed:
            match = self._nearest(_shape(core), len(core) // _LETTERS_AN_EDIT)
            if match is None or not _keeps_digits(core, match):
                return "" if self.strict else text
            core = _in_case_of(core, match)
            before, after = ("" if end in match else end for end in (before, after))
        return core if self.strict else before + core + after

    def _search(self, shape: str, most_edits: int) -> str | None:
        if shape in self._spelling or not most_edits:
            return self._spelling.get(shape)
        found = []
        for length in range(len(shape) - most_edits, len(shape) + most_edits + 1):
            shapes = self._shapes_by_length.get(length, [])
            if best := process.extractOne(shape, shapes, scorer=Levenshtein.distance, score_cutoff=most_edits):
                found.append((best[1], self._rank[best[0]], best[0]))
        return self._spelling[min(found)[2]] if found else None


def _shape(word: str) -> str:
    return word.lower().translate(_SHAPES)


def _keeps_digits(read: str, listed: str) -> bool:
    """A character off is another price or plate, not a misspelling. A digit may only become its look-alike."""
    digits = sum(map(str.isdigit, read))
    if not digits and not any(map(str.isdigit, listed)):
        return True
    if len(read) != len(listed) or (read.isdigit() and listed.isalpha()):
        return False
    pairs = [(a, b) for a, b in zip(read, listed, strict=True) if digits > 1 or a.isdigit() or b.isdigit()]
    return all(_shape(a) == _shape(b) or b in _TWINS.get(a, "") for a, b in pairs)


def _in_case_of(read: str, listed: str) -> str:
    """The listed word in capitals, capitalised or in lower case, as most of the reading was."""
    rest = read[1:].replace("l", "").replace("I", "")
    if sum(map(str.isupper, rest)) > sum(map(str.islower, rest)):
        return listed.upper()
    listed = listed.lower() if listed.isupper() and any(map(str.islower, rest)) else listed
    return listed[0].upper() + listed[1:] if read[0].isupper() else listed
