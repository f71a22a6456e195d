import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from gpu_textdet import InputError, TextDetector, TextReader
from gpu_textdet.detection.methods import METHODS
from gpu_textdet.reading.readers import READERS
from tests.pictures import finds, iou, sign, write

SIGN, WORDS = sign()
TEXTS = ["NO PARKING", "fire exit 24"]


@pytest.fixture(scope="module")
def reader():
    return TextReader(device="cpu")


def texts(page):
    return [line.text for line in page.lines]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("ink", "ground"), [("black", "white"), ("yellow", "darkblue")])
def test_every_method_finds_the_words_in_order(method, ink, ground):
    (page,) = TextDetector(method, device="cpu")(sign(ink=ink, ground=ground)[0])
    assert finds(page, WORDS) and texts(page) == [None, None]


@pytest.mark.parametrize("method", ["combined", "windows", "levels"])
@pytest.mark.parametrize("name", READERS)
def test_every_reader_reads_after_any_method(method, name):
    assert texts(TextReader(method, reader=name, device="cpu")(SIGN)[0]) == TEXTS


@pytest.mark.parametrize("name", READERS)
def test_height_and_context_settle_look_alikes(name):
    lines = ("ZOO zoo 2010", "Hill SIX six", "jinx 101")
    assert texts(TextReader(reader=name, device="cpu")(sign(lines, (360, 240))[0])[0]) == list(lines)


@pytest.mark.parametrize("name", READERS)
def test_a_lexicon_and_an_allow_list_work_with_every_reader(name):
    def read(**settings):
        return texts(TextReader(reader=name, device="cpu", **settings)(SIGN)[0])

    assert read(lexicon=["marking", "exit"]) == ["NO MARKING", "fire exit 24"]
    assert read(lexicon=["marking", "exit"], strict=True) == ["MARKING", "exit"]
    assert read(allow="0123456789") == ["24"]


def test_text_that_differs_only_in_hue_is_found(reader):
    assert texts(reader(sign(em=60, size=(480, 240), ink=(220, 60, 60), ground=(40, 150, 60))[0])[0]) == TEXTS


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [(1, 1), (1, 500), (500, 2), (23, 47), (300, 200)])
def test_a_blank_picture_gives_no_lines(method, size):
    (page,) = TextReader(method, reader="emd" if size[0] % 2 else "line", device="cpu")(Image.new("RGB", size, "grey"))
    assert (page.width, page.height, page.lines, page.error) == (*size, (), None)


