from dataclasses import replace

import numpy as np
import pytest
import torch

from gpu_textdet.detection.components import find_components
from gpu_textdet.detection.hough_lines import HoughConfig, hough_lines
from gpu_textdet.detection.methods import BAND_LINES, COLOUR_LINES, STROKE_LINES
from gpu_textdet.detection.windows import Candidates, Sheet, shrinkage
from gpu_textdet.models.bundle import Models
from gpu_textdet.ops.integral import cell_integrals
from gpu_textdet.ops.pyramid import build_pyramid
from tests.pictures import on, sign


@pytest.fixture
def pyramid(device):
    return build_pyramid(on(device, np.array(sign(size=(420, 300))[0])).permute(2, 0, 1)[None])


@pytest.mark.parametrize("lines", [COLOUR_LINES, STROKE_LINES, BAND_LINES])
def test_tiles_change_no_component(device, pyramid, lines):
    models = Models.load().to(device)
    whole = find_components(pyramid, lines.components, models)
    tiled = find_components(pyramid, replace(lines.components, tile_pixels=180**2), models)
    assert len(whole) > 20 and np.array_equal(whole.box, tiled.box)
    assert whole.score == pytest.approx(tiled.score, abs=1e-4)


def test_a_stand_in_verifier_sees_painted_rectangles(device):
    image = torch.full((1, 3, 40, 90), 220, dtype=torch.uint8, device=device)
    image[..., 10:30, 10:16] = image[..., 12:28, 50:60] = 20
    models = replace(Models.load().to(device), component_verifier=lambda features: features[:, 0] * 0 + 9)
    found = find_components(build_pyramid(image), COLOUR_LINES.components, models)
    assert found[found.value < 0].box.tolist() == [[10, 10, 16, 30], [50, 12, 60, 28]]


@pytest.mark.parametrize("coarse_only", [False, True])
def test_windows_cover_every_scale_and_know_their_place(pyramid, coarse_only):
    sheet = Sheet.of(pyramid, coarse_only)
    places = sheet.places(sheet.windows(cell_integrals(sheet.grey), 0).position).cpu().numpy()
    assert set(places[:, 1]) == set(range(2 * coarse_only, 2 * len(pyramid.origins)))
    centres = places[:, 2:] * shrinkage(places[:, 1:2])
    assert (centres > 0).all() and (centres < (420, 300)).all()
    assert len(sheet.windows(cell_integrals(sheet.grey), 3).position) < len(places)


def lines_of(device, rows):
    candidates = Candidates(on(device, np.array(rows)), torch.ones(len(rows), device=device))
    lines = hough_lines(candidates, 1, [900] * 4, HoughConfig())
    return lines[np.lexsort((lines.centre[:, 0], lines.height))]


def test_neighbouring_lines_of_different_sizes_come_apart_though_their_windows_overlap(device):
    small, large = [(0, 0, x, 100) for x in range(50, 200, 12)], [(0, 2, x, 56) for x in range(25, 100, 12)]
    lines = lines_of(device, small + large)
    assert lines.height.tolist() == pytest.approx([13.5, 27]) and lines.centre[:, 1].tolist() == [100, 112]


def test_a_tilted_line_keeps_its_angle_and_is_cut_at_a_gap(device):
    lines = lines_of(device, [(0, 0, x, 20 + round(x * 0.4)) for x in [*range(0, 120, 12), *range(240, 360, 12)]])
    assert lines.angle == pytest.approx([np.arctan(0.4)] * 2, abs=0.02)
    assert lines.centre[:, 0] == pytest.approx([54, 294], abs=1)


def test_a_paragraph_gives_its_rows_and_no_diagonals(device):
    lines = lines_of(device, [(0, 0, x, y) for y in range(20, 200, 18) for x in range(10, 150, 10)])
    assert sorted(lines.centre[:, 1]) == list(range(20, 200, 18)) and not lines.angle.any()
