import io
import itertools
import os
import sys
from pathlib import Path

import pytest

from gpu_textdet.errors import InputError
from gpu_textdet.io.listing import list_pictures
from gpu_textdet.io.names import in_natural_order

PICTURES = ["in/2.JPG", "in/10.png", "in/trip [1]/駅 前.WebP"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [*PICTURES, "in/._2.JPG", "in/notes.txt", "in/2.textdet.jpg", "none/notes.txt"]:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (["in"], PICTURES),
        (["in/**"], PICTURES),
        (["in/*"], PICTURES),
        (["in/[0-9].*"], PICTURES[:1]),
        (["in/trip [1]/*"], PICTURES[2:]),
        (["in/trip [1]", "in/notes.txt"], [PICTURES[2], "in/notes.txt"]),
    ],
)
def test_files_folders_and_globs(inputs, expected):
    assert list(list_pictures(inputs)) == expected


def test_links_are_followed_but_not_round_a_loop():
    Path("in/back").symlink_to(Path("in").resolve())
    Path("in/self").symlink_to("self")
    Path("none/trip").symlink_to(Path("in/trip [1]").resolve())
    assert list(list_pictures(["in", "none"])) == [*PICTURES, "none/trip/駅 前.WebP"]


def test_a_folder_that_may_not_be_listed_is_passed_on_to_be_reported(monkeypatch):
    def scandir(folder, real=os.scandir):
        if Path(folder).name == "trip [1]":
            raise PermissionError
        return real(folder)

    monkeypatch.setattr(os, "scandir", scandir)
    assert list(list_pictures(["in"])) == [*PICTURES[:2], "in/trip [1]"]


def test_paths_on_standard_input(monkeypatch):
    listing = "\ufeffin/2.JPG\r\n\r\n  \nin/trip [1]\nin/2.textdet.jpg\ngone.jpg"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(listing.encode())))
    assert list(list_pictures(["-"])) == ["in/2.JPG", PICTURES[2], "gone.jpg"]


@pytest.mark.parametrize("listing", ['"in/2.JPG"\r"in/10.png"\r', " in/2.JPG \nin/10.png\t\n"])
def test_quoted_and_padded_paths_on_standard_input(monkeypatch, listing):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(listing.encode())))
    assert list(list_pictures(["-"])) == PICTURES[:2]


def test_utf16_on_standard_input_is_refused_with_the_cause(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("in/2.JPG\n".encode("utf-16"))))
    with pytest.raises(InputError, match="UTF-16"):
        list_pictures(["-"])


def test_a_huge_listing_is_not_waited_for():
    names = map(str, itertools.count(9, -1))
    assert list(itertools.islice(in_natural_order(names), 3)) == ["9", "8", "7"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("none", "no pictures in"), ("in/*.gif", "no picture matches"), ("x.jpg", "no such"), ("", "no such")],
)
def test_an_input_that_matches_nothing_fails_before_any_work(name, cause):
    with pytest.raises(InputError, match=cause):
        list_pictures(["in", name])
