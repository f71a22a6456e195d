"""Paints the example photos and their labels: `python examples/make.py`.

It needs the Liberation fonts, and two photos that come with scikit-image: a launch pad (SpaceX, public domain) and
a cup of coffee (Rachel Michetti, CC0).
"""

from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from gpu_textdet.training.synthetic import SceneMaker, installed_fonts

SEEDS = (5, 12, 6)
WORDS = """exit entrance library parking station coffee market hotel open closed welcome office garden museum bakery
platform tickets north river street fresh daily books quiet keep clear slow school bridge harbour"""


def scene_maker() -> SceneMaker:
    fonts = [font for font in installed_fonts() if font.name.startswith("Liberation")]
    photos = [Path(skimage.data.data_dir) / name for name in ("rocket.jpg", "coffee.png")]
    return SceneMaker(fonts, photos, *[WORDS.split()] * 20)  # a short list would be filled up with made-up words


if __name__ == "__main__":
    folder, maker = Path(__file__).parent, scene_maker()
    for number, seed in enumerate(SEEDS, 1):
        scene = maker.make(seed, (800, 600))
        Image.fromarray(scene.pixels).save(folder / f"scene_{number}.jpg", quality=88)
        words = (word for line in scene.lines for word in line.words)
        rows = (
            ",".join([*map(str, np.rint(w.quad).astype(int).ravel()), w.text if w.legible else "###"]) for w in words
        )
        (folder / f"gt_scene_{number}.txt").write_text("\n".join(rows) + "\n")
