"""Pictures for tests."""

import numpy as np
import torch
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont


@st.composite
def greys(draw, smallest=1, largest=45):
    """A batch of (B, H, W) bytes of an awkward shape: noise, flat, extreme or blocky, and maybe not contiguous."""
    shape = draw(st.integers(1, 3)), draw(st.integers(smallest, largest)), draw(st.integers(smallest, largest))
    random = np.random.default_rng(draw(st.integers(0, 1 << 16)))
    kind = draw(st.sampled_from(["noise", "flat", "extreme", "blocky"]))
    grey = random.integers(0, 256, shape, np.uint8)
    if kind == "flat":
        grey[:] = grey[0, 0, 0]
    elif kind == "extreme":
        grey = (grey > 127) * np.uint8(255)
    elif kind == "blocky":
        grey = grey.repeat(4, 1).repeat(3, 2)[:, : shape[1], : shape[2]]
    return np.asfortranarray(grey) if draw(st.booleans()) else grey


def marks(**sizes):
    return greys(**sizes).map(lambda grey: (grey % 3).astype(np.int8) - 1)


def on(device, array):
    return torch.from_numpy(np.asarray(array)).to(device)


def sign(lines=("NO PARKING", "fire exit 24"), size=(360, 200), em=40, ink="black", ground="white", font=None):
    """A picture of lines of text, and the text and box of each word."""
    image = Image.new("RGB", size, ground)
    words = [
        word for row, line in enumerate(lines) for word in write(image, line, (20, 20 + row * 1.6 * em), em, ink, font)
    ]
    return image, words


def write(image, line, corner, em, ink="black", font=None):
    face = ImageFont.truetype(font, em) if font else ImageFont.load_default(em)
    pen, (x, y), words = ImageDraw.Draw(image), corner, []
    for word in line.split():
        pen.text((x, y), word, ink, face)
        words.append((word, pen.textbbox((x, y), word, face)))
        x += face.getlength(word) + 0.4 * em
    return words


def iou(a, b):
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def finds(page, words, least=0.6):
    """Whether the page has these words' boxes, in order, and no others."""
    return len(page.words) == len(words) and all(
        iou(word.box, box) > least for word, (_, box) in zip(page.words, words, strict=True)
    )
