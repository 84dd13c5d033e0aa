"""Formats a table for the terminal, Markdown and LaTeX, and escapes any markup in its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.text import Text

_LATEX = {
    **{character: rf"\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≥": r"$\geq$",
}
# A float cannot break across pages.
_ROWS_PER_FLOAT = 30


@dataclass(frozen=True)
class Table:
    """A table of results. The first column names the rows, and the others hold numbers.

    Attributes:
        note: How to read it, for the Markdown and LaTeX forms, which are copied out of the report.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def terminal(self) -> rich.table.Table:
        table = rich.table.Table(
            title=Text(self.title),
            title_justify="left",
            # Else a narrow table folds its title.
            min_width=len(self.title),
            box=rich.box.SIMPLE_HEAD,
            pad_edge=False,
        )
        for place, name in enumerate(self.header):
            table.add_column(Text(name), justify="right" if place else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*map(Text, row))
        return table

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"[\\`*|<>\[\]&]|\b_|_\b", r"\\\g<0>", text)

        head, *body = (" | ".join(map(escaped, row)) for row in (self.header, *self.rows))
        rule = " | ".join(["---", *["---:"] * (len(self.header) - 1)])
        lines = "".join(f"| {line} |\n" for line in (head, rule, *body))
        note = self.note and f"\n{escaped(self.note)}\n"
        return f"**{escaped(self.title)}**\n\n{lines}{note}"

    def latex(self, prefix: str = "") -> str:
        """The table as one LaTeX float, or several if it is long. It needs the booktabs package.

        The label is `prefix` and the title up to its comma, so the count of runs is no part of it.
        """
        words = re.findall(r"\w+", f"{prefix} {self.title.partition(',')[0]}".lower(), re.ASCII)
        label, floats = f"tab:{'-'.join(words)}", []
        for part, start in enumerate(range(0, max(len(self.rows), 1), _ROWS_PER_FLOAT), 1):
            title = f"{self.title} (continued)" if start else self.title
            caption = f"{title}. {self.note}" if self.note else title
            rows = self.rows[start : start + _ROWS_PER_FLOAT]
            floats.append(_float(caption, f"{label}-{part}" if start else label, self.header, rows))
        return "\n".join(floats)


def _float(caption: str, label: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def escaped(text: str) -> str:
        plain = "".join(_LATEX.get(character, character) for character in text)
        return re.sub(r"(?<![\w-])-(?=\d)", "$-$", plain)

    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (header, *rows))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escaped(caption)}}}",
        rf"\label{{{label}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"
