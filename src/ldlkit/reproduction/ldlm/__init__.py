"""Wang & Geng, Label Distribution Learning Machine, ICML 2021."""

from ldlkit.reports.comparison_report import legend
from ldlkit.reports.document import Document
from ldlkit.reproduction import findings
from ldlkit.reproduction.ldlm import figures, support, tables
from ldlkit.reproduction.ldlm.settings import DESCRIPTION, PROTOCOL, SETS, entries
from ldlkit.reproduction.study import DEFAULTS, PAPER, Study

__all__ = ["PROTOCOL", "SETS", "report"]


def report(study: Study) -> Document:
    claims = findings.Claims()
    results = {name: study.run("tables", name, entries(name)) for name in (PAPER, DEFAULTS)}
    sections = [
        findings.data_section(study),
        tables.scores("Table 2", "zero_one_loss", results, claims),
        tables.scores("Table 3", "error_probability", results, claims),
        tables.ablation(results, claims),
        support.support_vectors(study, claims),
        figures.insensitive_loss(results, claims),
        figures.learning_curves(study, claims),
        figures.sensitivity(study, claims),
    ]
    protocol = (
        f"This run: {results[PAPER].splitting}. The paper: 10 random hold-outs of 10%. "
        "Of tied top labels, the first column is the true one."
    )
    return Document(
        "Reproduction of Label Distribution Learning Machine",
        [
            findings.protocol_section(study, protocol, [*DESCRIPTION, legend("LDLM", False)]),
            claims.section(),
            *sections,
            *findings.notes_section(study),
        ],
    )
