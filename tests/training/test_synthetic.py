import pickle
from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageFont
from shapely import Polygon

from gpu_textdet.training.synthetic import SceneMaker, installed_fonts
from gpu_textdet.training.synthetic.dice import Dice
from gpu_textdet.training.synthetic.geometry import corners, project, random_view, scale_and_shift, warp
from gpu_textdet.training.synthetic.phrases import Phrases
from gpu_textdet.training.synthetic.signs import make_sign
from gpu_textdet.training.synthetic.typesetting import Style, set_line, stack_lines

SIZE = (320, 240)


@pytest.fixture(scope="module")
def scenes():
    maker = SceneMaker([])
    return [maker.make(seed, SIZE) for seed in range(20)]


def words_of(scene):
    return [word for line in scene.lines for word in line.words]


def test_a_seed_gives_one_scene_even_after_pickling(scenes):
    again = pickle.loads(pickle.dumps(SceneMaker([]))).make(3, SIZE)
    assert again.pixels.shape == (240, 320, 3) and again.pixels.dtype == np.uint8
    assert np.array_equal(again.pixels, scenes[3].pixels)
    assert not np.array_equal(again.pixels, scenes[4].pixels)
    for word, first in zip(words_of(again), words_of(scenes[3]), strict=True):
        assert word.text == first.text and np.array_equal(word.characters, first.characters)


def test_characters_nest_in_words_and_words_in_lines(scenes):
    for line in (line for scene in scenes for line in scene.lines):
        # With y pointing down, clockwise on the screen is counter-clockwise to Shapely.
        assert Polygon(line.quad).exterior.is_ccw
        for word in line.words:
            assert word.characters.shape == (len(word.text), 4, 2)
            assert Polygon(line.quad).buffer(1e-6).contains(Polygon(word.quad))
            assert all(Polygon(word.quad).buffer(1e-6).contains(Polygon(quad)) for quad in word.characters)


def test_lines_do_not_overlap(scenes):
    for scene in scenes:
        assert not any(Polygon(a.quad).intersects(Polygon(b.quad)) for a, b in combinations(scene.lines, 2))


def test_most_words_are_legible_and_those_show_whole_in_the_picture(scenes):
    legible = [(scene, word) for scene in scenes for word in words_of(scene) if word.legible]
    assert 0.7 < len(legible) / sum(len(words_of(scene)) for scene in scenes) < 1
    for scene, word in legible:
        assert (word.quad >= 0).all() and (word.quad <= SIZE).all()
        (left, top), (right, bottom) = word.quad.min(0).astype(int), word.quad.max(0).astype(int) + 1
        assert np.ptp(scene.pixels[top:bottom, left:right], axis=(0, 1)).max() >= 10


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("variant", [{}, {"bold": 0.025}, {"dotted": True}, {"stencil": True}])
def test_character_quads_hold_the_warped_ink_tightly(seed, variant):
    dice = Dice(seed)
    lines = [set_line(dice, Phrases([]), Style(None, 48, str.capitalize, **variant), 400, 3) for _ in "ab"]
    stack_lines(dice, lines, [48, 48])
    sign = make_sign(dice, lines, 48, on_panel=False)
    view = scale_and_shift(0.9, 450, 450) @ random_view(dice, sign.letters.size)
    ys, xs = np.nonzero(np.asarray(warp(sign.letters, view, (900, 900))) > 40)
    ink = project(np.linalg.inv(view), np.stack([xs, ys], 1) + 0.5)

    covered = np.zeros(len(ink), bool)
    for box in np.concatenate([word.boxes for line in lines for word in line]):
        inside = ((ink > box[:2] - 0.6) & (ink < box[2:] + 0.6)).all(1)
        covered |= inside
        assert np.abs(corners((*ink[inside].min(0), *ink[inside].max(0))) - corners(box)).max() < 3
    assert covered.all()


@pytest.mark.parametrize("tracking", [-0.08, 0, 0.5])
def test_word_gaps_are_wider_than_letter_gaps(tracking):
    line = set_line(Dice(1), Phrases([]), Style(None, 30, str.upper, tracking=tracking, word_gap=0), 3000, 6)
    letter_gaps = np.concatenate([word.boxes[1:, 0] - word.boxes[:-1, 2] for word in line])
    spans = np.array([(word.boxes[:, 0].min(), word.boxes[:, 2].max()) for word in line])
    assert (spans[1:, 0] - spans[:-1, 1]).min() > letter_gaps.max()


def test_only_text_fonts_are_listed(tmp_path):
    built_in = ImageFont.load_default(20).font_bytes
    for name, content in {"text.ttf": built_in, "dingbats.ttf": built_in, "broken.otf": b"no font"}.items():
        (tmp_path / name).write_bytes(content)
    assert installed_fonts([tmp_path]) == [tmp_path / "text.ttf"]


def test_given_backgrounds_and_words_are_used(tmp_path):
    Image.new("RGB", (50, 40), (0, 200, 0)).save(tmp_path / "green.png")
    maker = SceneMaker([], [tmp_path / "green.png"], ["Zebra", "two words"])
    scenes = [maker.make(seed, SIZE) for seed in range(6)]
    assert "zebra" in {word.text.lower() for scene in scenes for word in words_of(scene)}
    assert any(((scene.pixels[..., 1] > 100) & (scene.pixels[..., 0] < 30)).mean() > 0.3 for scene in scenes)
