"""Gathering training data from the folders that a user names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.crops import Crop, read_crops
from gpu_textdet.evaluation.labels import read_labelled
from gpu_textdet.io.listing import pictures_under
from gpu_textdet.reading.spelling import read_word_list
from gpu_textdet.training.examples import Example, from_background, from_photo, from_scene
from gpu_textdet.training.progress import Progress, map_with_progress
from gpu_textdet.training.synthetic import SceneMaker, installed_fonts

HELD_OUT = 8
"""Every eighth text-free photo, from the first, is left out, to measure false alarms on."""


@dataclass(frozen=True)
class Material:
    """A corpus, loaded."""

    examples: list[Example]
    words: list[Crop]
    characters: list[Crop]
    vocabularies: list[list[str]]
    fonts: list[Path]
    scene_maker: SceneMaker
    record: dict[str, Any]
    """What it came from, with no path of this machine."""


@dataclass(frozen=True)
class Corpus:
    photos: Sequence[Path] = ()
    """Folders of photos with labels in any format that `eval` reads."""
    backgrounds: Sequence[Path] = ()
    """Folders of photos with no text."""
    words: Sequence[Path] = ()
    """Sets of labelled word crops."""
    characters: Sequence[Path] = ()
    """Sets of labelled character crops."""
    vocabularies: Sequence[Path] = ()
    """Word lists for the synthetic scenes. Each counts for as much as the texts of the word crops."""
    fonts: Sequence[Path] = ()
    """Folders of fonts. By default, the system's."""
    scenes: int = 3000
    labels_as_shown: bool = False

    def load(self, seed: int, progress: Progress) -> Material:
        photos = {folder: read_labelled(folder) for folder in self.photos}
        backgrounds = {folder: _training_backgrounds(folder) for folder in self.backgrounds}
        words = {path: read_crops(path) for path in self.words}
        characters = {path: read_crops(path) for path in self.characters}
        vocabularies = {path: read_word_list(path) for path in self.vocabularies}
        fonts = installed_fonts(self.fonts)
        if self.fonts and not fonts:
            raise InputError(f"no font with Latin letters and digits in {', '.join(map(str, self.fonts))}")
        record: dict[str, Any] = {"fonts": len(fonts), "synthetic_scenes": self.scenes}
        named: dict[str, dict[Path, Any]] = {
            "photos": photos,
            "backgrounds": backgrounds,
            "words": words,
            "characters": characters,
        }
        for name, sets in (named | {"vocabularies": vocabularies}).items():
            record[name] = [[path.resolve().name, len(items)] for path, items in sets.items()]

        labelled, blank, word_crops = _joined(photos), _joined(backgrounds), _joined(words)
        maker = SceneMaker(fonts, blank, [crop.text for crop in word_crops], *vocabularies.values())
        seeds = range(seed << 32, (seed << 32) + self.scenes)
        examples = [
            *map_with_progress(lambda p: from_photo(p, not self.labels_as_shown), labelled, "Photos", progress),
            *map_with_progress(from_background, blank, "Backgrounds", progress),
            *(from_scene(maker.make(scene)) for scene in progress(seeds, "Synthetic scenes", len(seeds))),
        ]
        if not any(example.words.score.any() for example in examples):
            raise InputError("no text to learn from: name some labelled photos, or allow synthetic scenes")
        return Material(examples, word_crops, _joined(characters), list(vocabularies.values()), fonts, maker, record)


def _joined(sets: dict[Path, list[Any]]) -> list[Any]:
    return [item for items in sets.values() for item in items]


def _training_backgrounds(folder: Path) -> list[Path]:
    paths = list(pictures_under(folder)) if folder.is_dir() else []
    if not paths:
        raise InputError(f"{folder}: not a folder of pictures")
    return [path for index, path in enumerate(paths) if index % HELD_OUT or len(paths) < HELD_OUT]
