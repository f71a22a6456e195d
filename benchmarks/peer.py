"""PP-OCR, as RapidOCR ships it, with its results as pages."""

from collections.abc import Iterable, Iterator

from gpu_textdet import Line, Page, Word
from gpu_textdet.results import as_quad

FAST_SIDE = 640


class PpOcr:
    """The fast setting limits the long side of the detector's input. ONNX Runtime gets `threads` threads."""

    def __init__(self, read: bool, fast: bool, threads: int) -> None:
        from rapidocr import RapidOCR

        settings = {"Global.log_level": "error", "EngineConfig.onnxruntime.intra_op_num_threads": threads}
        if fast:
            settings |= {"Det.limit_type": "max", "Det.limit_side_len": FAST_SIDE}
        self._engine, self._read = RapidOCR(params=settings), read

    def stream(self, sources: Iterable[object]) -> Iterator[Page]:
        for source in sources:
            found = self._engine(source, use_cls=False, use_rec=self._read, return_word_box=self._read)
            boxes = getattr(found, "boxes", None)
            lines = []
            for number, box in enumerate(() if boxes is None else boxes):
                words = found.word_results[number] if self._read else [(None, 1.0, box)]
                own = tuple(Word(as_quad(quad), score, text) for text, score, quad in words if quad is not None)
                lines.append(Line(as_quad(box), 1.0, own))
            yield Page(None, lines=tuple(lines))
