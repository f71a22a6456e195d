"""Sets of cropped words or characters: a folder or zip file of pictures with a `labels.csv`."""

import csv
import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from gpu_textdet.errors import InputError
from gpu_textdet.io.decode import load_picture

LABELS = "labels.csv"


@dataclass(frozen=True)
class Crop:
    file: Path | zipfile.Path
    text: str

    def pixels(self) -> np.ndarray:
        """(h, w, 3) RGB bytes."""
        try:
            return load_picture(Image.open(io.BytesIO(self.file.read_bytes()))).pixels
        except (InputError, OSError) as error:
            raise InputError(f"{self.file}: not a usable picture") from error


def read_crops(path: Path) -> list[Crop]:
    """`labels.csv` has a header row that names the columns `file` and `text`, and a row for each picture."""
    root = zipfile.Path(path) if zipfile.is_zipfile(path) else path
    labels = root / LABELS
    if not labels.is_file():
        raise InputError(f"{path}: expected a folder or zip file with a {LABELS}")
    try:
        text = labels.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{labels}: not UTF-8 text; save it as UTF-8") from None
    # Spreadsheets write semicolons in many countries. The header's two plain words show which it is.
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    header = [name.lower() for name in rows[0][1]] if rows else []
    if "file" not in header or "text" not in header:
        raise InputError(f"{labels}: the first row must name the columns file and text")
    crops = []
    for number, row in rows[1:]:
        cells = dict(zip(header, row, strict=False))
        if not cells.get("file") or not cells.get("text") or any(row[len(header) :]):
            raise InputError(f"{labels}, line {number}: expected a file and its text, quoted if it has a {delimiter!r}")
        file = root / cells["file"].replace("\\", "/")
        if not file.is_file():
            raise InputError(f"{labels}, line {number}: no such picture: {cells['file']}")
        crops.append(Crop(file, cells["text"]))
    return crops
