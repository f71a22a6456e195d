"""What each step of the papers keeps and drops, and what each departure from them gains.

    python -m benchmarks.paper_steps WORD_PHOTOS [--only steps departures readers alphabet] [--fonts FONT...]

A candidate counts as a character if it lies in a labelled word, is about as tall and has its polarity. `alphabet`
teaches from the first of `--fonts` and reads the others.
"""

import argparse
import random
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from scipy import stats

from gpu_textdet import Models, TextDetector, TextReader
from gpu_textdet.detection.boxes import Boxes
from gpu_textdet.detection.components import ComponentConfig, describe_tiles, to_host
from gpu_textdet.detection.methods import BAND_LINES, METHODS, STROKE_LINES, Method, Pooled
from gpu_textdet.detection.overlaps import keep_best
from gpu_textdet.detection.planes import BandPlanes, NiblackPlanes
from gpu_textdet.detection.proposers import ComponentLines, WindowLines
from gpu_textdet.detection.stages import watching
from gpu_textdet.detection.windows import Sheet, WindowConfig
from gpu_textdet.evaluation.labels import LabelledPhoto, read_labelled
from gpu_textdet.evaluation.pages import detect_pages
from gpu_textdet.evaluation.rules import score_pages
from gpu_textdet.models.glyph_index import Glyphs
from gpu_textdet.ops.exact_emd import exact_emd, point_descriptions
from gpu_textdet.ops.integral import cell_integrals
from gpu_textdet.ops.pyramid import Pyramid
from gpu_textdet.ops.shape_context import edge_histograms
from gpu_textdet.reading.readers import READERS
from gpu_textdet.reading.word_forming import TWINS
from gpu_textdet.training import glyph_sources
from gpu_textdet.training.examples import Example, from_photo
from gpu_textdet.training.targets import component_targets
from gpu_textdet.training.teach import teach
from gpu_textdet.training.window_samples import away_from

MODELS = Models.load()


def covered(example: Example, boxes: Boxes) -> int:
    points = example.characters
    reach = boxes.size / 2 + 0.15 * points.height[:, None, None]
    return int((np.abs(points.centre[:, None] - boxes.centre) <= reach).all(2).any(1).sum())


def component_steps(example: Example, config: ComponentConfig) -> list[tuple[int, int]]:
    """Characters covered, and other components, after the planes, the verifier and any contour test."""
    pyramid = example.pyramid()
    (tile,) = describe_tiles(pyramid, config)
    found = to_host(torch.nn.functional.pad(tile.table, (0, 1)), pyramid)
    labels, boxes = (
        component_targets(found, example.words),
        Boxes(found.image, found.centre, found.size, *[found.score] * 2),
    )
    masks = [
        np.ones(len(found), bool),
        (MODELS.component_verifier(tile.features).sigmoid() >= config.min_score).numpy(),
    ]
    if config.contour_test:
        masks.append(masks[1] & (MODELS.contour_svm(tile.contour_histograms(torch.arange(len(found)))) >= 0).numpy())
    return [(covered(example, boxes[mask & (labels == 1)]), (mask & (labels == 0)).sum()) for mask in masks]


def window_steps(example: Example) -> list[tuple[int, int]]:
    pyramid = example.pyramid()
    sheet, seen = Sheet.of(pyramid), {}
    seen["all"] = sheet.boxes(sheet.windows(cell_integrals(sheet.grey), WindowConfig.min_spread).position[::16])
    with watching(lambda stage, boxes: seen.update({stage: boxes()})):
        WindowLines()(pyramid, MODELS)
    rows = []
    for stage, weight in (("all", 16), ("cascade", 1), ("CoHOG SVM", 1)):
        away = away_from(seen[stage], example.words)
        rows.append((covered(example, seen[stage][~away]), away.sum() * weight))
    return rows


def steps(photos: list[LabelledPhoto], _: list[Path]) -> None:
    examples, paper = list(map(from_photo, photos)), STROKE_LINES.components
    niblack = replace(paper, join_by_stroke_width=False, min_sharpness=0)
    cases: dict[str, Callable[[Example], list[tuple[int, int]]]] = {
        "Niblack": lambda one: component_steps(one, niblack)[:1],
        "with stroke width": lambda one: component_steps(one, replace(paper, min_sharpness=0))[:1],
        "sharpness, verifier": lambda one: component_steps(one, paper),
        "windows, cascade, SVM": window_steps,
        "bands, verifier, SVM": lambda one: component_steps(one, BAND_LINES.components),
    }
    characters = sum(len(example.characters) for example in examples)
    for name, case in cases.items():
        totals = np.sum(list(map(case, examples)), 0)
        print(
            name,
            *(
                f"{kept / characters:.1%} of characters, {others / len(photos):.0f} others a photo"
                for kept, others in totals
            ),
            sep="; ",
        )


def lines_alone(method: Method, least: float) -> Method:
    """The proposed lines as they are, with no word finder. The ICDAR 2013 rule does not punish joined words."""

    def find(pyramid: Pyramid, models: Models, _: float) -> Boxes:
        lines = method.rival_lines(pyramid, models).grown(0.05, 0.05)
        lines = keep_best(lines, lines.score * lines.length**0.25)
        return replace(lines, score=(lines.score >= least) * 1.0)

    return find


