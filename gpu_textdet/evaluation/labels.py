"""A folder of photos, each paired with its labels."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.label_formats import Region, read_icdar_text, read_icdar_xml, read_td500
from gpu_textdet.io.listing import pictures_under, walk_files

__all__ = ["LabelledPhoto", "Region", "read_labelled"]

_NOTES = ("readme", "license", "licence")
_ICDAR_2003_FILES = ("segmentation.xml", "words.xml", "locations.xml")
"""That set gives the same boxes three times. The first file says the most."""


@dataclass(frozen=True)
class LabelledPhoto:
    """`whole_lines` says that the regions are lines, as in TD500, rather than words."""

    path: Path
    regions: tuple[Region, ...]
    whole_lines: bool


def read_labelled(folder: Path, labels: Path | None = None) -> list[LabelledPhoto]:
    """Every photo under `folder`, with labels from beside it, or from the folder or XML file `labels`.

    Each photo must have labels exactly once, and all labels must have a photo.
    """
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if labels is not None and not labels.exists():
        raise InputError(f"{labels}: no such file or folder")
    paths = list(pictures_under(folder))
    if not paths:
        raise InputError(f"{folder}: no pictures in this folder")
    finder = PathFinder(path.relative_to(folder).with_suffix("") for path in paths)
    photos: dict[int, LabelledPhoto] = {}
    origins: dict[int, Path] = {}
    for file, name, regions in _read_labels(labels or folder):
        matches = finder.find(name) or finder.find(name.with_name(name.name.removeprefix("gt_")))
        if not matches:
            raise InputError(f"{file}: no photo named {name.name.removeprefix('gt_')} in {folder}")
        index, *others = matches
        if others:
            raise InputError(f"{file}: could belong to {paths[index]} or {paths[others[0]]}")
        if index in photos:
            raise InputError(f"{paths[index]}: labelled twice, in {origins[index]} and {file}")
        photos[index], origins[index] = (
            LabelledPhoto(paths[index], regions, file.suffix.lower() == ".gt"),
            file,
        )
    if unlabelled := [path for index, path in enumerate(paths) if index not in photos]:
        raise InputError(
            f"no labels in {labels or folder} for {len(unlabelled)} of {len(paths)} photos, such as "
            f"{unlabelled[0]}; expected gt_{unlabelled[0].stem}.txt (empty if the photo has no text)"
        )
    return [photos[index] for index in range(len(paths))]


class PathFinder:
    """Finds paths by their endings, for names that were written down in another folder."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, path in enumerate(paths):
            for ending in self._endings(path):
                self._by_ending[ending].append(index)

    def find(self, path: Path) -> list[int]:
        """The positions of the paths that share the longest ending with this one."""
        return next(filter(None, map(self._by_ending.get, self._endings(path))), [])

    @staticmethod
    def _endings(path: Path) -> list[tuple[str, ...]]:
        # The empty first part lets a whole path win over a longer one that ends with it.
        parts = ("", *Path(os.path.normpath(path)).parts)
        return [parts[start:] for start in range(len(parts))]


def _read_labels(source: Path) -> Iterator[tuple[Path, Path, tuple[Region, ...]]]:
    """Each label file, with the name (less the extension) and the regions of each photo that it covers."""
    root, files = (source, walk_files(source)) if source.is_dir() else (source.parent, iter([source]))
    for file in files:
        name, suffix = file.relative_to(root).with_suffix(""), file.suffix.lower()
        if suffix == ".gt":
            yield file, name, read_td500(file)
        elif suffix == ".txt" and file.stem.lower() not in _NOTES:
            yield file, name, read_icdar_text(file)
        elif suffix == ".xml" and (file == source or not _has_fuller_twin(file)):
            for photo, regions in read_icdar_xml(file):
                yield file, (name.parent / photo).with_suffix(""), regions


def _has_fuller_twin(file: Path) -> bool:
    fuller = _ICDAR_2003_FILES[: _ICDAR_2003_FILES.index(file.name)] if file.name in _ICDAR_2003_FILES else ()
    return any(file.with_name(name).exists() for name in fuller)
