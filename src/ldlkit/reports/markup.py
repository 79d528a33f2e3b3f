"""A document's text and tables as Markdown and as LaTeX. Every name stays plain text."""

import re
from collections.abc import Sequence

from ldlkit._support.names import printable
from ldlkit.reports.document import BETTER, WORSE, Document, Score, Table

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    BETTER: r"$\bullet$",
    WORSE: r"$\circ$",
}


def as_markdown(document: Document) -> str:
    blocks = [f"# {_markdown(document.title)}"]
    for section in document.sections:
        blocks.append(f"## {_markdown(section.title)}")
        for part in section.parts:
            if isinstance(part, str):
                blocks.append(_markdown(part))
            elif isinstance(part, Table):
                lines = [_markdown_row(row) for row in (part.header, *part.rows)]
                lines.insert(1, "|" + "---|" * len(part.header))
                blocks += [f"### {_markdown(part.title)}", "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def as_latex(document: Document) -> str:
    """The tables, to be pasted or input. Paragraphs become comments."""
    blocks = [r"% Needs \usepackage{booktabs,adjustbox}."]
    for section in document.sections:
        for part in section.parts:
            if isinstance(part, str):
                blocks.append(f"% {_latex(part)}")
            elif isinstance(part, Table):
                blocks.append(_latex_table(part))
    return "\n\n".join(blocks) + "\n"


def _markdown(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", printable(text))


def _markdown_row(row: Sequence[str | Score]) -> str:
    def cell(value: str | Score) -> str:
        if isinstance(value, str):
            return _markdown(value)
        text = _markdown(value.text)
        return f"{f'**{text}**' if value.best else text} {value.mark}".rstrip()

    return f"| {' | '.join(map(cell, row))} |"


def _latex(text: object) -> str:
    return printable(text).translate(str.maketrans(_LATEX))


def _latex_row(row: Sequence[str | Score]) -> str:
    def cell(value: str | Score) -> str:
        if isinstance(value, str):
            return _latex(value)
        text = _latex(value.text)
        return (rf"\textbf{{{text}}}" if value.best else text) + _latex(value.mark)

    return " & ".join(map(cell, row)) + r" \\"


def _latex_table(table: Table) -> str:
    lines = [
        r"\begin{table}[ht]",
        r"\centering",
        rf"\caption{{{_latex(table.title)}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{'l' * len(table.header)}}}",
        r"\toprule",
        _latex_row(table.header),
        r"\midrule",
        *map(_latex_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines)