def departures(photos: list[LabelledPhoto], _: list[Path]) -> None:
    def with_components(lines: ComponentLines, **changes: object) -> Method:
        return Pooled((replace(lines, components=replace(lines.components, **changes)),))

    def finest_only(pyramid: Pyramid, models: Models, least: float) -> Boxes:
        inside = pyramid.inside & (torch.arange(pyramid.inside.shape[1])[:, None] < pyramid.coarse_top)
        return METHODS["components"](replace(pyramid, inside=inside), models, least)

    cases = {
        "components": METHODS["components"],
        "  one scale": finest_only,
        "  one k": with_components(STROKE_LINES, planes=(NiblackPlanes((0.25,)),)),
        "  no component verifier": with_components(STROKE_LINES, min_score=0),
        "  no stroke width": with_components(STROKE_LINES, join_by_stroke_width=False),
        "  no word finder": lines_alone(METHODS["components"], 0.8),
        "windows": METHODS["windows"],
        "  no word finder ": lines_alone(METHODS["windows"], 0.4),
        "levels": METHODS["levels"],
        "  one step": with_components(BAND_LINES, planes=(BandPlanes((48,)), *BAND_LINES.components.planes[1:])),
        "  no contour SVM": with_components(BAND_LINES, contour_test=False),
        "  no word finder  ": lines_alone(METHODS["levels"], 0.8),
        "combined": METHODS["combined"],
        "  with windows": replace(METHODS["combined"], proposers=(*METHODS["combined"].proposers, WindowLines())),
    }
    for name, method in cases.items():
        score = score_pages(photos, list(detect_pages(TextDetector(method, device="cpu").stream, photos)))["icdar2013"]
        print(f"{name:26} R {score.recall:.1f}  P {score.precision:.1f}  F {score.f:.1f}", flush=True)


def readers(photos: list[LabelledPhoto], _: list[Path]) -> None:
    """On the characters of words that fall cleanly apart, on one core. Twins such as o, O and 0 count as one."""
    import ot

    torch.set_num_threads(1)
    examples, index = [one for one in map(from_photo, photos) if len(one.words)], MODELS.glyph_index
    glyphs = Glyphs.join([glyph_sources.from_words(one.pyramid(), one.words, one.texts) for one in examples])
    fold = {letter: group[0] for group in TWINS for letter in group}
    truth, alphabet = (np.array([fold.get(c, c).lower() for c in own]) for own in (glyphs.letters, index.alphabet))
    classes, sample = index.classes.numpy(), np.arange(0, len(truth), len(truth) // 100)[:100]
    known = point_descriptions(index.points[:, ::2])

    def whole_index(points: torch.Tensor) -> np.ndarray:
        queries = point_descriptions(points[:, ::2])
        return np.array([classes[exact_emd(query.expand_as(known), known).argmin()] for query in queries])

    ways = {
        name: lambda p, name=name: READERS[name].class_costs(p, index, classes).argmin(1)
        for name in ("emd", "emd-exact")
    }
    for name, way in (ways | {"exact EMD, whole index": whole_index}).items():
        for rows in (sample, np.arange(len(truth)))[: 1 + (name in ways)]:
            way(glyphs.points[:1])
            started = time.perf_counter()
            right = (alphabet[way(glyphs.points[rows])] == truth[rows]).mean()
            print(
                f"{name}: {right:.1%} of {len(rows)}, {(time.perf_counter() - started) / len(rows) * 1000:.3f} ms each"
            )

    a, b = glyphs.points[sample].repeat(3, 1, 1), index.points[:: len(index.points) // 300][:300]
    steps = np.abs(np.indices((8, 8, 8)).reshape(3, -1, 1) - np.indices((8, 8, 8)).reshape(3, 1, -1))
    ground = np.sqrt(steps[0] ** 2 + steps[1] ** 2 + np.minimum(steps[2], 8 - steps[2]) ** 2)
    pairs = zip(*(edge_histograms(side).flatten(1).double().numpy() for side in (a, b)), strict=True)
    embedded = (index.embed(a) - index.embed(b)).abs().sum(1)
    exact = [ot.emd2(*pair, ground) for pair in pairs]
    print(f"rank correlation with exact EMD: {stats.spearmanr(embedded, exact).statistic:.2f}")


def alphabet(_: list[LabelledPhoto], fonts: list[Path]) -> None:
    words = "έξοδος είσοδος αγορά βιβλίο δρόμος θάλασσα ξενοδοχείο φαρμακείο ψωμί ζάχαρη σταθμός πλατεία γέφυρα ώρα"
    words = words.translate(str.maketrans("έίάόώ", "ειαοω")).split()
    letters = "αβγδεζηθικλμνξοπρστυφχψως"
    for alone in (True, False):
        started, dice = time.perf_counter(), random.Random(0)
        index = teach(MODELS.glyph_index, fonts=fonts[:1], characters=letters + letters.upper(), alone=alone)
        taught = time.perf_counter() - started
        reader = TextReader(weights=replace(MODELS, glyph_index=index), device="cpu")
        for name, own in (("the taught font", fonts[:1]), ("other fonts", fonts[1:])):
            texts, signs = [], []
            for font in own:
                for text in (case(word) for word in words for case in (str.lower, str.upper, str.capitalize)):
                    signs.append(Image.new("RGB", (480, 120), "white"))
                    ImageDraw.Draw(signs[-1]).text(
                        (20, 20), text, "black", ImageFont.truetype(font, dice.randint(24, 56))
                    )
                    texts.append(text)
            right = [
                [line.text for line in page.lines] == [text] for page, text in zip(reader(signs), texts, strict=True)
            ]
            print(f"alone={alone}, taught in {taught:.2f} s, {name}: {np.mean(right):.1%} of {len(right)} words exact")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (steps, departures, readers, alphabet)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts)[:3])
    parser.add_argument("--fonts", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    for part in arguments.only:
        parts[part](read_labelled(arguments.photos), arguments.fonts)
