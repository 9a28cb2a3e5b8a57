import csv
import io

import pandas as pd

import logitkit as lk

NAMES = ["=1+1", "a|b<i>_$5%\\", "[x]\ny"]
TABLE = pd.DataFrame({"estimate": [-1 / 3, 2.0, 0.0]}, pd.Index(NAMES, name="term"))


def test_csv_keeps_digits_and_runs_nothing():
    rows = list(csv.reader(io.StringIO(lk.format_table(TABLE, "csv"))))
    assert rows[1:] == [["'=1+1", repr(-1 / 3)], [NAMES[1], "2.0"], [NAMES[2], "0.0"]]


def test_markdown_escapes():
    lines = lk.format_table(TABLE).splitlines()
    assert lines[3:] == [r"| a\|b\<i\>\_\$5%\\ | 2.0000 |", r"| \[x\] y | 0.0000 |"]


def test_latex_escapes():
    lines = lk.format_table(TABLE, "latex").splitlines()
    assert lines[5] == r"a\textbar{}b\textless{}i\textgreater{}\_\$5\%\textbackslash{} & 2.0000 \\"
    assert lines[6] == r"{[}x{]} y & 0.0000 \\"
