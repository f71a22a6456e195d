"""Accuracy beyond upright photos: tilt, turns, text-free photos, documents, and what the scores mean.

    python -m benchmarks.hard_cases --photos LABELLED --backgrounds DIR --documents DIR [--detect]

Any of the folders may be left out. `--documents` takes what `benchmarks.documents` wrote.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from gpu_textdet import TextDetector, TextReader
from gpu_textdet.detection.boxes import turn
from gpu_textdet.evaluation.labels import LabelledPhoto, read_labelled
from gpu_textdet.evaluation.pages import detect_pages
from gpu_textdet.evaluation.rules import compare_pages, score_comparisons, score_pages
from gpu_textdet.io.decode import load_picture
from gpu_textdet.io.listing import pictures_under
from gpu_textdet.results import as_quad
from gpu_textdet.training.corpus import HELD_OUT


def turned_f(pipeline: TextDetector, photos: list[LabelledPhoto], degrees: list[float]) -> float:
    """Word F at a quadrilateral IoU of 0.5, with each photo turned clockwise on a grey ground that holds all of it."""
    labels = []

    def turned(photo: LabelledPhoto, angle: float) -> Image.Image:
        image = Image.fromarray(load_picture(photo.path, as_stored=True).pixels)
        result = image.rotate(-angle, Image.Resampling.BILINEAR, expand=True, fillcolor="grey")
        quads = np.array([region.quad for region in photo.regions]).reshape(-1, 4, 2) - np.divide(image.size, 2)
        quads = turn(quads, np.radians(angle)) + np.divide(result.size, 2)
        regions = tuple(replace(region, quad=as_quad(quad)) for region, quad in zip(photo.regions, quads, strict=True))
        labels.append(replace(photo, regions=regions))
        return result

    pages = pipeline(map(turned, photos, degrees))
    return score_pages(labels, pages)["iou"].f


def photo_cases(kind: type[TextDetector], folder: Path) -> None:
    photos, dice = read_labelled(folder), random.Random(0)
    comparisons = compare_pages(photos, list(detect_pages(kind().stream, photos)))
    upright = score_comparisons(comparisons)["iou"].f
    tilted = turned_f(kind(), photos, [dice.choice((-1, 1)) * dice.uniform(15, 40) for _ in photos])
    print(f"IoU F upright {upright:.1f}; tilted by 15° to 40° {tilted:.1f} ({100 * tilted / upright:.0f}%)")
    sideways = turned_f(kind(sideways=True), photos, [dice.choice((90, 180, 270)) for _ in photos])
    print(f"turned by 90°, 180° or 270°, with sideways {sideways:.1f}")
    rule = "end_to_end" if kind is TextReader else "iou"
    scores = np.array([word.score for photo in comparisons for word in photo.found])
    right = np.concatenate([photo.credits[rule][1] for photo in comparisons])
    for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.85), (0.85, 0.95), (0.95, 1.01)):
        if (own := (scores >= low) & (scores < high)).any():
            means = f"mean {scores[own].mean():.2f}, right {right[own].mean():.2f}"
            print(f"scores {low} to {min(high, 1)}: {own.sum()} words, {means}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("--photos", "--backgrounds", "--documents"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--detect", action="store_true", help="measure `detect` in place of `read`")
    arguments = parser.parse_args()
    kind = TextDetector if arguments.detect else TextReader
    if arguments.photos:
        photo_cases(kind, arguments.photos)
    if arguments.backgrounds:
        pages = kind()(list(pictures_under(arguments.backgrounds))[::HELD_OUT])
        alarms = {Path(str(page.path)).name: [word.text for word in page.words] for page in pages if page.words}
        print(f"text-free photos with any word: {len(alarms)} of {len(pages)} {alarms}")
    for folder in sorted(arguments.documents.iterdir()) if arguments.documents else ():
        photos = read_labelled(folder)
        scores = score_pages(photos, kind()([photo.path for photo in photos]))
        print(
            folder.name,
            *(f"{rule} F {scores[rule].f:.1f}" for rule in ("iou", "words_read") if rule in scores),
            sep="; ",
        )


if __name__ == "__main__":
    main()
