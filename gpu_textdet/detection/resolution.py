"""The size at which a photo is worked on."""

from gpu_textdet.errors import InputError
from gpu_textdet.io.decode import MAX_MEGAPIXELS

SMALLEST_TEXT = 8
"""The height in pixels of the smallest text that the stages find."""
SHORT_SIDE = 768
"""By default a photo is shrunk until its short side is this long. A long screenshot is so left alone."""
LOWEST_SETTING = 4


def check_min_text_height(min_text_height: float | None) -> None:
    if min_text_height is not None and not LOWEST_SETTING <= min_text_height < float("inf"):
        raise InputError(f"the smallest text height must be at least {LOWEST_SETTING}, got {min_text_height}")


def working_scale(width: int, height: int, min_text_height: float | None = None) -> float:
    """The factor that brings the smallest text to look for to `SMALLEST_TEXT` pixels.

    >>> working_scale(2048, 1536), working_scale(640, 14000), working_scale(640, 480, min_text_height=4)
    (0.5, 1.0, 2.0)
    """
    if min_text_height is None:
        return min(1.0, SHORT_SIDE / min(width, height))
    return SMALLEST_TEXT / min_text_height


def working_size(width: int, height: int, min_text_height: float | None = None) -> tuple[int, int]:
    scale = working_scale(width, height, min_text_height)
    if width * height * scale**2 > MAX_MEGAPIXELS * 1e6:
        raise InputError(
            f"looking for text {min_text_height} pixels high would enlarge it past {MAX_MEGAPIXELS} megapixels"
        )
    return max(1, round(width * scale)), max(1, round(height * scale))
