import numpy as np
import pytest
import torch
from hypothesis import given
from scipy import ndimage, sparse
from skimage import measure

from gpu_textdet.ops.component_features import describe_components
from gpu_textdet.ops.component_sums import GRID, component_sums
from gpu_textdet.ops.kernels import tensor_forms
from gpu_textdet.ops.labelling import label, label_runs
from gpu_textdet.ops.stroke_width import stroke_widths
from tests.pictures import marks, on, sign


@given(marks())
def test_labels_match_scikit_image(device, planes):
    found, before = label(on(device, planes)).cpu().numpy(), 0
    for plane, labels in zip(planes, found, strict=True):
        expected = measure.label(plane, connectivity=1)
        assert np.array_equal(labels, (expected + before) * (expected > 0))
        before += expected.max()


def test_a_long_winding_path_is_one_component(device):
    plane = np.zeros((301, 301), np.int8)
    plane[:, ::2] = plane[0, 1::4] = plane[-1, 3::4] = 1
    assert label_runs(on(device, plane)).areas.tolist() == [plane.sum()]


@given(marks())
def test_only_pixels_of_like_stroke_width_join(device, planes):
    plane = planes[0]
    widths = np.random.default_rng(plane.size).choice(np.array([1, 3, 4, 30], np.uint8), plane.shape)
    pixel = np.arange(plane.size).reshape(plane.shape)
    a, b = (
        np.r_[rows.ravel(), columns.ravel()]
        for rows, columns in ((pixel[1:], pixel[:, 1:]), (pixel[:-1], pixel[:, :-1]))
    )
    value, width = plane.ravel(), widths.ravel().astype(int)
    joined = (value[a] == value[b]) & (width[a] <= 3 * width[b]) & (width[b] <= 3 * width[a])
    graph = sparse.coo_array((np.ones(joined.sum()), (a[joined], b[joined])), (plane.size,) * 2)
    expected = sparse.csgraph.connected_components(graph, directed=False)[1][value != 0]
    found = label(on(device, plane[None]), on(device, widths[None])).cpu().numpy().ravel()[value != 0]
    assert len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True)))


@given(marks())
def test_sums_match_region_properties(device, planes):
    plane = planes[0]
    tones = np.random.default_rng(1).integers(0, 256, (2, *plane.shape), np.uint8)

    def measured(device):
        found = label_runs(on(device, plane))
        chosen, rows = torch.arange(0, len(found.areas), 2, device=device), torch.arange(len(plane), device=device)
        return found, component_sums(on(device, plane), found, chosen, on(device, tones), rows)

    found, sums = measured(device)
    with tensor_forms(False):
        assert all(torch.equal(a.cpu(), b) for a, b in zip(sums, measured("cpu")[1], strict=True))
    for row, region in enumerate(measure.regionprops(measure.label(plane, connectivity=1))[:20:2]):
        top, left, bottom, right = region.bbox
        assert found.boxes[2 * row].tolist() == [left, top, right, bottom]
        assert found.areas[2 * row] == region.area == sums.grid[row, :, :GRID].sum() / GRID
        own = tones[1][tuple(region.coords.T)].astype(int)
        assert sums.tones[row, 1, 0].tolist() == [own.sum(), np.square(own).sum()]
        # Runs less their links to the row above give the Euler number.
        assert sums.shape[row, 0] - sums.shape[row, 3] == measure.euler_number(region.image, connectivity=1)


def test_sharpness_is_the_share_of_pixels_with_a_strong_gradient(device):
    plane, maps = np.zeros((12, 12), np.int8), np.full((5, 12, 12), 200, np.uint8)
    plane[2:10, 4:8], maps[0, 2:10, 4:8], maps[4] = -1, 50, np.arange(12) == 4
    found, rows = label_runs(on(device, plane)), torch.arange(12, device=device)
    sums = component_sums(on(device, plane), found, rows[:1], on(device, maps), rows)
    described = describe_components(found.boxes, found.areas, sums)
    assert described.sharpness.item() == 0.25 and not described.lighter.item()
    assert described.contrast.item() == pytest.approx(151) and described.stroke.item() == pytest.approx(64 / 24)


@given(marks())
def test_stroke_widths_are_the_same_in_every_form(device, planes):
    planes = planes.repeat(3, 1).repeat(2, 2)
    with tensor_forms(False):
        expected = stroke_widths(torch.from_numpy(planes))
    assert torch.equal(stroke_widths(on(device, planes)).cpu(), expected)


def gradient_ray_widths(ink):
    """Epshtein's transform: from each edge pixel along the gradient to the other side."""
    widths, gradient = np.full(ink.shape, np.inf), np.stack(np.gradient(ndimage.gaussian_filter(ink * 1.0, 1.5)), 2)
    for start in np.argwhere(ink & ~ndimage.binary_erosion(ink)):
        step = gradient[tuple(start)] / np.hypot(*gradient[tuple(start)])
        ray = np.rint(start + np.arange(0, 32, 0.5)[:, None] * step).astype(int).clip(0, np.subtract(ink.shape, 1))
        ray = ray[: ink[tuple(ray.T)].argmin()]
        np.minimum.at(widths, tuple(ray.T), len(ray) / 2 + 0.5)
    return widths


def test_stroke_widths_agree_with_rays_along_the_gradient(device):
    ink = np.asarray(sign(["SWAMP 258"], (600, 150), 100)[0].convert("L")) < 128
    expected = gradient_ray_widths(ink)
    found = stroke_widths(on(device, ink[None].astype(np.int8)))[0].cpu().numpy()
    reached = np.isfinite(expected)
    assert reached.sum() > 0.9 * ink.sum()
    assert (np.abs(found - expected)[reached] <= 2).mean() > 0.85
