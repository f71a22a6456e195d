"""Find and read text in photos, in bulk, on a GPU or a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gpu_textdet.errors import InputError
from gpu_textdet.results import Line, Page, Word

if TYPE_CHECKING:
    from gpu_textdet.models.bundle import Models, load_model
    from gpu_textdet.pipeline import Detections, TextDetector, TextReader

__all__ = ["Detections", "InputError", "Line", "Models", "Page", "TextDetector", "TextReader", "Word", "load_model"]


def __getattr__(name: str) -> Any:
    """Import the rest on first use: torch takes seconds to import, and `--help` needs none of it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module("gpu_textdet.models.bundle" if name in ("Models", "load_model") else "gpu_textdet.pipeline"), name
    )
