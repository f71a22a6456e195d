import string

import numpy as np
import ot
import pytest
import pywt
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, spatial, stats
from shapely import Polygon

from gpu_textdet.ops.contours import POINTS, SIDE, contour_points, sample_owners
from gpu_textdet.ops.exact_emd import exact_emd, point_descriptions
from gpu_textdet.ops.ink import find_ink
from gpu_textdet.ops.kernels import tensor_forms
from gpu_textdet.ops.kmeans import kmeans
from gpu_textdet.ops.labelling import label_runs
from gpu_textdet.ops.nearest import nearest_l1
from gpu_textdet.ops.quads import quad_intersections
from gpu_textdet.ops.shape_context import contour_histograms, edge_histograms, shape_contexts
from gpu_textdet.ops.wavelet_emd import wavelet_map
from gpu_textdet.training.glyph_sources import from_font
from tests.pictures import marks, on


@pytest.fixture(scope="module")
def points():
    return from_font(None, string.ascii_uppercase).points


@given(marks())
def test_masks_are_the_same_in_every_form(device, planes):
    found = label_runs(on(device, planes[0]))
    with tensor_forms(False):
        expected = sample_owners(label_runs(torch.from_numpy(planes[0])), found.boxes[:30].cpu())
    assert torch.equal(sample_owners(found, found.boxes[:30]).cpu(), expected)


def test_a_mask_shows_its_component_and_not_a_neighbour_within_its_box(device):
    plane = np.zeros((40, 40), np.int8)
    plane[5:33, 5:9] = plane[29:33, 5:33] = plane[10:14, 20:24] = 1
    found = label_runs(on(device, plane))
    mask = (sample_owners(found, found.boxes[:1]) == 0)[0].cpu().numpy()
    plane[10:14, 20:24] = 0
    assert np.array_equal(mask, plane[3:35, 3:35])


def test_contour_points_lie_evenly_round_a_disc_and_face_it(device):
    y, x = np.mgrid[:SIDE, :SIDE] - 15.5
    disc = np.hypot(x, y) < 12
    px, py, direction = contour_points(on(device, disc[None]))[0].cpu().numpy().astype(int).T
    assert (ndimage.binary_dilation(disc) & ~disc)[py, px].all()
    inwards = np.arctan2(15.5 - py, 15.5 - px)
    assert np.cos(direction * np.pi / 128 - inwards).min() > 0.95
    assert np.ptp(np.histogram(inwards[::2], 4, (-np.pi, np.pi))[0]) <= 1


def test_shape_contexts_count_the_other_points_by_ring_and_sector(device, points):
    found = shape_contexts(points[:1].to(device), 2, 4)[0].cpu().numpy()
    xy = points[0, :, :2].numpy().astype(float)
    dx, dy = (xy - xy[0]).T
    others = np.hypot(dx, dy) > 0
    sector = (np.degrees(np.arctan2(dy, dx)) + 45.001) % 360
    expected = np.histogram2d(np.hypot(dx, dy)[others], sector[others], [[0, 19.2, 99], np.arange(0, 361, 90)])[0]
    assert np.array_equal(found[0], expected.ravel())


def test_histograms_sum_to_one_and_tell_straight_from_round(device, points):
    both = contour_histograms(points[[7, 14]].to(device)).view(2, 2, 18).cpu()  # H and O
    assert torch.allclose(both.sum(2), torch.ones(2, 2))
    along_axes = both[:, 1, [0, 4, 5, 9, 13, 14]].sum(1)
    assert along_axes[0] > 0.75 and along_axes[1] < 0.65
    assert (edge_histograms(points.to(device)).sum((1, 2, 3)) == 1).all()


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize(("side", "axes"), [(32, 1), (4, 2), (8, 3)])
def test_the_linear_map_matches_pywavelets(side, axes):
    histogram = np.random.default_rng(0).random((side,) * axes)
    coarse, *details = pywt.wavedecn(histogram, "coif3", "periodization", side.bit_length() - 1)
    weighted = [2 ** (-j * (1 + axes / 2)) * level[key] for j, level in enumerate(details) for key in sorted(level)]
    expected = np.concatenate([part.ravel() for part in (coarse, *weighted)])
    assert np.allclose(histogram.ravel() @ wavelet_map(side, axes).numpy(), expected)


