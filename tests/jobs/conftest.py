from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture(autouse=True)
def photos(tmp_path, monkeypatch):
    """Works in `project/`, beside `in/1.png` to `in/4.png`, of which the third is empty."""
    (tmp_path / "project/in").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    for width in (1, 2, 4):
        Image.new("L", (width, 1)).save(f"in/{width}.png")
    Path("in/3.png").touch()
