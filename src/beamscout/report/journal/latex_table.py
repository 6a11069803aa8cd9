"""Columns of text as LaTeX tables, cut into as many as it takes for each to fit a page."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from beamscout.report.grouping import packed
from beamscout.report.journal.latex_text import escaped

PAGE_LETTERS = 120
"""About what an IEEE page holds across in 8-point type. A narrower page scales the table down."""
GAP_LETTERS = 2
PAGE_LINES = 44
"""Of a table's body, so that with its header and caption it fits the article class's page."""
CELL_LETTERS, CELL_LINES, TITLE_LETTERS = 30, 8, 10
PENDING_TABLES = 10
"""LaTeX holds only so many tables that it has not yet placed."""
WITHOUT_PACKAGES = (
    r"\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}"
    r"\providecommand{\bottomrule}{\hline}\providecommand{\resizebox}[3]{#3}"
)
HEADER = "% Written by beamscout. Load booktabs for its rules, and graphicx to fit a narrow page.\n"


class Column(NamedTuple):
    title: str
    cells: list[str]
    is_number: bool = True

    @property
    def heading(self) -> list[str]:
        return textwrap.wrap(
            self.title, max(TITLE_LETTERS, self.cell_letters), break_long_words=False
        )

    @property
    def cell_letters(self) -> int:
        return min(max(map(len, self.cells)), CELL_LETTERS)

    @property
    def letters(self) -> int:
        return max([self.cell_letters, *map(len, self.heading)]) + GAP_LETTERS


def tables(
    keys: list[Column], scores: list[Column], starts: set[int], caption: str, label: str
) -> str:
    """Every table repeats the `keys`. `starts` are the rows that have a rule above them."""
    room = PAGE_LETTERS - sum(key.letters for key in keys)
    parts = [
        (rows, [*keys, *some])
        for some in packed(scores, [score.letters for score in scores], room)
        for rows in _row_groups(keys, starts)
    ]
    text = [HEADER]
    for number, (rows, columns) in enumerate(parts, 1):
        part = f" Part {number} of {len(parts)}." * (len(parts) > 1)
        name = label if number == 1 else f"{label}-{number}"
        text.append(_table(columns, rows, starts, caption + part, name))
        text.append("\\clearpage\n" * (number % PENDING_TABLES == 0))
    return "".join(text)


def _row_groups(keys: list[Column], starts: set[int]) -> Iterator[range]:
    """A page ends at a rule, if it has one."""
    first, heights = 0, list[float]()
    for row in range(len(keys[0].cells)):
        heights.append(max(len(_lines(key.cells[row])) for key in keys) + 0.5 * (row in starts))
        if sum(heights) > PAGE_LINES:
            end = max((x for x in range(first + 1, row + 1) if x in starts), default=row)
            yield range(first, end)
            first, heights = end, heights[end - first :]
    yield range(first, len(keys[0].cells))


def _table(columns: list[Column], rows: range, starts: set[int], caption: str, label: str) -> str:
    sides = ["r" if column.is_number else "l" for column in columns]
    body = [_row([column.heading for column in columns], sides, "b"), r"\midrule"]
    for row in rows:
        body += [r"\midrule"] * (row in starts and row != rows[0])
        body.append(_row([_lines(column.cells[row]) for column in columns], sides, "t"))
    lines = [
        r"\begin{table*}[tp]",
        WITHOUT_PACKAGES,
        r"\centering",
        rf"\caption{{{escaped(caption)}}}\label{{{label}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join(sides)}}}",
        r"\toprule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _lines(cell: str) -> list[str]:
    return textwrap.wrap(cell, CELL_LETTERS, max_lines=CELL_LINES, placeholder="…") or [""]


def _row(cells: Sequence[list[str]], sides: list[str], baseline: str) -> str:
    def stacked(lines: list[str], side: str) -> str:
        text = r"\\".join(map(escaped, lines))
        nested = rf"\begin{{tabular}}[{baseline}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        return nested if len(lines) > 1 else text

    return " & ".join(map(stacked, cells, sides)) + r" \\"
