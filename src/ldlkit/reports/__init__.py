"""Self-contained HTML pages, and tables as Markdown and LaTeX."""

from ldlkit.reports.comparison_report import write_comparison
from ldlkit.reports.model_report import write_report

__all__ = ["write_comparison", "write_report"]
