"""Results in the formats that other tools read. Nothing here imports torch."""

from gpu_textdet.export.run import FORMATS, ExportSummary, export_results

__all__ = ["FORMATS", "ExportSummary", "export_results"]
