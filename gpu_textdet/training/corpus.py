"""Gathering training data from the folders that a user names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.crops import read_crops
from gpu_textdet.evaluation.labels import read_labelled
from gpu_textdet.io.listing import pictures_under
from gpu_textdet.training.examples import Example, from_background, from_photo, from_scene
from gpu_textdet.training.run import Progress, map_with_progress
from gpu_textdet.training.synthetic import SceneMaker, installed_fonts

HELD_OUT = 8
"""Every eighth text-free photo, from the first, is left out, to measure false alarms on."""


@dataclass(frozen=True)
class Corpus:
    photos: Sequence[Path] = ()
    """Folders of photos with labels in any format that `eval` reads."""
    backgrounds: Sequence[Path] = ()
    """Folders of photos with no text."""
    words: Sequence[Path] = ()
    """Sets of labelled word crops, whose texts the synthetic scenes use."""
    fonts: Sequence[Path] = ()
    """Folders of fonts. By default, the system's."""
    scenes: int = 3000
    labels_as_shown: bool = False

    def load(self, seed: int, progress: Progress) -> tuple[list[Example], dict[str, Any]]:
        """The examples, and a record of what they came from that names no path of this machine."""
        photos = {folder: read_labelled(folder) for folder in self.photos}
        backgrounds = {folder: _training_backgrounds(folder) for folder in self.backgrounds}
        words = {path: read_crops(path) for path in self.words}
        fonts = installed_fonts(self.fonts)
        if self.fonts and not fonts:
            raise InputError(f"no font with Latin letters and digits in {', '.join(map(str, self.fonts))}")
        record: dict[str, Any] = {"fonts": len(fonts), "synthetic_scenes": self.scenes}
        for name, sets in (("photos", photos), ("backgrounds", backgrounds), ("words", words)):
            record[name] = [[path.resolve().name, len(items)] for path, items in sets.items()]

        labelled = [photo for found in photos.values() for photo in found]
        blank = [path for found in backgrounds.values() for path in found]
        maker = SceneMaker(fonts, blank, [crop.text for found in words.values() for crop in found])
        seeds = range(seed << 32, (seed << 32) + self.scenes)
        examples = [
            *map_with_progress(lambda p: from_photo(p, not self.labels_as_shown), labelled, "Photos", progress),
            *map_with_progress(from_background, blank, "Backgrounds", progress),
            *(from_scene(maker.make(scene)) for scene in progress(seeds, "Synthetic scenes", len(seeds))),
        ]
        if not any(example.words.score.any() for example in examples):
            raise InputError("no text to learn from: name some labelled photos, or allow synthetic scenes")
        return examples, record


def _training_backgrounds(folder: Path) -> list[Path]:
    paths = list(pictures_under(folder)) if folder.is_dir() else []
    if not paths:
        raise InputError(f"{folder}: not a folder of pictures")
    return [path for index, path in enumerate(paths) if index % HELD_OUT or len(paths) < HELD_OUT]
