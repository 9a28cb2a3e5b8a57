"""`logitkit export`."""

import sys

from click import argument, command, option

from logitkit.cli.output import probability_names

EXAMPLES = """\b
Examples:
  logitkit export model.json --sql postgres
  logitkit export model.json --sql duckdb -o score.sql
"""


@command(epilog=EXAMPLES, no_args_is_help=True)
@argument("model_file", metavar="MODEL")
@option("--sql", metavar="DIALECT", required=True, help="duckdb, postgres, sqlite, bigquery or spark.")
@option("-o", "--output", metavar="FILE", default="-", help="Write here, not to standard output.")
def export(model_file: str, sql: str, output: str) -> None:
    """Print a model's probability as SQL.

    It goes between SELECT and FROM. MODEL is a file saved by `logitkit fit -o`.
    """
    import logitkit as lk
    from logitkit.model.files import files_named, write_text
    from logitkit.model.sql import Dialect

    dialect, model = Dialect.named(sql), lk.load(model_file)
    text = model.to_sql(sql)
    if isinstance(text, dict):
        columns = zip(text.values(), probability_names(model), strict=True)
        text = ",\n".join(f"{part} AS {dialect.identifier(name)}" for part, name in columns)
    if output == "-":  # as UTF-8 whatever the terminal's encoding, since an escaped level would match no row
        sys.stdout.buffer.write(f"{text}\n".encode())
    else:
        write_text(output, text + "\n", files_named(model_file))
