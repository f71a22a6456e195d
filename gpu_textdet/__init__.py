"""Find text in photos, in bulk, on a GPU or a CPU."""

from typing import TYPE_CHECKING, Any

from gpu_textdet.errors import InputError
from gpu_textdet.results import Line, Page, Word

if TYPE_CHECKING:
    from gpu_textdet.pipeline import Detections, TextDetector, TextReader

__all__ = ["Detections", "InputError", "Line", "Page", "TextDetector", "TextReader", "Word"]


def __getattr__(name: str) -> Any:
    """Import the pipeline on first use: torch takes seconds to import, and `--help` needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from gpu_textdet import pipeline

    return getattr(pipeline, name)
