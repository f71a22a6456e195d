import numpy as np
from PIL import Image, ImageColor

from gpu_textdet.io.drawing import BLUE, GREEN, DrawingFolder, draw_page
from gpu_textdet.results import Line, Page, Word, as_quad


def test_lines_and_words_are_outlined_on_a_copy():
    pixels = np.zeros((40, 60, 3), np.uint8)
    word = Word(as_quad([(10, 10), (30, 10), (30, 30), (10, 30)]), 1)
    line = Line(as_quad([(10, 10), (50, 10), (50, 30), (10, 30)]), 1, (word,))
    drawing = draw_page(pixels, Page(None, 60, 40, (line,)))
    colours = [drawing.getpixel((x, 20)) for x in (10, 20, 50)]
    assert colours == [ImageColor.getrgb(GREEN), (0, 0, 0), ImageColor.getrgb(BLUE)]
    assert not pixels.any()


def test_read_text_is_shown_above_its_word_or_below_it_at_the_top():
    def inked_rows(top, text):
        quad = as_quad([(10, top), (50, top), (50, top + 20), (10, top + 20)])
        page = Page(None, 80, 80, (Line(quad, 1, (Word(quad, 1, text),)),))
        pixels = np.asarray(draw_page(np.full((80, 80), 255, np.uint8), page))
        return np.flatnonzero((pixels[..., 1] < 100).any(1))

    assert inked_rows(40, "EXIT").max() < 40 and inked_rows(0, "EXIT").min() >= 20
    assert not inked_rows(40, None).size


def test_drawings_overwrite_neither_each_other_nor_an_input(tmp_path):
    (given := tmp_path / "b.textdet.jpg").write_text("kept")
    folder = DrawingFolder(tmp_path, [str(given)])
    photos = ["x/a.jpg", "y/a.jpg", "x/A.png", "a~2.jpg", "b.jpg", "駅" * 84 + ".jpg"]
    names = [folder.save(Image.new("RGB", (4, 4)), photo).name for photo in photos]
    assert names == [f"{stem}.textdet.jpg" for stem in ("a", "a~2", "A~3", "a-2", "b~2", "駅" * 66)]
    assert given.read_text() == "kept"
