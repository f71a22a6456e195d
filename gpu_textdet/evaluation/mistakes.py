"""A picture of what was missed and what was found in error."""

from PIL import Image

from gpu_textdet.evaluation.labels import LabelledPhoto
from gpu_textdet.evaluation.rules import Comparison
from gpu_textdet.io.drawing import GREEN, GREY, ORANGE, RED, draw_quads


def draw_mistakes(photo: LabelledPhoto, comparison: Comparison, rule: str, *, as_stored: bool) -> Image.Image:
    """Hits in green, misses in red, false alarms in orange and ignored regions in grey."""
    true_credit, found_credit = comparison.credits[rule]
    found = list(zip(comparison.found, found_credit, strict=True))
    quads = {
        GREY: [region.quad for region in photo.regions if region.ignored],
        GREEN: [item.quad for item, credit in found if credit],
        ORANGE: [item.quad for item, credit in found if not credit],
        RED: [region.quad for region, credit in zip(comparison.true, true_credit, strict=True) if not credit],
    }
    return draw_quads(photo.path, quads, as_stored=as_stored)
