import io
import shutil
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from gpu_textdet.export import export_results
from gpu_textdet.results import Page
from tests.export.samples import FAILED, ODD_NAME, PAGES, SHOWN_ODD_NAME, SHOWN_TEXTS, TEXTS, UNREAD, page_of_texts


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser):
    """Opens the gallery of some pages after it has been moved, and its pictures removed."""
    tab, faults = browser.new_page(), []
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("requestfailed", lambda request: faults.append(request.url))
    tab.on("request", lambda request: "/moved/" in request.url or faults.append(request.url))

    def open_gallery(pages):
        export_results(pages, "out", "gallery")
        shutil.rmtree("x")
        tab.goto((Path("out").rename("moved").absolute() / "index.html").as_uri())
        return tab

    yield open_gallery
    tab.close()
    assert faults == []


def paths(tab):
    return tab.locator("main .path").all_text_contents()


def test_each_card_shows_its_own_picture_with_boxes_on_the_words(show):
    tab = show(PAGES)
    for index, colour in enumerate([(255, 0, 0), (0, 0, 255)]):
        shot = Image.open(io.BytesIO(tab.locator("main svg").nth(index).screenshot())).convert("RGB")
        assert shot.getpixel((shot.width // 4, shot.height // 2)) == pytest.approx(colour, abs=8)
    photo, outline = (tab.locator(f"main {tag}").first.bounding_box() for tag in ("image", "polygon"))
    scale = photo["width"] / 200
    centre = [outline[axis] + outline[side] / 2 - photo[axis] for axis, side in (("x", "width"), ("y", "height"))]
    assert centre == pytest.approx([30 * scale, 15 * scale], abs=1)


def test_search_and_filters(show):
    tab = show([*PAGES, UNREAD, FAILED, page_of_texts("gone.png", ["Lost"])])
    tab.fill("#search", "cafe exi")
    assert paths(tab) == ["x/a.png"]
    assert tab.locator("main mark").all_text_contents() == ["EXIT", "Café"]
    assert tab.locator("main polygon.hit").count() == 2
    tab.press("main figure", "Enter")
    assert tab.locator("dialog[open] .text p").all_text_contents() == ["NO EXIT", "Café"]
    tab.keyboard.press("Escape")
    tab.fill("#search", "")
    tab.select_option("#kind", "empty")
    assert paths(tab) == ["blank.png"]
    tab.select_option("#kind", "problems")
    assert tab.locator("main .problem").all_text_contents() == ["not an image", "cannot be opened again: no such file"]


def test_markup_stays_text(show):
    Path("x/a.png").rename(ODD_NAME)
    tab = show([page_of_texts(ODD_NAME, TEXTS), Page("b", error="<b>no</b>")])
    assert paths(tab) == [SHOWN_ODD_NAME, "b"]
    assert tab.locator("main .text p").all_text_contents() == SHOWN_TEXTS
    assert tab.locator("b, img, body script").count() == 0
    tab.fill("#search", "</script> =1+1")
    assert tab.locator("main mark").count() == 2


def test_a_large_gallery_is_shown_in_sheets_and_searched_whole(show):
    tab = show([page_of_texts(f"gone/{number}.png", [f"word{number}"]) for number in range(130)])
    assert len(paths(tab)) == 60
    tab.click("#next"), tab.click("#next")
    assert paths(tab) == [f"gone/{number}.png" for number in range(120, 130)]
    tab.fill("#search", "word77")
    assert (paths(tab), tab.text_content("#count")) == (["gone/77.png"], "1 of 130 pictures")


@pytest.mark.parametrize(("size", "preview"), [((2000, 1500), (1000, 750)), ((400, 3000), (400, 3000))])
def test_previews_are_small_but_legible(size, preview):
    Image.new("RGB", size).save("big.jpg")
    export_results([Page("big.jpg", *size)], "out", "gallery")
    assert [Image.open(path).size for path in Path("out").rglob("*.jpg")] == [preview]
