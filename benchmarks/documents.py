"""The second validation set: screenshots, scans, receipts, slides, labels and small print, with exact labels.

    python -m benchmarks.documents OUT FONT...

Whole words are drawn by Pillow with kerning, not by the generator that training uses. The prose is Python's own
help text. Each kind gets a folder that `gpu-textdet eval` reads. Give it fonts that training never saw.
"""

import argparse
import random
import re
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

PAGES = 5
_PROSE = [word for word in " ".join(topics.values()).split() if re.fullmatch(r"\(?[A-Za-z0-9]+\)?[.,:;]?", word)]


class Sheet:
    """A picture, and the label row of every word that was written on it."""

    def __init__(self, size: tuple[int, int], ground: str, font: Path, dice: random.Random) -> None:
        self.image, self.rows, self.font, self.dice = Image.new("RGB", size, ground), [], font, dice
        self.pen = ImageDraw.Draw(self.image)
        self.words: Iterator[str] = cycle(_PROSE[dice.randrange(len(_PROSE) - 3000) :])

    def write(self, text: str, x: float, y: float, em: int, ink: str, right: float = np.inf) -> None:
        face = ImageFont.truetype(self.font, em)
        for word in text.split():
            if x + face.getlength(word) > min(right, self.image.width - 4):
                return
            self.pen.text((x, y), word, ink, face)
            mask, (dx, dy) = face.getmask2(word)
            left, top, end, bottom = np.add(mask.getbbox(), (x + dx, y + dy) * 2).round().astype(int)
            self.rows.append(f'{left}, {top}, {end - 1}, {bottom - 1}, "{word}"')
            x += face.getlength(word + " ")

    def prose(self, count: int) -> str:
        return " ".join(next(self.words) for _ in range(count))

    def paragraphs(self, box: tuple[int, int, int, int], em: int, ink: str, leading: float = 1.4) -> None:
        for y in range(box[1], box[3] - 2 * em, round(em * leading)):
            if self.dice.random() > 0.1:
                self.write(self.prose(40), box[0], y, em, ink, box[2])

    def soil(self, blur: float, noise: float) -> None:
        pixels = np.asarray(self.image.filter(ImageFilter.GaussianBlur(blur)))
        grain = np.random.default_rng(self.dice.getrandbits(32)).normal(0, noise, (*pixels.shape[:2], 1))
        self.image = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))


def screenshot(font: Path, dice: random.Random) -> Sheet:
    ground, ink, bar = dice.choice(
        [("white", "#222", "#e8ecf4"), ("white", "#444", "#f3f3f3"), ("#1e1e1e", "#ddd", "#333")]
    )
    sheet, em = Sheet((1280, 800), ground, font, dice), dice.choice((14, 15, 16, 18))
    sheet.pen.rectangle((0, 0, 220, 800), bar)
    for y in range(30, 600, 44):
        sheet.write(sheet.prose(2).title(), 24, y, em, ink, 215)
    sheet.write(sheet.prose(5).capitalize(), 260, 30, 32, ink)
    sheet.paragraphs((260, 100, 1000, 620), em, ink, 1.5)
    sheet.pen.rounded_rectangle((260, 660, 440, 704), 8, "#2060d0")
    sheet.write("Save changes", 284, 670, em, "white")
    return sheet


def scan(font: Path, dice: random.Random) -> Sheet:
    """A4 at 200 dots an inch, in two columns of 10 or 11 points."""
    sheet, em = Sheet((1654, 2339), "#f6f4ee", font, dice), dice.choice((28, 30))
    sheet.write(sheet.prose(6).capitalize(), 150, 140, 52, "#181818")
    for left in (150, 860):
        sheet.paragraphs((left, 260, left + 644, 2200), em, "#181818", 1.3)
    sheet.soil(0.7, 4)
    return sheet


def receipt(font: Path, dice: random.Random) -> Sheet:
    sheet = Sheet((560, 1000), "#efeeea", font, dice)
    sheet.write(sheet.prose(2).upper(), 120, 30, 34, "#333")
    sheet.write(
        f"{dice.randint(10, 28)}/0{dice.randint(1, 9)}/2026 1{dice.randint(0, 9)}:45 #{dice.getrandbits(20)}",
        30,
        100,
        22,
        "#444",
    )
    for y in range(160, 940, 32):
        sheet.write(f"{dice.randint(1, 4)} {sheet.prose(2).upper()}", 30, y, 22, "#444", 400)
        sheet.write(f"{dice.uniform(0.2, 80):.2f}", 450, y, 22, "#444")
    sheet.soil(0.8, 6)
    return sheet


def slide(font: Path, dice: random.Random) -> Sheet:
    ground, ink = dice.choice([("#14305a", "white"), ("white", "#203040"), ("#f4e8c8", "#802010")])
    sheet = Sheet((1920, 1080), ground, font, dice)
    sheet.write(sheet.prose(5).title(), 120, 80, 84, ink)
    for y in range(300, 900, 110):
        sheet.pen.ellipse((130, y + 22, 146, y + 38), ink)
        sheet.write(sheet.prose(dice.randint(4, 10)).capitalize(), 180, y, 44, ink)
    sheet.write(str(dice.randint(2, 40)), 1820, 1010, 28, ink)
    return sheet


def label(font: Path, dice: random.Random) -> Sheet:
    sheet = Sheet((900, 640), dice.choice(("#f0d040", "#fafafa", "#b0d8f0")), font, dice)
    sheet.write(sheet.prose(3).upper(), 40, 24, 70, "#a01818")
    sheet.paragraphs((40, 140, 860, 380), 22, "#202020", 1.25)
    sheet.write(
        f"LOT {dice.getrandbits(32):08X} {dice.randint(2, 90) * 10}g ${dice.uniform(1, 30):.2f}", 40, 560, 30, "black"
    )
    for x in range(560, 850, 6):
        sheet.pen.rectangle((x, 410, x + dice.randint(0, 3), 520), "black")
    sheet.soil(0.9, 5)
    return sheet


def small_print(font: Path, dice: random.Random) -> Sheet:
    """A notice in a 12-megapixel photo, under the height that the first look is meant for."""
    sheet, (x, y) = Sheet((4000, 3000), "#8a8f80", font, dice), (dice.randint(100, 2800), dice.randint(100, 2200))
    sheet.pen.rectangle((x, y, x + 1000, y + 600), "#f4f4f0")
    sheet.paragraphs((x + 40, y + 40, x + 960, y + 580), dice.choice((26, 30, 34)), "#202020")
    sheet.soil(1.0, 3)
    return sheet


KINDS: tuple[Callable[[Path, random.Random], Sheet], ...] = (screenshot, scan, receipt, slide, label, small_print)


def write_set(folder: Path, fonts: list[Path]) -> None:
    turns = cycle(sorted(fonts))
    for kind in KINDS:
        (own := folder / kind.__name__).mkdir(parents=True, exist_ok=True)
        for page in range(PAGES):
            sheet = kind(next(turns), random.Random(f"{kind.__name__} {page}"))
            sheet.image.save(own / f"{page}.{'png' if kind in (screenshot, slide) else 'jpg'}", quality=88)
            (own / f"gt_{page}.txt").write_text("\n".join(sheet.rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("fonts", type=Path, nargs="+")
    write_set(**vars(parser.parse_args()))
