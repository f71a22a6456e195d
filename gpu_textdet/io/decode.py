"""From a file, a PIL image, an array or a tensor to RGB pixels."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, BinaryIO, TypeAlias

import numpy as np
from PIL import (  # noqa: F401 - importing a plugin registers its format
    AvifImagePlugin,
    BmpImagePlugin,
    ExifTags,
    GifImagePlugin,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from gpu_textdet.errors import InputError
from gpu_textdet.io.colour import to_rgb
from gpu_textdet.io.files import open_file, record_path, split_page
from gpu_textdet.io.unreadable import UnreadablePicture

if TYPE_CHECKING:
    import torch

Source: TypeAlias = "str | os.PathLike[str] | Image.Image | np.ndarray | torch.Tensor"
ScaleFor: TypeAlias = Callable[[int, int], float]

FORMATS = ("JPEG", "PNG", "WebP", "AVIF", "TIFF", "BMP", "GIF")
MAX_MEGAPIXELS = 150
_OVER_LIMIT = f"over the limit of {MAX_MEGAPIXELS} megapixels"
_THUMBNAIL_OR_MASK = 0b101


@dataclass(frozen=True)
class Picture:
    """`pixels` is (h, w, 3) uint8 RGB, C-contiguous and maybe read-only. It covers the whole picture,
    but a JPEG's may be fewer than the full `width` and `height`."""

    pixels: np.ndarray
    width: int
    height: int


@dataclass(frozen=True)
class Orientation:
    """How a viewer turns the stored pixels: it swaps the axes, then mirrors them."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.swap else (width, height)

    def inverse(self) -> Orientation:
        return Orientation(True, self.mirror_y, self.mirror_x) if self.swap else self

    def turn_pixels(self, pixels: np.ndarray) -> np.ndarray:
        pixels = pixels.swapaxes(0, 1) if self.swap else pixels
        return np.ascontiguousarray(pixels[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1])

    def turn_point(self, x: float, y: float, width: int, height: int) -> tuple[float, float]:
        """Where a point of a `width` by `height` picture lies once the picture is turned."""
        if self.swap:
            x, y, width, height = y, x, height, width
        return (width - x if self.mirror_x else x), (height - y if self.mirror_y else y)


UPRIGHT = Orientation()
_EXIF_ORIENTATIONS = {
    tag: Orientation(swap=tag > 4, mirror_x=tag in (2, 3, 6, 7), mirror_y=tag in (3, 4, 7, 8)) for tag in range(1, 9)
}


def lift_pillows_limit() -> None:
    """Let `MAX_MEGAPIXELS` decide. It changes the whole process, so only a process of our own calls it."""
    Image.MAX_IMAGE_PIXELS = round(2e6 * MAX_MEGAPIXELS)  # Pillow 13 allows an AVIF half of this


def source_path(source: Source) -> str | None:
    """The path of a file as its record gives it, and None for a picture in memory."""
    return record_path(source) if isinstance(source, str | os.PathLike) else None


def load_picture(source: Source, scale_for: ScaleFor | None = None, *, as_stored: bool = False) -> Picture:
    """The picture as a viewer shows it, or without its EXIF rotation if `as_stored`.

    A path may be a URL, a shard's member (`shard.tar/a.jpg`) or a TIFF's page (`scan.tif#page=2`).
    `scale_for(width, height)` is the scale at which the caller will work: a JPEG file is decoded only as
    finely as that needs. Arrays are (H, W) or (H, W, 1|3|4), tensors (H, W) or (1|3|4, H, W), and both
    are uint8, or float from 0 to 1.
    """
    if isinstance(source, str | os.PathLike):
        with _opened(source) as image:
            return _decode(image, scale_for, as_stored)
    if isinstance(source, Image.Image):
        with _naming_damage(source.format or "image"):
            _check_size(*source.size)
            return _decode(source, None, as_stored)  # no draft: it would shrink the caller's image
    pixels = _array_pixels(source)
    return Picture(pixels, pixels.shape[1], pixels.shape[0])


def read_orientation(path: str | os.PathLike[str]) -> Orientation:
    """How a viewer turns this file's pixels."""
    with _opened(path) as image:
        return _orientation(image)


def page_numbers(path: str | os.PathLike[str]) -> list[int]:
    """The pages of a TIFF, counted from 1. Any other file has one, even if it is unreadable."""
    with suppress(UnreadablePicture), open_file(path) as file, _naming_damage("TIFF"):
        return _tiff_pages(TiffImagePlugin.TiffImageFile(file))
    return [1]


@contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    _, page = split_page(os.fsdecode(path))
    with open_file(path) as file:
        name = _sniff_format(file)
        with _naming_damage(name):
            # Not `Image.open`: its own size limit can be changed only for the whole process.
            image = Image.OPEN[name.upper()][0](file, "")
            if page is not None:
                try:
                    image.seek(page - 1)
                except EOFError:
                    raise UnreadablePicture(f"no page {page} in this file") from None
            elif name == "TIFF" and image.is_animated and len(page_numbers(path)) > 1:  # type: ignore[attr-defined]
                advice = "only the first of its pages is used; `list_pictures` gives them all for a .tif or .tiff"
                warnings.warn(f"{record_path(path)}: {advice}", stacklevel=1)
            _check_size(*image.size)
            if isinstance(image, TiffImagePlugin.TiffImageFile):  # it applies that limit when it allocates
                image.im = Image.new(image.mode, _orientation(image).size(*image.size)).im
            yield image


def _tiff_pages(image: TiffImagePlugin.TiffImageFile) -> list[int]:
    """Thumbnails and masks are no pages. A damaged page is the last one, and fails when it is loaded."""
    numbers = [1]
    for number in count(2) if image.is_animated else ():
        try:
            image.seek(number - 1)
        except EOFError:
            break
        except Exception:
            return [*numbers, number]
        if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _THUMBNAIL_OR_MASK:
            numbers.append(number)
    return numbers


def _sniff_format(file: BinaryIO) -> str:
    with _naming_damage("image"):
        start = file.read(16)
        file.seek(0)
        if not start:
            raise UnreadablePicture("empty file")
        for name in FORMATS:
            accepts = Image.OPEN[name.upper()][1]
            if accepts and accepts(start) is True:
                return name
    raise UnreadablePicture(f"not an image in a known format ({', '.join(FORMATS)})")


@contextmanager
def _naming_damage(format_name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise UnreadablePicture(_OVER_LIMIT) from error
    except Exception as error:  # each of Pillow's decoders fails in its own way
        raise UnreadablePicture(f"cut off or damaged {format_name} file: {error}") from error


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1_000_000:
        raise UnreadablePicture(f"{width}x{height} pixels is {_OVER_LIMIT}")
    if width * height == 0:
        raise UnreadablePicture("empty picture")


def _orientation(image: Image.Image) -> Orientation:
    if image.format == "PNG":
        image.load()  # its EXIF may follow the pixels, and damage to those must not be passed over below
    with suppress(Exception):  # like a viewer, show a picture with broken EXIF as it is stored
        return _EXIF_ORIENTATIONS[image.getexif()[ExifTags.Base.Orientation]]
    return UPRIGHT


def _decode(image: Image.Image, scale_for: ScaleFor | None, as_stored: bool) -> Picture:
    orientation = _orientation(image)
    turn = UPRIGHT if as_stored else orientation
    if image.format == "TIFF":  # Pillow turns these itself
        turn = orientation.inverse() if as_stored else UPRIGHT
    width, height = turn.size(*image.size)
    if scale_for is not None and (scale := scale_for(width, height)) < 1:
        image.draft(None, (math.ceil(image.width * scale), math.ceil(image.height * scale)))
    _load_pixels(image)
    return Picture(turn.turn_pixels(to_rgb(image)), width, height)


def _load_pixels(image: Image.Image) -> None:
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        image.load()
        return
    # Given a name, Pillow maps an uncompressed TIFF into memory at its turned size, which scrambles it.
    name, image.filename = image.filename, ""
    try:
        image.load()
    finally:
        image.filename = name


def _array_pixels(source: object) -> np.ndarray:
    if isinstance(source, np.ndarray):
        array, channel_axis, expected = source, 2, "an array of shape (H, W) or (H, W, 1|3|4)"
    else:
        array, channel_axis, expected = _tensor_values(source), 0, "a tensor of shape (H, W) or (1|3|4, H, W)"
    if array.size == 0 or not (array.ndim == 2 or (array.ndim == 3 and array.shape[channel_axis] in (1, 3, 4))):
        raise ValueError(f"expected {expected}, got {array.shape}")
    array = np.moveaxis(array, channel_axis, 2) if array.ndim == 3 else array[..., None]
    _check_size(array.shape[1], array.shape[0])
    array = _as_bytes(array)
    if array.shape[2] == 4:
        return to_rgb(Image.fromarray(array))
    return np.ascontiguousarray(array) if array.shape[2] == 3 else array.repeat(3, axis=2)


def _tensor_values(source: object) -> np.ndarray:
    import torch  # late, so that files can be read without it

    if not isinstance(source, torch.Tensor):
        raise TypeError(f"expected a path, a PIL image, an array or a tensor, got {type(source).__name__}")
    return (source.float() if source.is_floating_point() else source).numpy(force=True)


def _as_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind != "f":
        raise TypeError(f"expected uint8 pixels, or float pixels from 0 to 1, got {array.dtype}")
    low, high = array.min(), array.max()
    if not -1e-3 <= low <= high <= 1 + 1e-3:  # the slack is for a resize's rounding; NaN fails too
        found = "NaN" if np.isnan(low) else f"{low:g} to {high:g}"
        raise ValueError(f"expected float pixels from 0 to 1, got {found}")
    return np.rint(array * np.float32(255)).astype(np.uint8)
