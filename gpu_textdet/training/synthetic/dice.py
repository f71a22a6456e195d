"""The one source of randomness in a scene."""

import math
import random

import numpy as np
from PIL import Image


class Dice(random.Random):
    """`random.Random`, which is quicker than NumPy for single draws, plus the draws that scenes need."""

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return math.exp(self.uniform(math.log(low), math.log(high)))

    def noise(self, *shape: int) -> np.ndarray:
        """White noise with a mean of 0 and a spread of 1."""
        return np.random.default_rng(self.getrandbits(63)).standard_normal(shape, dtype=np.float32)

    def clouds(self, size: tuple[int, int], grain: float, stretch: float = 1) -> np.ndarray:
        """Smooth (H, W) noise whose blobs are `grain` pixels high and `stretch` times as wide."""
        coarse = self.noise(int(size[1] / grain) + 2, int(size[0] / grain / stretch) + 2)
        return np.asarray(Image.fromarray(coarse).resize(size, Image.Resampling.BILINEAR))

    def ramp(self, size: tuple[int, int]) -> np.ndarray:
        """(H, W) signed distances in pixels from a random line through the picture."""
        xs, ys = (np.arange(side, dtype=np.float32) - self.uniform(0, side) for side in size)
        angle = self.uniform(0, math.tau)
        return xs * math.cos(angle) + ys[:, None] * math.sin(angle)