def test_the_embedding_ranks_pairs_as_exact_emd_does(points):
    histograms = edge_histograms(points[:14]).flatten(1).double()
    steps = np.abs(np.indices((8, 8, 8)).reshape(3, -1, 1) - np.indices((8, 8, 8)).reshape(3, 1, -1))
    ground = np.sqrt(steps[0] ** 2 + steps[1] ** 2 + np.minimum(steps[2], 8 - steps[2]) ** 2)
    exact = [
        ot.emd2(histograms[a].numpy(), histograms[b].numpy(), ground)
        for a, b in zip(*np.triu_indices(14, 1), strict=True)
    ]
    assert stats.spearmanr(torch.pdist(histograms @ wavelet_map(8, 3), p=1), exact).statistic > 0.8


def test_exact_emd_matches_pot(device, points):
    described = point_descriptions(points[:8].to(device))
    even, sets = np.full(POINTS, 1 / POINTS), described.cpu().numpy()
    expected = [ot.emd2(even, even, spatial.distance.cdist(sets[row], sets[row + 4])) for row in range(4)]
    assert exact_emd(described[:4], described[4:]) == pytest.approx(expected, abs=1e-4)


@given(st.integers(0, 9), st.integers(1, 300), st.integers(1, 20))
def test_nearest_neighbours_match_scipy_with_ties_to_the_earlier(device, queries, vectors, count):
    a, b = (np.random.default_rng(n).integers(-20, 20, (n, 12)).astype(np.float32) for n in (queries, vectors))
    distances, rows = nearest_l1(on(device, a), on(device, b), count)
    every = spatial.distance.cdist(a, b, "cityblock")
    assert np.array_equal(rows.cpu(), every.argsort(1, kind="stable")[:, :count])
    assert np.array_equal(distances.cpu(), np.sort(every, 1)[:, :count])


def test_kmeans_keeps_one_row_of_each_clump():
    rows = torch.tensor([[0.0], [0.1], [0.2], [5.0], [5.1], [5.2]])
    assert kmeans(rows, 2).tolist() == [1, 4]


@pytest.mark.parametrize(
    ("ink", "ground"),
    [((40, 128, 128), (200, 128, 128)), ((220, 128, 128), (90, 128, 128)), ((120, 90, 200), (120, 150, 90))],
)
def test_ink_is_found_in_any_colour_and_under_a_shadow(device, ink, ground):
    expected = np.zeros((48, 140), bool)
    expected[6:42, 20:120] = np.arange(100) % 16 < 6
    strip = np.where(expected, np.reshape(ink, (3, 1, 1)), np.reshape(ground, (3, 1, 1))).astype(float)
    strip[0] *= np.linspace(1, 0.6, 140)
    owner = np.where((np.arange(140) >= 16) & (np.arange(140) < 126), 0, -1)
    found = find_ink(on(device, strip.astype(np.uint8)), on(device, owner), on(device, [16]), on(device, [126]), 6)
    assert np.array_equal(found.cpu(), expected)


@given(st.integers(0, 1 << 16))
def test_quad_overlaps_match_shapely(seed):
    random = np.random.default_rng(seed)
    angles = np.sort(random.uniform(0, 2 * np.pi, (2, 4)))
    a, b = np.stack([np.cos(angles), np.sin(angles)], 2) + random.normal(0, 0.3, (2, 1, 2))
    assert quad_intersections(a[None], b[None, ::-1])[0] == pytest.approx(Polygon(a).intersection(Polygon(b)).area)
