"""`logitkit evaluate`."""

from typing import Annotated

from typer import Option

from logitkit.cli.options import AsJson, Data, Decimal, Encoding, Header, Labels, Sheet, Text, Weights
from logitkit.cli.output import print_json, reported_warnings
from logitkit.cli.predict import ModelFile, Offset
from logitkit.errors import DataError, OptionError

EXAMPLES = """\b
Examples:
  logitkit evaluate model.json test.csv
  logitkit evaluate model.json test.csv --costs 1,5 --json
  logitkit evaluate model.json scores.dat --labels admitted.dat
"""


def evaluate(
    model_file: ModelFile,
    data: Data,
    labels: Labels = None,
    costs: Annotated[
        str | None, Option(metavar="FP,FN", help="The costs of a false positive and a false negative.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="NUMBER", help="For the confusion matrix. By default where the costs break even."),
    ] = None,
    weights: Weights = None,
    trials: Annotated[
        str | None, Option(metavar="COLUMN", help="The trials, if not in the column used in training.")
    ] = None,
    offset: Offset = None,
    as_json: AsJson = False,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    text: Text = None,
    sheet: Sheet = None,
) -> None:
    """Judge a model's predictions on a file that holds the outcome."""
    import logitkit as lk
    from logitkit.cli.new_rows import Needs, NewRows
    from logitkit.tables import read_table

    pair, text = None if costs is None else _typed_costs(costs), text or []
    model = lk.load(model_file)
    needs = Needs(model)
    with reported_warnings() as messages:
        table = read_table(
            data,
            header=header,
            encoding=encoding,
            decimal=decimal,
            sheet=sheet,
            text=[*text, *needs.categories],
        )
        outcomes = None if labels is None else read_table(labels, encoding=encoding, decimal=decimal)
        if outcomes is None and model.response and not {*model.response.columns()} <= {*table.names}:
            raise DataError(
                f"The data has no outcome {model.outcome!r}. Add that column, or name a file with --labels."
            )
        result = model.evaluate(
            NewRows(table, needs, text).for_model(),
            outcomes,
            pair,
            threshold=threshold,
            weights=weights,
            offset=offset,
            trials=trials,
        )
        body = result.to_dict() if as_json else str(result)
    if isinstance(body, dict):
        print_json({**body, "warnings": messages})
    else:
        print(body)


def _typed_costs(text: str) -> tuple[float, float]:
    try:
        false_positive, false_negative = map(float, text.replace(":", ",").split(","))
    except ValueError:
        raise OptionError(
            f"--costs takes the costs of a false positive and a false negative, such as 1,5, not {text!r}."
        ) from None
    return false_positive, false_negative
