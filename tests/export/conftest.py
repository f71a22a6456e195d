from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from gpu_textdet.cli.main import app
from tests.export.samples import PAGES, save_results


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    """A working folder with `text.jsonl` and its pictures: two named `a.png`, and one without words."""
    monkeypatch.chdir(tmp_path)
    for page, colour in zip(PAGES, ("red", "blue", "white"), strict=True):
        Path(page.path).parent.mkdir(exist_ok=True)
        Image.new("RGB", (page.width, page.height), colour).save(page.path)
    save_results(PAGES)


@pytest.fixture
def run():
    return lambda arguments: CliRunner().invoke(app, f"export {arguments}", catch_exceptions=False)
