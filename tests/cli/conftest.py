import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

from gpu_textdet.cli.main import app
from gpu_textdet.errors import InputError
from gpu_textdet.evaluation.label_formats import box_quad
from gpu_textdet.io.decode import UnreadablePicture, load_picture, source_path
from gpu_textdet.results import Line, Page, Word


class DarkBoxDetector:
    """Takes a picture's dark pixels for one word."""

    device = "cpu"

    def __init__(self, method="combined", **settings):
        self.settings = {"method": method, "min_score": settings.get("min_score", 0.5)}
        if method != "combined":
            raise InputError(f"unknown method {method}")

    def stream(self, sources):
        for source in sources:
            try:
                picture = load_picture(source)
            except UnreadablePicture as error:
                yield Page(source_path(source), error=str(error))
                continue
            quad = box_quad(*ImageOps.invert(Image.fromarray(picture.pixels)).getbbox())
            yield Page(source_path(source), picture.width, picture.height, (Line(quad, 1, (Word(quad, 1),)),))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command with the stand-in detector, beside `in/a.png` and its EXIF-rotated twin `in/b.png`."""
    monkeypatch.setitem(
        sys.modules, "gpu_textdet.pipeline", SimpleNamespace(TextDetector=DarkBoxDetector, TextReader=None)
    )
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    image = Image.new("RGB", (100, 60), "white")
    image.paste("black", (10, 5, 50, 20))
    image.save("in/a.png")
    image.getexif()[274] = 6
    image.save("in/b.png", exif=image.getexif())
    return lambda command, **settings: CliRunner().invoke(app, command, catch_exceptions=False, **settings)
