"""Self-contained HTML pages."""

from ldlkit.reports.model_report import write_report

__all__ = ["write_report"]
