import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage.feature import graycomatrix
from skimage.transform import hough_line

from gpu_textdet.ops.cohog import FLAT, OFFSETS, cohog, cohog_scores, orientations
from gpu_textdet.ops.haar import UNIT, haar_features, joint_haar_scores, measure_windows
from gpu_textdet.ops.hough import extended_hough, peak_voters
from gpu_textdet.ops.integral import cell_integrals
from tests.pictures import greys, on

FEATURES = np.array(
    [
        (0, 2, 0, 0, 5, 10, 0, 0, 10, 10),
        (0, 3, 2, 4, 8, 6, 2, 2, 8, 8),
        (1, 0, 1, 1, 4, 9, 1, 1, 4, 9),
        (2, 9, 3, 3, 6, 6, 0, 0, 9, 9),
    ]
)


def windows_of(device, grey):
    """The first window of each picture, and its last."""
    integrals = cell_integrals(on(device, grey))
    grid = torch.arange(integrals.shape[:3].numel(), device=device).view(integrals.shape[:3])
    return integrals, measure_windows(integrals, torch.cat([grid[:, 0, 0], grid[:, -11, -11]]))


@given(greys(smallest=20))
def test_haar_features_are_rectangle_sums_over_the_contrast(device, grey):
    integrals, windows = windows_of(device, grey)
    values = grey[0].astype(int)
    channels = [values, *(np.abs(ndimage.sobel(values, axis, mode="nearest")) // 4 for axis in (1, 0))]
    spread, sign = max(int(values[:20, :20].std() * 400 + 1e-6), 1), windows.sign[0].item()
    assert windows.spread[0] == spread
    found = haar_features(integrals, windows, on(device, FEATURES))[0].tolist()
    for (channel, weight, *corners), value in zip(FEATURES, found, strict=True):
        inner, outer = (channels[channel][t:b, x:r].sum() for x, t, r, b in 2 * np.reshape(corners, (2, 4)))
        assert value == (weight * inner - outer) * (1 if channel else sign) * UNIT // spread


def test_dark_and_light_text_give_the_same_features(device):
    grey = np.random.default_rng(0).integers(0, 256, (1, 20, 20), np.uint8)
    found = haar_features(*windows_of(device, np.concatenate([grey, 255 - grey])), on(device, FEATURES))
    assert torch.equal(found[0], found[1])


@given(greys(smallest=20))
def test_four_thresholded_features_index_a_table(device, grey):
    integrals, windows = windows_of(device, grey)
    features = on(device, np.concatenate([FEATURES, FEATURES[::-1]]))
    values = haar_features(integrals, windows, features).cpu().numpy()
    thresholds, tables = values[0] + np.arange(8) % 2, np.random.default_rng(0).integers(-999, 999, (2, 16))
    codes = (values >= thresholds).reshape(-1, 2, 4) @ [1, 2, 4, 8]
    found = joint_haar_scores(integrals, windows, features, on(device, thresholds), on(device, tables))
    assert found.tolist() == (tables[0, codes[:, 0]] + tables[1, codes[:, 1]]).tolist()


def test_a_window_off_the_picture_is_refused():
    with pytest.raises(ValueError, match="wholly on the picture"):
        measure_windows(cell_integrals(torch.zeros(1, 20, 20, dtype=torch.uint8)), torch.tensor([1]))


@given(greys())
def test_orientations_are_eighths_of_a_turn(device, grey):
    down, across = (ndimage.sobel(grey[0].astype(float), axis, mode="nearest") for axis in (0, 1))
    eighths = np.arctan2(down, across) / (np.pi / 4)
    expected = np.where(np.maximum(abs(down), abs(across)) < 16, FLAT, np.rint(eighths) % 8)
    clear = np.abs(eighths % 1 - 0.5) > 0.01
    assert np.array_equal(orientations(on(device, grey))[0].cpu().numpy()[clear], expected[clear])


@given(greys(largest=24))
def test_cohog_matches_co_occurrence_matrices(device, grey):
    labels = np.ascontiguousarray(grey % 9)
    found = cohog(on(device, labels), (2, 2))[0].sum((0, 1)).cpu().numpy()
    assert len(OFFSETS) == 31
    for counts, (dx, dy) in zip(found, OFFSETS, strict=True):
        assert np.array_equal(
            counts, graycomatrix(labels[0], [np.hypot(dx, dy)], [np.arctan2(dy, dx)], 9)[:8, :8, 0, 0]
        )


@given(greys(largest=24), st.integers(1, 4), st.integers(1, 3))
def test_fused_scores_equal_descriptor_times_weights(device, grey, rows, columns):
    labels = on(device, grey % 9)
    weights = on(device, np.random.default_rng(0).integers(-64, 64, (rows, columns, 31, 8, 8)) / 64).float()
    assert torch.equal(cohog_scores(labels, weights), (cohog(labels, (rows, columns)) * weights).flatten(1).sum(1))


def test_at_one_scale_hough_votes_match_scikit_image(device):
    image = np.random.default_rng(0).random((40, 50)) < 0.02
    y, x = np.nonzero(image)
    angles, candidates = np.array([-0.6, -0.2, 0.0, 0.3]), np.stack([0 * x, 0 * x, x, y], 1)
    found = extended_hough(on(device, candidates), on(device, 0 * x + 1), 1, [90], angles, 1.0).accumulator[0].cpu()
    expected, _, distances = hough_line(image, angles + np.pi / 2)
    # Fixed point may round a vote on the border of two bins the other way.
    assert np.abs(found[:, distances.astype(int) + 93].numpy() - expected.T).sum() <= 2
    assert found.sum() == 4 * len(x)


def test_peaks_keep_sizes_and_photos_apart(device):
    row = [(0, 0, x, 20) for x in (10, 25, 40)]
    candidates = on(device, [*row, (0, 1, 55, 20), (1, 0, 55, 20)])
    hough = extended_hough(candidates, on(device, [1] * 5), 2, [100, 100], np.array([-0.5, 0.0, 0.5]), 2.0)
    assert peak_voters(hough, 3)[:, :2].tolist() == [[0, 1], [1, 1], [2, 1]]
