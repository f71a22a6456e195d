"""What light, a lens, a sensor and JPEG do to a scene."""

import io

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from gpu_textdet.training.synthetic.dice import Dice


def photograph(dice: Dice, scene: Image.Image, trace: Image.Image) -> tuple[Image.Image, Image.Image]:
    """The photo of a scene, and its `trace` (how much text changed each pixel) dimmed and blurred alike."""
    size = scene.size
    # RGBX, because Pillow would treat the trace in RGBA as opacity.
    stack = Image.merge("RGBX", (*scene.split(), trace))
    if dice.chance(0.8):
        stack = ImageChops.multiply(stack, Image.merge("RGBX", [_illumination(dice, size)] * 4))
    if dice.chance(0.2):
        # Glare veils the picture in white and so takes contrast from the text.
        veil = Image.fromarray(dice.clouds(size, max(size) / 4).clip(0, 2) ** 2 * 50).convert("L")
        stack.paste((255, 255, 255, 0), mask=veil)
    if dice.chance(0.08):
        stack = stack.filter(ImageFilter.BoxBlur(dice.sample([0.3, dice.uniform(1, 2.5)], 2)))
    elif dice.chance(0.5):
        stack = stack.filter(ImageFilter.BoxBlur(dice.log_uniform(0.15, 1.5)))
    scene, trace = stack.convert("RGB"), stack.getchannel("X")
    if dice.chance(0.25):
        scene = Image.blend(scene.filter(ImageFilter.BoxBlur(dice.uniform(1, 2))), scene, dice.uniform(1.3, 2.2))
    if dice.chance(0.75):
        noise = Image.fromarray(128.5 + dice.noise(*size[::-1]) * dice.log_uniform(1, 7)).convert("L")
        scene = ImageChops.add(scene, noise.convert("RGB"), offset=-128)
    return compress(dice, scene) if dice.chance(0.8) else scene, trace


def compress(dice: Dice, scene: Image.Image) -> Image.Image:
    file = io.BytesIO()
    scene.save(file, "JPEG", quality=int(dice.triangular(30, 96, 88)))
    return Image.open(file)


def _illumination(dice: Dice, size: tuple[int, int]) -> Image.Image:
    light = dice.triangular(0.6, 1.1, 1) + dice.uniform(0.02, 0.14) * dice.clouds(size, max(size) / 2.5)
    if dice.chance(0.25):
        shade = np.clip(dice.ramp(size) / dice.log_uniform(2, 60), 0, 1)
        light *= 1 - dice.uniform(0.2, 0.55) * shade
    return Image.fromarray(255 * light).convert("L")
