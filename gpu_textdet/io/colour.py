"""From any of Pillow's modes to 8-bit RGB, keeping the text visible."""

import numpy as np
from PIL import Image

_GROUNDS = (255, 0, 128)
_CLEAR_CONTRAST = 96
_FULL_SCALES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))


def to_rgb(image: Image.Image) -> np.ndarray:
    """(H, W, 3) uint8 pixels. The image is left as it is."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_deep_grey_to_bytes(np.asarray(image)))
    elif image.has_transparency_data:
        image = _flatten(image.convert("LA") if image.mode == "La" else image)
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _deep_grey_to_bytes(samples: np.ndarray) -> np.ndarray:
    """Cameras put 10 to 14 bits in a 16-bit file, so white is the smallest usual full scale that fits."""
    grey = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=0, neginf=0)
    grey -= min(grey.min(), 0)
    peak = float(grey.max())
    full_scales = (1,) if samples.dtype.kind == "f" else _FULL_SCALES
    grey *= 255 / next((scale for scale in full_scales if peak <= scale), peak)
    return np.rint(grey, out=grey).astype(np.uint8)


def _flatten(image: Image.Image) -> Image.Image:
    """Lay the image on white, black or grey: whichever hides least of what borders on transparency."""
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    alpha, grey = np.asarray(image.getchannel("A")), np.asarray(image.convert("L"))
    rim = np.bincount(grey[:, 1:][alpha[:, 1:] > alpha[:, :-1]], minlength=256)
    ground = min(_GROUNDS, key=lambda level: rim @ (_CLEAR_CONTRAST - abs(np.arange(256) - level)).clip(0))
    flat = Image.new("RGB", image.size, (ground,) * 3)
    flat.paste(image, mask=image)
    return flat
