import math

import numpy as np
import pytest

from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.labels import Region, read_labelled

BOX = ((10, 20), (30, 20), (30, 40), (10, 40))
ROW = '10, 20, 29, 39, "A"'
XML = """<?xml version="1.0" encoding="ISO-8859-1"?><tagset><image><imageName>day\\a.JPG</imageName>
<taggedRectangles><taggedRectangle x="10.0" y="20" width="20" height="20"><tag>é&amp;</tag>
<segmentation><xOff>8.0</xOff></segmentation></taggedRectangle></taggedRectangles></image></tagset>"""


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def regions_of(folder, content, name="gt_a.txt"):
    (photo,) = read_labelled(write(folder, {"a.jpg": "", name: content}))
    return photo.regions


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"\ufeff\r\n{ROW}\r\n\r\n", "A"),
        ('10 20 29 39 "NO EXIT"', "NO EXIT"),
        ("10\t20\t29\t39\tcafé", "café"),
        ("10;20;29;39;0,6", "0,6"),
        ("10,20,29,39,0,6", "0,6"),
        ("10,20,29,39,2024", "2024"),
        ('10,20,29,39,"1,2,3,4"', "1,2,3,4"),
        ('"10","20","29","39","""A"""', '"A"'),
        (r'10, 20, 29, 39, "5\""', '5"'),
        ("10.0,20,29,39", None),
        ('10, 20, 29, 39, "###"', "###"),
        ("\ufeff10,20,30,20,30,40,10,40,1,000\r\n", "1,000"),
        ("10,20,30,20,30,40,10,40,,", ","),
        ("10,20,10,40,30,40,30,20,###", "###"),
        ("10 20 30 20 30 40 10 40", None),
    ],
)
def test_icdar_rows(tmp_path, content, text):
    assert regions_of(tmp_path, content) == (Region(BOX, text, text == "###"),)


def test_a_spreadsheets_trailing_separator_leaves_a_region_ignored(tmp_path):
    assert regions_of(tmp_path, "10,20,30,20,30,40,10,40,###,\n,,,,,,,,,")[0].ignored


def test_td500_boxes_turn_about_their_centre(tmp_path):
    (photo,) = read_labelled(write(tmp_path, {"a.JPG": "", "a.gt": f"0 1 10 20 40 10 {math.pi / 2}\r\n"}))
    (region,) = photo.regions
    assert photo.whole_lines and region.ignored and region.text is None
    np.testing.assert_allclose(region.quad, [(35, 5), (35, 45), (25, 45), (25, 5)])


def test_icdar_2003_takes_its_fullest_file(tmp_path):
    files = {"day/a.JPG": "", "segmentation.xml": XML.encode("latin-1"), "words.xml": "", "README.txt": "Hi"}
    (photo,) = read_labelled(write(tmp_path, files))
    assert photo.regions == (Region(BOX, "é&", False, (18,)),) and not photo.whole_lines


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", f"{ROW}\n\n10, 20, 29, A", "line 3: expected left"),
        ("a.txt", "30, 20, 10, 40, A", "line 1: the box has no area"),
        ("a.txt", "10,5 20,5 30,5 40,5 A", "line 1: expected left"),
        ("a.txt", "10,20,30,20,30,40,10,A", "line 1: too many numbers"),
        ("a.txt", f"10,20,30,20,30,40,10,40,A\n{ROW}", "line 2: expected eight"),
        ("a.txt", "10,20,30,20,10,40,30,40,A", "line 1: the corners must run around"),
        ("a.txt", "0 0.5 0.5 0.2 0.1", "line 1: .*pixels"),
        ("a.txt", ROW.encode("utf-16"), "not UTF-8"),
        ("a.gt", "0 0 1 2 3 4", "line 1: expected index"),
        ("a.gt", "0 0 1 2 3 4 45", "line 1: the angle must be in radians"),
        ("a.xml", "<tagset><image>", "line 1"),
        ("a.xml", "<annotation/>", "expected ICDAR 2003"),
        ("a.xml", XML.replace('y="20"', ""), "image day/a.JPG: expected a number for y"),
    ],
)
def test_bad_rows_name_the_file_the_line_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        regions_of(tmp_path, content, name)


@pytest.mark.parametrize("labels", ["", "gt"])
def test_labels_in_another_folder(tmp_path, labels):
    files = {"im/x/a.jpg": "", "im/y/a.png": "", "im/b.jpg": "", "gt/x/gt_a.txt": ROW, "gt/y/a.txt": ""}
    write(tmp_path, {**files, "gt/gt_b.txt": f"{ROW}\n{ROW}"})
    photos = read_labelled(tmp_path / "im", tmp_path / labels) if labels else read_labelled(tmp_path)
    counts = [(photo.path.name, len(photo.regions)) for photo in photos]
    assert counts == [("b.jpg", 2), ("a.jpg", 1), ("a.png", 0)]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("a.jpg b.jpg a.txt", "no labels .* 1 of 2 photos.*b.jpg"),
        ("a.jpg a.txt gt_b.txt", "gt_b.txt: no photo named b"),
        ("a.jpg a.png a.txt", "could belong to"),
        ("a.jpg a.txt gt_a.txt", "labelled twice"),
        ("a.txt", "no pictures"),
    ],
)
def test_nothing_is_silently_dropped(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        read_labelled(write(tmp_path, dict.fromkeys(names.split(), "")))
