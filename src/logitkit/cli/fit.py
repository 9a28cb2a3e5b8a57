"""`logitkit fit`."""

from typing import Annotated, Any

from typer import Argument, Option

from logitkit.cli.output import print_json, reported_warnings

EXAMPLES = """\b
Examples:
  logitkit fit loans.csv "default ~ income + debt_ratio + home" --report report.html
  logitkit fit loans.csv "default ~ ." --reference home=own --json
  logitkit fit scores.dat --labels admitted.dat
"""


def fit(
    data: Annotated[
        str,
        Argument(
            metavar="DATA",
            help="A CSV, TSV, space-aligned or Parquet file, a quoted glob, or - for standard input.",
        ),
    ],
    formula: Annotated[
        str | None,
        Argument(metavar="FORMULA", help='Such as "y ~ age + C(race)". "y ~ ." takes every other column.'),
    ] = None,
    labels: Annotated[
        str | None, Option(metavar="FILE", help="A file of one column that holds the outcome.")
    ] = None,
    event: Annotated[
        str | None, Option(metavar="LABEL", help="The label to model. By default the later in sort order.")
    ] = None,
    reference: Annotated[
        list[str] | None, Option(metavar="NAME=LEVEL", help="A baseline level. May be repeated.")
    ] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="The column that weights the rows.")] = None,
    penalty: Annotated[float | None, Option(metavar="NUMBER", help="The strength of an L2 penalty.")] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write a report as one HTML page.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether DATA's first row holds names.")
    ] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text encoding, such as cp1251.")] = None,
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="The decimal mark, a point or a comma.")
    ] = None,
    text: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Read a column as categories. May be repeated.")
    ] = None,
) -> None:
    """Fit a model to a file and print its summary."""
    import logitkit as lk
    from logitkit.cli.inputs import model_inputs, outcome_of, typed_level, typed_references
    from logitkit.model.files import checked_target, files_named
    from logitkit.tables import read_table

    if report is not None:
        checked_target(report, files_named(data, labels))
    with reported_warnings() as messages:
        table = read_table(data, header=header, encoding=encoding, decimal=decimal, text=text or ())
        outcomes = None if labels is None else read_table(labels, encoding=encoding, decimal=decimal)
        formula, table = model_inputs(formula, table, outcomes)
        options: dict[str, Any] = {
            "event": None if event is None else typed_level(event, table, outcome_of(formula)),
            "reference": typed_references(reference, table) if reference else None,
            "weights": weights,
            "penalty": penalty,
        }
        result = lk.fit(
            formula, table, **{name: value for name, value in options.items() if value is not None}
        )
        if report is not None:
            result.report(report)
        body = result.to_dict() if as_json else str(result)
    if isinstance(body, dict):
        print_json({**body, "warnings": list(dict.fromkeys([*messages, *body.get("warnings", ())]))})
    else:
        print(body)
