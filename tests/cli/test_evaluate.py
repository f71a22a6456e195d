import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

from gpu_textdet.io.drawing import GREEN, ORANGE, RED

STORED, SHOWN = '10, 5, 49, 19, "A"', '40, 10, 54, 49, "A"'


def label(a, b):
    Path("in/gt_a.txt").write_text(a)
    Path("in/gt_b.txt").write_text(b)


@pytest.mark.parametrize("source", ["", "--results out.jsonl"])
@pytest.mark.parametrize(
    ("row", "option", "f"), [(STORED, "", 100), (SHOWN, "", 50), (SHOWN, "--labels-as-shown", 100)]
)
def test_a_rotated_photo_is_scored_in_the_labels_frame(run, source, row, option, f):
    label(STORED, row)
    run("detect in -o out.jsonl")
    scores = json.loads(run(f"eval in --json {source} {option}").stdout)
    assert scores["iou"] == {"recall": f, "precision": f, "f": f}


def test_the_table_and_the_drawings(run):
    label(STORED, '60, 30, 89, 49, "A"')
    assert run("eval in --draw out").stdout.splitlines()[:2] == [
        "Rule        Recall  Precision       F",
        "ICDAR 2013   50.00      50.00   50.00",
    ]
    for name, point, colour in [("a", (30, 5), GREEN), ("b", (30, 5), ORANGE), ("b", (75, 30), RED)]:
        with Image.open(f"out/{name}.textdet.jpg") as drawing:
            np.testing.assert_allclose(drawing.getpixel(point), ImageColor.getrgb(colour), atol=40)


def test_an_unreadable_photo_counts_as_missed_and_fails_the_run(run):
    label(STORED, STORED)
    Path("in/b.png").write_text("no picture")
    result = run("eval in --json --draw out")
    assert json.loads(result.stdout)["iou"]["recall"] == 50
    assert "in/b.png: not an image" in result.stderr and result.exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone", "gone: no such folder"),
        ("in --results gone", "gone: No such"),
        ("in --results r --weights w", "--weights"),
    ],
)
def test_bad_arguments(run, arguments, cause):
    label(STORED, STORED)
    result = run(f"eval {arguments}")
    assert cause in result.stderr and result.exit_code == 2
