"""Finding text that is turned on its side or its head, by turning the photos."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.detection.boxes import Boxes, turn
from gpu_textdet.detection.overlaps import keep_best
from gpu_textdet.ops.kernels import to_device

_UPRIGHT_FAVOUR = (1.0, 0.9, 0.85, 0.9)  # NO and ON, or 6 and 9, read well either way


def search_every_way(images: Tensor, sizes: np.ndarray, search: Callable[[Tensor, np.ndarray], Boxes]) -> Boxes:
    """The words of all four quarter turns, in the photos' own frames. Of those in one place, the best stays."""
    found, favour = [], []
    for quarters, bias in enumerate(_UPRIGHT_FAVOUR):
        if quarters:
            images, sizes = _turned_anticlockwise(images, sizes)
        words = search(images, sizes)
        middle = sizes[words.image] / 2
        centre = turn(words.centre - middle, np.array(quarters * np.pi / 2)) + middle[:, :: -1 if quarters % 2 else 1]
        found.append(replace(words, centre=centre, angle=words.angle + quarters * np.pi / 2))
        favour.append(bias * (words.length / words.height) ** 0.15)
    words = type(found[0]).concatenate(found)
    return keep_best(words, words.score * np.concatenate(favour))


def _turned_anticlockwise(images: Tensor, sizes: np.ndarray) -> tuple[Tensor, np.ndarray]:
    """Each photo turned within its own size, so that the padding stays at the right and bottom."""
    width = to_device(np.ascontiguousarray(sizes[:, :1]), images.device)
    column = (width - 1 - torch.arange(images.shape[3], device=images.device)).clamp(min=0)
    return images.gather(3, column[:, None, None].expand(images.shape)).transpose(2, 3), np.ascontiguousarray(
        sizes[:, ::-1]
    )
