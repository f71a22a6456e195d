import csv
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from gpu_textdet.evaluation.crops import read_crops
from gpu_textdet.export import export_results
from gpu_textdet.export.crops import straighten
from tests.export.samples import AWKWARD, ODD_NAME, PAGES, TILTED, page, page_of_texts, word


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("output", ["out", "out.zip"])
def test_pictures_of_one_name_keep_their_own_crops(output):
    export_results("text.jsonl", output, "crops")
    found = [(crop.text, crop.pixels().shape, crop.pixels()[0, 0].tolist()) for crop in read_crops(Path(output))]
    red, blue = [255, 0, 0], [0, 0, 255]
    assert found == [
        ("NO", (22, 42, 3), red),
        ("EXIT", (22, 62, 3), red),
        ("Café", (12, 52, 3), red),
        ("Open", (22, 42, 3), blue),
    ]


def test_labels_are_exact_and_never_formulas():
    Path("x/a.png").rename(ODD_NAME)
    exact = [*AWKWARD, "a\nb", "a\x1b\tb", "a\\b"]
    export_results([page_of_texts(ODD_NAME, [*exact, None, " a", "a\rb", "a\udcff"])], "out", "crops")
    assert [crop.text for crop in read_crops(Path("out"))] == exact
    assert not [cell for row in rows_of("out/labels.csv") for cell in row.values() if cell[0] in "=+-@"]
    others = rows_of("out/unlabelled.csv")
    assert [row["text"] for row in others] == ["", " a", r"a\x0db", r"a\xff"]
    assert all(Path("out", row["file"]).is_file() for row in others)


def test_an_upright_word_is_cut_out_exactly():
    pixels = np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)
    assert np.array_equal(straighten(pixels, word("").quad, 0), pixels[5:25, 10:50])


@pytest.mark.parametrize("box", [(0, 0, 200, 100), (0, 0, 20, 10), (180, 90, 200, 100)])
def test_the_margin_past_the_edge_repeats_the_edge(box):
    pixels = np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)
    left, top, right, bottom = box
    pad = (bottom - top) // 10
    padded = np.pad(pixels, ((pad, pad), (pad, pad), (0, 0)), "edge")
    assert np.array_equal(
        straighten(pixels, word("", *box).quad, 0.1), padded[top : bottom + 2 * pad, left : right + 2 * pad]
    )


def test_a_tilted_word_comes_out_level_and_the_right_way_up():
    image = Image.new("RGB", (200, 100), "white")
    ImageDraw.Draw(image).polygon([(100, 50), (120, 65), (117, 69), (97, 54)], "black")  # its top left quarter
    crop = np.asarray(straighten(np.asarray(image), TILTED.quad, 0))
    assert crop.shape == (10, 50, 3)
    assert crop[1:4, 2:23].max() < 60
    assert min(crop[7:].min(), crop[:, 28:].min()) > 200


def test_crops_are_cut_from_the_picture_as_shown():
    image = Image.new("RGB", (100, 200), "white")
    image.paste("black", (5, 150, 25, 190))
    image.getexif()[274] = 6
    image.save("turned.png", exif=image.getexif())
    export_results([page("turned.png", [word("a")])], "out", "crops", margin=0)
    assert read_crops(Path("out"))[0].pixels().max() == 0


def test_crops_are_cut_from_shards_and_from_the_pages_of_a_tiff():
    shutil.make_archive("shard", "tar", base_dir="y")
    shutil.rmtree("y")
    Image.open("blank.png").save("scan.tif", save_all=True, append_images=[Image.open("x/a.png")])
    export_results([page(path, [word("a")]) for path in ("shard.tar/y/a.png", "scan.tif#page=2")], "out", "crops")
    found = {crop.file.name: crop.pixels()[0, 0].tolist() for crop in read_crops(Path("out"))}
    assert found == {"000001_a_1.png": [0, 0, 255], "000002_scan_page2_1.png": [255, 0, 0]}


def test_pictures_that_cannot_be_used_are_named_and_the_rest_go_on():
    good, problems = PAGES[1], []
    far = page("x/a.png", [word("far", right=10**8)])
    pages = [replace(good, path="gone.png"), replace(good, width=300), replace(good, path=None), far, good]
    export_results(pages, "out", "crops", on_problem=problems.append)
    assert problems == [
        "gone.png: cannot be opened again: no such file",
        "y/a.png: changed since its text was found: it was 300x100 and is 200x100",
        "(a picture in memory): it has no path to open",
        "x/a.png: its record has a word far outside the picture",
    ]
    assert [crop.text for crop in read_crops(Path("out"))] == ["Open"]
