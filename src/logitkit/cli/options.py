"""Arguments that mean the same to any command that reads training data."""

from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, space-aligned, Excel, Parquet or LIBSVM file, a quoted glob, or - for a pipe.",
    ),
]
Formula = Annotated[
    str | None,
    Argument(metavar="FORMULA", help='Such as "y ~ age + C(race)". "y ~ ." takes every other column.'),
]
Labels = Annotated[str | None, Option(metavar="FILE", help="A file of one column that holds the outcome.")]
Event = Annotated[
    str | None, Option(metavar="LABEL", help="The label to model. By default the later in sort order.")
]
Reference = Annotated[
    list[str] | None, Option(metavar="NAME=LEVEL", help="A baseline level. May be repeated.")
]
Weights = Annotated[str | None, Option(metavar="COLUMN", help="The column that weights the rows.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Header = Annotated[bool | None, Option("--header/--no-header", help="Whether DATA's first row holds names.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as cp1251.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, a point or a comma.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Text = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Read a column as categories. May be repeated.")
]
