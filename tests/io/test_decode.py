import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from gpu_textdet.io import decode
from gpu_textdet.io.decode import FORMATS, UnreadablePicture, load_picture, read_orientation, source_path

NOISE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
BAR = np.full((48, 64), 255, np.uint8)
BAR[8:16, 8:40] = 0


def saved(tmp_path, image, format, **settings):
    path = tmp_path / "看板 [1].PnG"
    image.save(path, format, **settings)
    return path


def exif(orientation):
    tags = Image.Exif()
    tags[274] = orientation
    return tags


def assert_shows(picture, grey, tolerance=0):
    assert picture.pixels.dtype == np.uint8 and picture.pixels.flags.c_contiguous
    assert picture.pixels.shape == (*grey.shape, 3) == (picture.height, picture.width, 3)
    assert np.abs(picture.pixels.astype(int) - grey[..., None]).max() <= tolerance


@pytest.mark.parametrize(
    ("format", "mode"),
    [(format, "RGB") for format in FORMATS]
    + [("PNG", mode) for mode in ("1", "L", "LA", "P", "RGBA")]
    + [("JPEG", "CMYK"), ("JPEG", "L"), ("TIFF", "CMYK"), ("TIFF", "LAB"), ("TIFF", "1"), ("BMP", "1")],
)
def test_every_format_and_mode_whatever_the_extension(tmp_path, format, mode):
    image = Image.fromarray(BAR).convert("RGB").convert(mode)
    assert_shows(load_picture(image), BAR, 2)
    assert_shows(load_picture(saved(tmp_path, image, format)), BAR, 40)


def test_a_phones_mpo_gives_its_first_frame(tmp_path):
    path = saved(tmp_path, Image.fromarray(BAR), "MPO", save_all=True, append_images=[Image.new("L", (8, 8))])
    assert_shows(load_picture(path), BAR, 4)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WebP", "AVIF", "TIFF"])
def test_exif_rotation(tmp_path, format, orientation):
    path = saved(tmp_path, Image.fromarray(BAR), format, exif=exif(orientation))
    reference = Image.fromarray(BAR)
    reference.getexif()[274] = orientation
    shown = np.asarray(ImageOps.exif_transpose(reference))
    assert_shows(load_picture(path), shown, 40)
    assert_shows(load_picture(path, as_stored=True), BAR, 40)
    with path.open("rb") as file:
        assert_shows(load_picture(Image.open(file)), shown, 40)
    with Image.open(path) as image:
        assert_shows(load_picture(image), shown, 40)
    x, y = read_orientation(path).turn_point(8.5, 8.5, 64, 48)
    assert shown[int(y), int(x)] == 0
    assert read_orientation(path).inverse().turn_point(x, y, *shown.shape[::-1]) == (8.5, 8.5)


def test_broken_exif_is_passed_over(tmp_path):
    assert_shows(load_picture(saved(tmp_path, Image.fromarray(BAR), "PNG", exif=b"Exif\0\0junk")), BAR)


@pytest.mark.parametrize(
    ("dtype", "white"),
    [("<u2", 65535), (">u2", 65535), ("<u2", 4095), ("<u2", 255), ("i4", 2**30), ("f4", 1), ("f4", 255)],
)
def test_deep_grey_keeps_its_tones(tmp_path, dtype, white):
    ramp = np.arange(256).reshape(16, 16)
    image = Image.fromarray((ramp * (white / 255)).astype(dtype))
    assert_shows(load_picture(saved(tmp_path, image, "TIFF")), ramp, 1)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("inks", "ground"), [((0, 0), 255), ((255, 255), 0), ((0, 255), 128)])
def test_text_on_a_transparent_ground_stays_visible(tmp_path, mode, inks, ground):
    layers, expected = np.zeros((20, 20, 4), np.uint8), np.full((20, 20), ground)
    for place, ink in zip([np.s_[2:12, 2:18], np.s_[15:17, 2:4]], inks, strict=True):
        layers[place], expected[place] = (ink, ink, ink, 255), ink
    assert_shows(load_picture(saved(tmp_path, Image.fromarray(layers).convert(mode), "PNG")), expected)
    assert_shows(load_picture(layers), expected)


