"""Ren et al., Label Distribution Learning with Label-Specific Features, IJCAI 2019."""

from ldlkit.reports.comparison_report import legend
from ldlkit.reports.document import Document
from ldlkit.reproduction import findings
from ldlkit.reproduction.ldlsf import ranks, tables
from ldlkit.reproduction.ldlsf.convergence import convergence
from ldlkit.reproduction.ldlsf.settings import DESCRIPTION, PROTOCOL, SETS, entries
from ldlkit.reproduction.study import DEFAULTS, PAPER, Study

__all__ = ["PROTOCOL", "SETS", "report"]


def report(study: Study) -> Document:
    claims = findings.Claims()
    results = {name: study.run("tables", name, entries(name)) for name in (PAPER, DEFAULTS)}
    sections = [
        findings.data_section(study),
        tables.scores(results, claims),
        *ranks.friedman_and_diagrams(results, claims),
        convergence(study, claims),
        tables.ablation(study, claims),
    ]
    protocol = (
        f"This run: {results[PAPER].splitting}. The paper: 10 x 10-fold cross-validation. The "
        f"floor under KL is {PROTOCOL['kl_floor']:g}, as in the authors' code."
    )
    return Document(
        "Reproduction of Label Distribution Learning with Label-Specific Features",
        [
            findings.protocol_section(study, protocol, [*DESCRIPTION, legend("LDLSF", True)]),
            claims.section(),
            *sections,
            *findings.notes_section(study),
        ],
    )
