"""Makes the pictures of the README and the docs: `python examples/draw.py`."""

from pathlib import Path

from gpu_textdet import TextDetector, TextReader
from gpu_textdet.evaluation.tracing import contact_sheet, draw_stages
from gpu_textdet.io.drawing import draw_page

PHOTO, DOCS = Path(__file__).with_name("scene_1.jpg"), Path(__file__).parents[1] / "docs"

draw_page(PHOTO, TextReader()(PHOTO)[0]).save(DOCS / "output.jpg", quality=85)
stages = draw_stages(TextDetector("hybrid"), PHOTO)
shown = ("component verifier", "line verifier", "cascade", "CoHOG SVM", "Hough lines", "integration")
contact_sheet({stage: stages[stage] for stage in shown}).save(DOCS / "stages.jpg", quality=85)