def test_a_large_jpeg_is_decoded_only_as_finely_as_needed(tmp_path):
    path = saved(tmp_path, Image.new("RGB", (800, 400)), "JPEG", exif=exif(6))
    picture = load_picture(path, lambda width, height: 90 / width)
    assert (picture.width, picture.height, picture.pixels.shape) == (400, 800, (200, 100, 3))
    with Image.open(path) as image:
        load_picture(image, lambda width, height: 0.1)
        assert image.size == (800, 400) and image.getexif()[274] == 6


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("share", [0.01, 0.5])
@pytest.mark.parametrize("format", FORMATS)
def test_a_cut_off_file(tmp_path, format, share):
    path = saved(tmp_path, Image.fromarray(NOISE), format)
    path.write_bytes(path.read_bytes()[: max(16, int(path.stat().st_size * share))])
    with pytest.raises(UnreadablePicture, match=f"cut off or damaged {format}"):
        load_picture(path)


def test_other_bad_files_name_their_cause(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "page").write_text("<html></html>")
    Image.fromarray(BAR).save(tmp_path / "other", "PPM")
    causes = {
        "empty": "empty",
        "page": "not an image",
        "other": "not an image",
        "gone": "no such",
        "": "folder",
    }
    for name, cause in causes.items():
        with pytest.raises(UnreadablePicture, match=cause):
            load_picture(tmp_path / name)


def test_the_limit_is_applied_from_the_header(tmp_path):
    path = saved(tmp_path, Image.fromarray(BAR), "PNG")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 20_000, 8_000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(UnreadablePicture, match="20000x8000 pixels is over the limit of 150 megapixels"):
        load_picture(path)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("format", "settings"), [(f, {}) for f in FORMATS] + [("TIFF", {"compression": "tiff_lzw"})])
def test_pillows_lower_limit_can_be_lifted(tmp_path, monkeypatch, format, settings):
    path = saved(tmp_path, Image.fromarray(BAR), format, **settings)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", BAR.size - 1)
    monkeypatch.setattr(decode, "MAX_MEGAPIXELS", (BAR.size + 1) / 1e6)
    decode.lift_pillows_limit()
    assert_shows(load_picture(path), BAR, 40)


def test_arrays_and_tensors():
    tensor = torch.from_numpy(NOISE).permute(2, 0, 1)
    for source in (NOISE, np.asfortranarray(NOISE), NOISE / 255, tensor, (tensor / 255).requires_grad_()):
        assert np.array_equal(load_picture(source).pixels, NOISE)
        assert source_path(source) is None
    for source in (BAR, BAR[..., None], torch.from_numpy(BAR)[None], torch.from_numpy(BAR / 255).bfloat16()):
        assert_shows(load_picture(source), BAR)
    assert load_picture(NOISE).pixels.base is NOISE


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        (np.zeros((3, 8, 8), np.uint8), ValueError, r"\(H, W, 1\|3\|4\), got \(3, 8, 8\)"),
        (np.zeros((0, 8), np.uint8), ValueError, "shape"),
        (torch.zeros(8, 8, 3), ValueError, r"\(1\|3\|4, H, W\)"),
        (torch.zeros(1, 3, 8, 8), ValueError, "shape"),
        (np.zeros((8, 8), np.int64), TypeError, "uint8.*got int64"),
        (np.full((8, 8), 255.0), ValueError, "from 0 to 1, got 255"),
        (np.full((8, 8), np.nan), ValueError, "got NaN"),
        (None, TypeError, "expected a path"),
    ],
)
def test_wrong_values_say_what_was_expected(source, error, message):
    with pytest.raises(error, match=message):
        load_picture(source)
