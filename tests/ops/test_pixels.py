import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from skimage.transform import integral_image as reference_integral

from gpu_textdet.ops.bands import FIRST_BAND, blur_and_close, grey_bands
from gpu_textdet.ops.gradients import gradient_magnitude, sobel
from gpu_textdet.ops.integral import cell_integrals, integral_image
from gpu_textdet.ops.kernels import tensor_forms
from gpu_textdet.ops.niblack import niblack
from gpu_textdet.ops.pyramid import build_pyramid
from gpu_textdet.ops.resize import resize
from gpu_textdet.ops.strips import ONE, sample_strips
from tests.pictures import greys, on


@given(greys(), st.integers(1, 16), st.sampled_from([0.0, 0.25, 0.7]))
def test_niblack_follows_its_formula(device, grey, radius, k):
    size = (1, 2 * radius + 1, 2 * radius + 1)
    mean, square = (ndimage.uniform_filter(grey.astype(float) ** n, size, mode="nearest") for n in (1, 2))
    offset, bar = grey - mean, np.maximum(k * np.sqrt(np.maximum(square - mean**2, 0)), 4)
    clear = np.abs(np.abs(offset) - bar) > 1e-3
    found = niblack(on(device, grey), [k], radius)[:, 0].cpu().numpy()
    assert np.array_equal(found[clear], (np.sign(offset) * (np.abs(offset) > bar))[clear])


@given(greys())
def test_niblack_is_the_same_in_every_form_even_at_the_threshold(device, grey):
    with tensor_forms(False):
        expected = niblack(torch.from_numpy(grey), [0.25, 0.7])
    assert torch.equal(niblack(on(device, grey), [0.25, 0.7]).cpu(), expected)


@given(greys())
def test_sobel_matches_opencv(device, grey):
    across, down = (
        np.stack(
            [cv2.Sobel(np.ascontiguousarray(one), cv2.CV_16S, *order, borderType=cv2.BORDER_REPLICATE) for one in grey]
        )
        for order in ((1, 0), (0, 1))
    )
    found = sobel(on(device, grey))
    assert np.array_equal(found[0].cpu(), across) and np.array_equal(found[1].cpu(), down)
    expected = np.minimum(np.hypot(across.astype(float), down) / 4 + 1e-9, 255).astype(np.uint8)
    assert np.array_equal(gradient_magnitude(on(device, grey)).cpu(), expected)


@given(greys(), st.integers(1, 60), st.integers(1, 60))
def test_resize_gives_pytorchs_bytes_and_is_near_pillow(device, grey, height, width):
    found = resize(on(device, grey)[:, None], height, width)[:, 0].cpu()
    with tensor_forms(False):
        assert torch.equal(found, resize(torch.from_numpy(grey)[:, None], height, width)[:, 0])
    pillow = np.asarray(Image.fromarray(grey[0]).resize((width, height), Image.Resampling.BILINEAR))
    assert np.abs(found[0].numpy().astype(int) - pillow).max() <= 2


@given(st.integers(1, 130), st.integers(1, 130), st.integers(0, 40))
def test_pyramid_levels_are_halved_ycbcr_whatever_the_padding(device, height, width, padding):
    padded = np.random.default_rng(height).integers(0, 256, (height + padding, width + padding, 3), np.uint8)
    pyramid = build_pyramid(on(device, padded).permute(2, 0, 1)[None], np.array([[width, height]]))
    canvas, above = pyramid.pixels[0].permute(1, 2, 0).cpu().numpy(), None
    for (x, y), (w, h) in zip(pyramid.origins, pyramid.sizes[0], strict=True):
        if not w:
            break
        level = canvas[y : y + h, x : x + w]
        if above is None:
            reference = np.asarray(Image.fromarray(padded[:height, :width]).convert("YCbCr"))
            assert np.abs(level.astype(int) - reference).max() <= 2
        else:
            assert np.array_equal(level, np.asarray(Image.fromarray(above[: 2 * h, : 2 * w]).reduce(2)))
        assert np.array_equal(
            canvas[y - 16 : y + h + 16, x - 16 : x + w + 16], np.pad(level, ((16,), (16,), (0,)), "edge")
        )
        above = level
    assert pyramid.inside.sum() == pyramid.sizes.prod(2).sum()


@given(greys())
def test_integral_images_match_scikit_image(device, grey):
    assert np.array_equal(integral_image(on(device, grey))[0, 1:, 1:].cpu(), reference_integral(grey[0]))
    values = grey[-1].astype(int)
    gradients = (np.abs(ndimage.sobel(values, axis, mode="nearest")) // 4 for axis in (1, 0))
    expected = np.stack([reference_integral(plane)[1::2, 1::2] for plane in (values, *gradients, values**2)], 2)
    assert np.array_equal(cell_integrals(on(device, grey))[-1, 1:, 1:].cpu(), expected)


def test_a_rectangle_is_exact_after_the_integral_wraps(device):
    squares = cell_integrals(torch.full((1, 400, 400), 255, dtype=torch.uint8, device=device))[0, :, :, 3]
    assert squares.min() < 0
    assert squares[-1, -1] - squares[-11, -1] - squares[-1, -11] + squares[-11, -11] == 400 * 255**2


@given(greys())
def test_blur_and_close_match_scipy(device, grey):
    mean = np.rint(ndimage.uniform_filter(np.pad(grey[0], 3, "edge").astype(float), 3))
    assert np.array_equal(blur_and_close(on(device, grey))[0].cpu(), ndimage.grey_closing(mean, 3)[3:-3, 3:-3])


@pytest.mark.parametrize("step", [3, 14, 32, 72, 200])
def test_two_planes_hold_every_band_of_the_papers_formula(device, step):
    grey = np.arange(256, dtype=np.uint8)
    planes = grey_bands(on(device, grey[None, None]), step).squeeze().cpu().numpy()
    for band in range(256 // step + 2):
        expected = (grey > step * (band - 0.75)) & (grey < step * (band + 0.75))
        assert np.array_equal(planes[band % 2] == band + FIRST_BAND, expected)


@given(greys(smallest=2), st.floats(-3.2, 3.2), st.floats(0.3, 2))
def test_strips_match_scipys_bilinear_sampling(device, grey, angle, step):
    dx, dy = np.rint(np.array([np.cos(angle), np.sin(angle)]) * step * ONE).astype(int)
    table = np.array([[len(grey) - 1, 3, 20, 2 * ONE, ONE, dx, dy, 0, 0, grey.shape[2] - 1, grey.shape[1] - 1]])
    found = sample_strips(on(device, grey)[:, None], table, 8, 30)[0].cpu().numpy().astype(int)
    row, column = np.mgrid[:8, :20] / ONE
    at = [1 + column * dy + row * dx, 2 + column * dx - row * dy]
    assert (
        np.abs(found[:, 3:23] - ndimage.map_coordinates(grey[-1].astype(float), at, order=1, mode="nearest")).max()
        < 2.5
    )
    assert not found[:, :3].any() and not found[:, 23:].any()


@pytest.mark.parametrize("op", [niblack, sobel, cell_integrals, blur_and_close, build_pyramid])
def test_a_wrong_dtype_or_shape_says_what_was_expected(op):
    with pytest.raises(ValueError, match=r"expected a torch.uint8 tensor of shape \(B, .*got torch.float32"):
        op(torch.zeros(4, 4))
