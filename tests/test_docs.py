"""The examples of the docs and the notebooks run. Blocks marked `sh` need more than this machine, and do not."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "weights/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return tmp_path


def blocks(page):
    return re.findall(r"^```(bash|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", filter(blocks, PAGES), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(folder, page):
    for language, code in blocks(page):
        program = ["bash", "-eo", "pipefail"] if language == "bash" else [sys.executable]
        result = subprocess.run([*program, "-c", code], cwd=folder, capture_output=True, text=True, check=False)
        assert result.returncode == 0, code + result.stderr


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))]
    assert links and not [link for page, link in links if not (page.parent / link).exists()]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs(folder, path):
    (folder / "notebooks").mkdir()
    notebook = NotebookClient(nbformat.read(path, 4), resources={"metadata": {"path": folder / "notebooks"}}).execute()
    assert any(cell.get("outputs") for cell in notebook.cells)
