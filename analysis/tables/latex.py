"""A table as LaTeX floats that fit one column of a paper, or else its page."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from .fitting import Block, fitted
from .table import COLUMN_WIDTH, Cell, Table
from .table_file import TableFile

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
        "↓": r"$\downarrow$",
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
# In ems of Computer Modern, rounded up. Any other character counts as the widest.
_WIDTHS = {
    0.29: "il.,:;'!|[]·",
    0.34: " fjI-",
    0.40: "rst()",
    0.52: '0123456789acegovzJ/?*$_–“”"†{}\\',
    0.57: "bdhknpquxyS",
    0.80: "wABCDEFGHKLNOPQRTUVXYZ+−±≤×<>=&~^",
    0.86: "m%#Δ",
}
# In points: an em of the tables' type, and the gap between two columns.
_EM, _GAP = 9.25, 8
_BOLD = 1.15
_MOST_LINES = 40
# LaTeX stops with an error once about 50 floats wait for a place.
_MOST_WAITING = 12


def to_latex(name: str, table: Table) -> TableFile:
    def texts(row: Sequence[Cell]) -> Iterator[str]:
        for number, cell in enumerate(row):
            text = " ".join(cell.text.split())
            yield re.sub(r"(?<![\w-])-(?=\d)", "−", text) if number >= table.names else text

    rows = [[*texts(row)] for row in table.rows]
    # Bold type and marks widen a column, but are no part of what is wrapped.
    extra = sum(
        max(
            _width(row[n].text) * (_BOLD - 1) * row[n].is_best + _width(row[n].mark)
            for row in table.rows
        )
        for n in range(len(table.header) if rows else 0)
    )
    extra = min(extra, table.width / 6)
    blocks = fitted(table, rows, table.width - extra, _GAP, _width)
    narrow = fitted(table, rows, COLUMN_WIDTH - extra, _GAP, _width)
    if len(narrow) == 1 and all(len(lines) == 1 for row in narrow[0].lines[1:] for lines in row):
        blocks = narrow if table.width > COLUMN_WIDTH else blocks
    file = TableFile(["% Needs \\usepackage{booktabs}\n"], [])
    for number, block in enumerate(blocks):
        file.blocks.append([_row(table, block, n) for n in range(len(rows))])
        tallest = max((len(lines) for row in block.lines[1:] for lines in row), default=1)
        step = max(1, (_MOST_LINES - max(map(len, block.lines[0]))) // tallest)
        for first in range(0, max(len(rows), 1), step):
            opening, closing = _float(name, table, block, len(file.pieces) // 3, extra)
            file.pieces.extend([opening, (number, first, first + step), closing])
    return file


def _float(name: str, table: Table, block: Block, before: int, extra: float) -> tuple[str, str]:
    """What stands around the rows. `before` floats have had a part of this table."""
    kind = "table" if block.width + extra <= COLUMN_WIDTH else "table*"
    aligned = [_alignment(table, number) for number in block.columns]
    header = (
        _stacked(lines, "b", side) for lines, side in zip(block.lines[0], aligned, strict=True)
    )
    caption = table.caption.removesuffix(".") + (", continued." if before else ".")
    label = re.sub(r"[^A-Za-z0-9.-]+", "-", name) + (f"-{before + 1}" if before else "")
    notes = _latex(" ".join([*table.marks, *table.notes])) if not before else ""
    opening = [
        rf"\begin{{{kind}}}",
        r"\centering\fontsize{9}{11}\selectfont",
        rf"\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}\setlength{{\belowcaptionskip}}{{4pt}}",
        rf"\caption{{{_latex(caption)}}}",
        rf"\label{{tab:{label}}}",
        rf"\begin{{tabular}}{{@{{}}{''.join(aligned)}@{{}}}}",
        r"\toprule",
        " & ".join(header) + r" \\",
        r"\midrule",
    ]
    closing = [r"\bottomrule", r"\end{tabular}"]
    closing += [rf"\par\smallskip\footnotesize\raggedright {notes}"] if notes else []
    closing += [rf"\end{{{kind}}}", *[r"\clearpage"] * ((before + 1) % _MOST_WAITING == 0)]
    return "\n".join([*opening, ""]), "\n".join([*closing, ""])


def _row(table: Table, block: Block, row: int) -> str:
    entries = []
    for number, lines in zip(block.columns, block.lines[row + 1], strict=True):
        cell, entry = table.rows[row][number], _stacked(lines, "t", _alignment(table, number))
        entry = rf"\textit{{{entry}}}" if number in table.published_columns else entry
        entry = rf"\textbf{{{entry}}}" if cell.is_best else entry
        entries.append(entry + (rf"\textsuperscript{{{_latex(cell.mark)}}}" if cell.mark else ""))
    return " & ".join(entries) + " \\\\\n"


def _alignment(table: Table, column: int) -> str:
    return "r" if table.holds_figures(column) else "l"


def _stacked(lines: Sequence[str], position: str, side: str) -> str:
    body = r" \\ ".join(map(_latex, lines))
    return (
        rf"\begin{{tabular}}[{position}]{{@{{}}{side}@{{}}}}{body}\end{{tabular}}"
        if len(lines) > 1
        else body
    )


@cache
def _ems(character: str) -> float:
    return next((ems for ems, own in _WIDTHS.items() if character in own), 1.05)


@lru_cache(4096)
def _width(text: str) -> float:
    return _EM * sum(map(_ems, text))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)
