"""Scenes as files, for timing."""

from pathlib import Path

from PIL import Image

from gpu_textdet.training.synthetic.scenes import SceneMaker

MEGAPIXEL = (1152, 864)


def save_scenes(folder: Path, count: int) -> list[str]:
    """Megapixel JPEGs in the built-in font, so that every machine times the same pictures."""
    paths = [str(folder / f"{seed}.jpg") for seed in range(count)]
    for seed, path in enumerate(paths):
        Image.fromarray(SceneMaker([]).make(seed, MEGAPIXEL).pixels).save(path, quality=90)
    return paths
