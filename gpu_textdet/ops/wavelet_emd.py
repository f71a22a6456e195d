"""The wavelet embedding of the earth mover's distance (Shirdhonkar and Jacobs, 2008), as one linear map."""

from functools import cache
from itertools import product

import numpy as np
import torch
from torch import Tensor

_COIFLET_3 = (
    *(-3.459977319727278e-05, -7.0983302506379e-05, 0.0004662169598204029),
    *(0.0011175187708306303, -0.0025745176881367972, -0.009007976136730624),
    *(0.015880544863669452, 0.03455502757329774, -0.08230192710629983),
    *(-0.07179982161915484, 0.42848347637737, 0.7937772226260872),
    *(0.40517690240911824, -0.06112339000297255, -0.06577191128146936),
    *(0.023452696142077168, 0.007782596425672746, -0.003793512864380802),
)


def wavelet_map(side: int, axes: int) -> Tensor:
    """The float64 matrix that takes a flattened histogram with `axes` axes of `side` bins to its embedding.

    The L1 distance of two embeddings follows their histograms' EMD. Coefficients of Coiflets of order 3, with
    periodic edges, come coarsest first as in `pywt.wavedecn`, and those of scale j weigh 2^(-j(1 + axes/2)).
    The second paper misprints that weight.

    >>> near, far = (torch.eye(8).double()[[0, bin]] @ wavelet_map(8, 1) for bin in (1, 4))
    >>> bool(near.diff(dim=0).abs().sum() < far.diff(dim=0).abs().sum())
    True
    """
    if side < 2 or side & (side - 1):
        raise ValueError(f"expected a side that is a power of two, got {side}")
    return torch.from_numpy(_wavelet_map(side, axes).copy())


@cache
def _wavelet_map(side: int, axes: int) -> np.ndarray:
    coarse = np.eye(side**axes).reshape(-1, *[side] * axes)
    blocks: list[np.ndarray] = []
    for scale in reversed(range(side.bit_length() - 1)):
        filters, parts = _filters(2 << scale), []
        for kinds in product((0, 1), repeat=axes):
            part = coarse
            for kind in kinds:  # each product moves its axis to the end, so all end in their old order
                part = np.tensordot(part, filters[kind], (1, 1))
            parts.append(part)
        coarse, weight = parts[0], 2.0 ** (-scale * (1 + axes / 2))
        blocks = [weight * part.reshape(len(part), -1) for part in parts[1:]] + blocks
    return np.hstack([coarse.reshape(len(coarse), -1), *blocks])


def _filters(size: int) -> np.ndarray:
    """(2, size / 2, size): one level's low-pass and high-pass steps."""
    low, tap = np.array(_COIFLET_3), np.arange(len(_COIFLET_3))
    matrices, row = np.zeros((2, size // 2, size)), np.arange(size // 2)[:, None]
    for matrix, taps in zip(matrices, (low, low[::-1] * (-1.0) ** (tap + 1)), strict=True):
        np.add.at(matrix, (row, (2 * row + len(low) // 2 - tap) % size), taps)
    return matrices
