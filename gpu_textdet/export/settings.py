"""What the writers of folders need besides the pages."""

from collections.abc import Callable
from dataclasses import dataclass

from gpu_textdet.results import Page

CROP_MARGIN = 0.07
"""In word heights. Training takes a crop's word to fill 0.88 of its height."""


@dataclass(frozen=True)
class Settings:
    report: Callable[[Page, str], None]
    """Takes a page that could not be exported in full, and the reason."""
    boxes_only: bool
    margin: float
