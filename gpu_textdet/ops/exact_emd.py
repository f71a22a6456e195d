"""The exact earth mover's distance between shapes."""

import numpy as np
import torch
from torch import Tensor

from gpu_textdet.ops.contours import SIDE
from gpu_textdet.ops.shape_context import shape_contexts

_PLACE_WEIGHT, _DIRECTION_WEIGHT = 1.2, 0.4


def point_descriptions(points: Tensor) -> Tensor:
    """For (K, P, 3) contour points, (K, P, F) vectors whose Euclidean distance is the ground distance.

    Each joins the point's shape context, as square roots (Hellinger's distance), its place and its direction.
    """
    contexts = (shape_contexts(points) / (points.shape[1] - 1)).sqrt()
    angle = points[..., 2:] * (torch.pi / 128)
    directions = torch.cat([angle.cos(), angle.sin()], 2) * _DIRECTION_WEIGHT
    return torch.cat([contexts, points[..., :2] * (_PLACE_WEIGHT / SIDE), directions], 2)


def exact_emd(a: Tensor, b: Tensor) -> np.ndarray:
    """The (K,) distances between two (K, P, F) sets of equally heavy points.

    That is an assignment problem. Its costs are worked out on the device, and it is solved on the host.

    >>> exact_emd(torch.tensor([[[0.0], [5.0]]]), torch.tensor([[[6.0], [0.0]]]))
    array([0.5])
    """
    from scipy.optimize import linear_sum_assignment  # late, as the import takes a third of a second

    costs = torch.cdist(a, b).cpu().numpy()
    partners = np.array([linear_sum_assignment(cost)[1] for cost in costs], np.int64).reshape(*a.shape[:2], 1)
    return np.take_along_axis(costs, partners, 2).mean((1, 2), dtype=np.float64)
