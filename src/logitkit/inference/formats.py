"""Tables as aligned text, Markdown, LaTeX and CSV. Users' text stays text in each."""

import csv
import io
import math
import re
from numbers import Real
from typing import TYPE_CHECKING, Any

from logitkit.errors import OptionError
from logitkit.inference.plain import aligned, strict_json

if TYPE_CHECKING:
    import pandas as pd

FORMATS = ("text", "markdown", "latex", "csv")
TITLES = {
    "table": "Estimates",
    "odds_ratios": "Odds ratios",
    "anova": "Tests of terms",
    "effects": "Average marginal effects",
    "importance": "Importance",
    "vif": "Variance inflation",
}
_COUNTS = ("n", "events", "df")
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after the line break, these would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def format_table(table: "pd.DataFrame", format: str = "markdown") -> str:
    """Any of a fit's tables as "markdown", "latex", "csv" or "text". Only CSV keeps every digit."""
    if format not in FORMATS:
        raise OptionError(f"`format` must be 'markdown', 'latex', 'csv' or 'text', not {format!r}.")
    if format == "csv":
        out = io.StringIO()
        csv.writer(out, lineterminator="\n").writerows(map(_inert, row) for row in _values(table))
        return out.getvalue()
    rows, labels = cells(table), table.index.nlevels
    numbers = len(rows[0]) - labels
    if format == "text":
        lines = aligned(rows)
    elif format == "markdown":
        head, *body = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text) for text in row] for row in rows]
        lines = [f"| {' | '.join(row)} |" for row in (head, [":--"] * labels + ["--:"] * numbers, *body)]
    else:
        first, *rest = [" & ".join(text.translate(_LATEX) for text in row) + r" \\" for row in rows]
        opening = rf"\begin{{tabular}}{{{'l' * labels}{'r' * numbers}}}"
        lines = [opening, r"\hline", first, r"\hline", *rest, r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def cells(table: "pd.DataFrame") -> list[list[str]]:
    """The headings and then the rows, as rounded text on one line."""
    head, *body = _values(table)
    rows = [
        [
            cell(name, value) if k >= table.index.nlevels and isinstance(value, float) else str(value)
            for k, (name, value) in enumerate(zip(head, row, strict=True))
        ]
        for row in body
    ]
    return [[" ".join(text.split()) for text in row] for row in (head, *rows)]


def records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    """The rows as strict JSON data."""
    head, *body = _values(table)
    return [dict(zip(head, strict_json(row), strict=True)) for row in body]


def cell(column: str, value: float) -> str:
    if math.isnan(value):
        return "NaN" if column == "estimate" else ""
    if math.isinf(value):
        return f"{value:+}"
    if column in _COUNTS:
        return f"{value:.10g}"
    if column == "statistic":
        return f"{value:.2f}"
    if column == "p_value" and value < 1e-4:
        return "<0.0001"
    # Four decimals would hide the effect of a column in small units.
    return f"{value:.4f}" if column == "p_value" or value == 0 or 1e-3 <= abs(value) < 1e7 else f"{value:.3e}"


def _values(table: "pd.DataFrame") -> list[list[Any]]:
    flat = table.reset_index(allow_duplicates=True)
    return [list(map(str, flat.columns)), *map(list, flat.itertuples(index=False))]


def _inert(value: Any) -> Any:
    """A spreadsheet shows text after an apostrophe, and does not run it."""
    if isinstance(value, Real):
        return "" if math.isnan(value) else value
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if text.lstrip().startswith(tuple("=+-@")) else text
