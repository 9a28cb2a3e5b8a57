"""`logitkit export`."""

from typing import Annotated

from typer import Argument, Option

EXAMPLES = """\b
Examples:
  logitkit export model.json --sql postgres
  logitkit export model.json --sql duckdb -o score.sql
"""


def export(
    model: Annotated[str, Argument(metavar="MODEL", help="A file that `logitkit fit -o` wrote.")],
    sql: Annotated[str, Option(metavar="DIALECT", help="duckdb, postgres, sqlite, bigquery or spark.")],
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
    ] = None,
) -> None:
    """Print a model's probability as SQL, to go between SELECT and FROM."""
    import sys

    from logitkit.formula.levels import spell
    from logitkit.model.files import files_named, write_text
    from logitkit.model.saved import load
    from logitkit.model.sql import Dialect

    db = Dialect.named(sql)
    text = load(model).to_sql(sql)
    if isinstance(text, dict):
        named = {db.identifier(f"probability_{spell(label)}"): part for label, part in text.items()}
        text = ",\n".join(f"{part} AS {name}" for name, part in named.items())
    if output is not None:
        write_text(output, text + "\n", files_named(model))
    else:  # as UTF-8 whatever the terminal's encoding, since an escaped level would match no row
        sys.stdout.buffer.write(f"{text}\n".encode())
