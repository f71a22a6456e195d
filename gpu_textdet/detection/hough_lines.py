"""From character candidates to lines, through the extended Hough transform (Tonouchi et al., 3.2, step 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from gpu_textdet.detection.boxes import Boxes, enclose, turn
from gpu_textdet.detection.rows import Segments
from gpu_textdet.detection.windows import Candidates, as_boxes
from gpu_textdet.models.cascade import TEXT_HEIGHT
from gpu_textdet.ops.hough import extended_hough, peak_voters
from gpu_textdet.ops.kernels import kernel

_VOTES_A_MARGIN = 64


@dataclass(frozen=True)
class HoughConfig:
    steepest: float = 42.0
    """This and the next are in degrees."""
    angle_step: float = 3.0
    bin_size: float = 0.18
    """Of ρ, in text heights."""
    gap: float = 2.6
    """A line is cut where its candidates' centres are further apart than this many heights."""
    min_votes: float = 0.9
    """The least sum of a line's candidates' scores."""


def hough_lines(candidates: Candidates, photos: int, extents: Sequence[int], config: HoughConfig) -> Boxes:
    """Each peak's voters, cut at gaps, are rival stretches. The best take their candidates from the rest."""
    angles = np.radians(np.arange(-config.steepest, config.steepest + 1e-6, config.angle_step))
    votes = (candidates.scores * _VOTES_A_MARGIN).long() + 1
    hough = extended_hough(candidates.places, votes, photos, extents, angles, config.bin_size * TEXT_HEIGHT)
    voters = peak_voters(hough, round(config.min_votes * _VOTES_A_MARGIN)).cpu().numpy()
    table = torch.cat([candidates.places, votes[:, None]], 1).cpu().numpy()
    boxes = as_boxes(table[:, :4], table[:, 4] / _VOTES_A_MARGIN)

    along, across = turn(table[voters[:, 0], 2:4] / TEXT_HEIGHT, -angles[voters[:, 1]]).T
    order = np.lexsort((along, voters[:, 2]))
    (member, angle, peak), along, across = voters[order].T, along[order], across[order]
    stretches = Segments(((np.diff(peak, prepend=-1) != 0) | (np.diff(along, prepend=0) > config.gap)).cumsum())
    weight = boxes.score[member]
    total, length = stretches.sum(weight), stretches.max(along) - stretches.min(along) + 1
    # Dense, straight and level stretches come first, or chance diagonals would cut across a paragraph.
    merit = total**1.5 / length**0.5 / (1 + 4 * stretches.spread(across)) * np.cos(angles[angle[stretches.first]])
    ranking = np.argsort(-merit.round(6), kind="stable")
    ranking = ranking[total[ranking] >= config.min_votes]
    owner = _claim(
        ranking, stretches.starts, stretches.count, np.ascontiguousarray(member), boxes.score, config.min_votes
    )
    return _fit_lines(boxes[owner >= 0], Segments(owner[owner >= 0]))


@kernel
def _claim(
    ranking: np.ndarray, starts: np.ndarray, counts: np.ndarray, member: np.ndarray, weight: np.ndarray, least: float
) -> np.ndarray:
    """The stretch that each candidate goes to, or -1. A stretch stands if most of its votes are still free."""
    owner = np.full(len(weight), -1)
    for stretch in ranking:
        own, free, total = member[starts[stretch] : starts[stretch] + counts[stretch]], 0.0, 0.0
        for one in own:
            total += weight[one]
            free += weight[one] * (owner[one] < 0)
        if free >= least and free > 0.7 * total:
            for one in own:
                if owner[one] < 0:
                    owner[one] = stretch
    return owner


def _fit_lines(members: Boxes, groups: Segments) -> Boxes:
    """A line through each group, pulled level if it is short."""
    middle = groups.mean(members.centre, members.score)
    dx, dy = (members.centre - middle[groups.index]).T
    height = members.height[groups.first]
    angle = np.arctan2(groups.sum(members.score * dx * dy), groups.sum(members.score * dx * dx) + 0.7 * height**2)
    along = turn(np.stack([dx, dy], 1), -angle[groups.index]) * (1, 0)
    on_line = middle[groups.index] + turn(along, angle[groups.index])
    centre, size = enclose(groups, on_line, members.size, angle)
    return Boxes(members.image[groups.first], centre, size, angle, 1 - np.exp(-groups.sum(members.score) / 4))
