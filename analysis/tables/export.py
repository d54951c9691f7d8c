"""Tables as CSV, Markdown and LaTeX. Names from a study or a corpus stay text in each."""

import re
from collections.abc import Iterable

from ...corpora.parsing.sheets import as_sheet
from .table import Table

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After \\ or a rule, a bare bracket or star would be read as its option.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "−": "$-$",
        "≤": r"$\leq$",
        "→": r"$\rightarrow$",
        "×": r"$\times$",
        "·": r"$\cdot$",
        "Δ": r"$\Delta$",
        "†": r"$\dagger$",
        "—": "---",
        "–": "--",
        "“": "``",
        "”": "''",
    }
)


def table_files(name: str, table: Table) -> dict[str, str]:
    return {
        f"{name}.csv": to_csv(table),
        f"{name}.md": to_markdown(table),
        f"{name}.tex": to_latex(table),
    }


def to_csv(table: Table) -> str:
    """Unrounded numbers, a column each. The axes that all rows share are columns too."""
    records = [dict(table.fixed) for _ in table.rows]
    for number, heading in enumerate(table.header):
        cells = [row[number] for row in table.rows]
        if number in table.published_columns:
            heading = f"{table.header[number - 1]} published"
        endings = dict.fromkeys(ending for cell in cells for ending in cell.values)
        for ending in endings or [""]:
            column = f"{heading} {ending}".strip()
            while column in records[0]:
                column += "_"
            for record, cell in zip(records, cells, strict=True):
                record[column] = cell.values.get(ending) if endings else cell.text
    return as_csv([*records[:1], *(record.values() for record in records)])


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    return as_sheet(rows, ",", guarded=True)


def to_markdown(table: Table) -> str:
    def line(texts: list[str]) -> str:
        return f"| {' | '.join(texts)} |"

    rule = ["---"] * table.names + ["---:"] * (len(table.header) - table.names)
    lines = [line([*map(_markdown, table.header)]), line(rule)]
    for row in table.rows:
        texts = [_markdown(cell.text) for cell in row]
        lines.append(
            line([f"*{t}*" if n in table.published_columns else t for n, t in enumerate(texts)])
        )
    paragraphs = [f"**{_markdown(table.title)}**", _markdown(table.subject), "\n".join(lines)]
    return "\n\n".join(filter(None, [*paragraphs, *map(_markdown, table.notes)])) + "\n"


def to_latex(table: Table) -> str:
    def line(texts: list[str]) -> str:
        return " & ".join(texts) + r" \\"

    def figure(number: int, text: str) -> str:
        text = re.sub(r"(?<![\w-])-(?=\d)", "−", text) if number >= table.names else text
        return rf"\textit{{{_latex(text)}}}" if number in table.published_columns else _latex(text)

    subject = [f"{table.subject}."] if table.fixed else []
    caption = " ".join([f"{table.title}.", *subject, *table.notes])
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{_latex(caption)}}}",
            rf"\begin{{tabular}}{{{'l' * table.names}{'r' * (len(table.header) - table.names)}}}",
            r"\toprule",
            line([*map(_latex, table.header)]),
            r"\midrule",
            *(line([figure(n, cell.text) for n, cell in enumerate(row)]) for row in table.rows),
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
