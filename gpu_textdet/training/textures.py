"""Noise and gravel. Their blobs pass for letters by the thousand with a model that has never seen any."""

import numpy as np
import torch

from gpu_textdet.training.examples import Example, text_free
from gpu_textdet.training.synthetic.dice import Dice

_SIZE = (320, 240)


def texture(seed: int) -> Example:
    dice = Dice(seed)
    grain, stretch = dice.choice((1, dice.log_uniform(1, 4), dice.log_uniform(3, 14))), dice.choice((1, 1, 1, 0.5, 2))
    planes = np.stack([dice.clouds(_SIZE, grain, stretch) + dice.clouds(_SIZE, grain * 1.4) for _ in range(3)], 2)
    colourful = dice.choice((0, 0.3, 1))
    tones = (colourful * planes + (1 - colourful) * planes[..., :1]) * dice.log_uniform(12, 110)
    return text_free(torch.from_numpy((tones + dice.uniform(90, 160)).clip(0, 255).astype(np.uint8)))