@pytest.mark.parametrize("degrees", [-42, -20, 30])
def test_tilted_text_is_read_in_order(reader, degrees):
    (page,) = reader(SIGN.rotate(-degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white"))
    (x, y), (right_x, right_y) = page.lines[0].quad[:2]
    assert texts(page) == TEXTS and np.degrees(np.arctan2(right_y - y, right_x - x)) == pytest.approx(degrees, abs=3)


@pytest.mark.parametrize("quarters", range(4))
def test_turned_text_is_read_on_request(quarters):
    image, words = sign(("Emergency", "keep clear"))
    page, _ = TextReader(sideways=True, device="cpu", batch_size=2)([image.rotate(90 * quarters, expand=True), SIGN])
    assert texts(page) == ["Emergency", "keep clear"]
    x, y = words[0][1][:2]
    corner = [(x, y), (y, 360 - x), (360 - x, 200 - y), (200 - y, x)][quarters]
    assert page.words[0].quad[0] == pytest.approx(corner, abs=8)


def test_a_lone_digit_is_read(reader):
    assert texts(reader(sign(["7"], (120, 120), 60)[0])[0]) == ["7"]


def test_a_long_screenshot_keeps_its_small_text(reader):
    image = Image.new("RGB", (640, 14_000), "white")
    lines = [f"message number {y} was delivered" for y in range(30, 13_980, 995)]
    words = [word for line in lines for word in write(image, line, (20, int(line.split()[2])), 15)]
    (page,) = reader(image)
    assert texts(page) == lines and finds(page, words, 0.45)


def test_a_dense_page_loses_nothing_to_a_cap(reader):
    image = Image.new("RGB", (760, 2400), "white")
    words = [
        word
        for y in range(10, 2370, 22)
        for word in write(image, "Shipping label and delivery notes " * 3, (10, y), 14)
    ]
    found = [word.text for word in reader(image)[0].words]
    assert len(words) > 1500 and sum(found.count(text) for text in {text for text, _ in words}) > 0.95 * len(words)


def test_small_print_in_a_large_photo_gets_a_closer_look(tmp_path, reader):
    image = Image.new("RGB", (3200, 2400), "white")
    words = write(image, "Serial number 48213 expires tomorrow", (1900, 1500), 26) + write(
        image, "SALE", (300, 1900), 300
    )
    image.save(tmp_path / "large.jpg", quality=92)
    stages = []
    (page,) = reader.watch([tmp_path / "large.jpg"], lambda stage, _: stages.append(stage))
    assert "closer look" in stages and [word.text for word in page.words] == [text for text, _ in words]
    assert finds(page, words, 0.55)


def saved_forms():
    grey = np.asarray(SIGN.convert("L"))
    exif = Image.Exif()
    exif[274] = 6
    ink = Image.fromarray(255 - grey)
    yield "turned.jpg", SIGN.rotate(90, expand=True), {"exif": exif, "quality": 95}
    yield "cmyk.jpg", SIGN.convert("CMYK"), {"quality": 95}
    yield "deep.png", Image.fromarray(grey.astype(np.uint16) * 257), {}
    yield "one bit.tif", SIGN.convert("1", dither=Image.Dither.NONE), {}
    yield "black on clear.png", Image.merge("LA", (Image.new("L", SIGN.size, 0), ink)), {}
    yield "white on clear.png", Image.merge("LA", (Image.new("L", SIGN.size, 255), ink)), {}
    yield "a png.JPG", SIGN, {"format": "PNG"}
    for name in ("看板.webp", "b.avif", "c.bmp", "d.gif"):
        yield name, SIGN, {}


@pytest.mark.parametrize(("name", "image", "settings"), list(saved_forms()), ids=[form[0] for form in saved_forms()])
def test_pictures_as_people_save_them_give_the_same_words(tmp_path, reader, name, image, settings):
    image.save(tmp_path / name, **settings)
    page, clean = reader([tmp_path / name, SIGN])
    assert texts(page) == TEXTS and all(iou(a.box, b.box) > 0.85 for a, b in zip(page.words, clean.words, strict=True))


def test_every_kind_of_source_gives_the_same_page(reader):
    array = np.array(SIGN)
    pages = reader([SIGN, array, torch.from_numpy(array).permute(2, 0, 1), array / 255])
    assert texts(pages[0]) == TEXTS and all(page == pages[0] for page in pages)


def test_a_batch_tensor_gives_packed_words(device):
    blank = Image.new("RGB", SIGN.size, "white")
    batch = torch.from_numpy(np.stack([blank, SIGN])).permute(0, 3, 1, 2).to(device)
    found = TextDetector(device=device).detect_batch(batch)
    assert found.image.tolist() == [1] * 5 and found.line.tolist() == [0, 0, 1, 1, 1] and found.quads.device == device
    expected = [word.quad for word in TextDetector(device="cpu")(SIGN)[0].words]
    assert np.allclose(found.quads.cpu(), expected, atol=0.1)


def test_the_least_score_trades_recall_for_precision():
    image = SIGN.copy()
    ImageDraw.Draw(image).line((0, 40, 360, 55), "grey", 9)
    counts = [len(TextDetector(min_score=score, device="cpu")(image)[0].words) for score in (0, 0.5, 1)]
    assert counts[0] >= counts[1] > counts[2]


def test_enlarging_is_refused_past_the_limit():
    (page,) = TextDetector(min_text_height=4, device="cpu")(Image.new("1", (7000, 6000)))
    assert "past 150 megapixels" in page.error


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"method": "east"}, "unknown method 'east': expected one of combined"),
        ({"reader": "tess"}, "unknown reader"),
        ({"device": "tpu"}, "unknown device"),
        ({"device": "cuda:99"}, "cannot use cuda:99"),
        ({"batch_size": 0}, "at least 1"),
        ({"min_score": 50}, "from 0 to 1"),
        ({"min_text_height": 0.5}, "at least 4"),
        ({"strict": True}, "needs a lexicon"),
        ({"allow": ""}, "no characters"),
    ],
)
def test_a_wrong_setting_names_the_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        TextReader(**settings)


def test_a_wrong_batch_says_what_was_expected(reader):
    with pytest.raises(ValueError, match=r"uint8 tensor of shape \(B, 3, H, W\)"):
        reader.detect_batch(torch.zeros(1, 20, 20, 3))


def test_help_does_not_import_torch():
    code = "import sys, gpu_textdet.cli.main; sys.exit(bool({'torch', 'numba', 'ray'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
