"""`logitkit evaluate`."""

from typing import Any

from click import argument, command, option

from logitkit.cli import options
from logitkit.cli.output import print_result, reported_warnings
from logitkit.errors import DataError, OptionError

EXAMPLES = """\b
Examples:
  logitkit evaluate model.json test.csv
  logitkit evaluate model.json test.csv --costs 1,5 --json
  logitkit evaluate model.json scores.dat --labels admitted.dat
"""


@command(epilog=EXAMPLES, no_args_is_help=True)
@argument("model_file", metavar="MODEL")
@argument("data")
@options.labels
@option("--costs", metavar="FP,FN", help="The costs of a false positive and a false negative.")
@option("--threshold", type=float, help="For the confusion matrix. By default where the costs break even.")
@options.weights
@option("--trials", metavar="COLUMN", help="The trials, if not in the column used in training.")
@options.new_offset
@options.as_json
@options.reading
def evaluate(
    model_file: str,
    data: str,
    labels: str | None,
    costs: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **passed_on: Any,
) -> None:
    """Judge a model's predictions on a file that holds the outcome.

    MODEL is a file saved by `logitkit fit -o`. DATA is a file, a quoted glob, or - for a pipe.
    """
    import logitkit as lk
    from logitkit.cli.inputs import read_labels
    from logitkit.cli.new_rows import Needs, NewRows

    pair = None if costs is None else _typed_costs(costs)
    model = lk.load(model_file)
    needs, text = Needs(model), reading.pop("text")
    with reported_warnings() as messages:
        table = lk.read_table(data, text=[*text, *needs.categories], **reading)
        if labels is None and model.response and not {*model.response.columns()} <= {*table.names}:
            raise DataError(
                f"The data has no outcome {model.outcome!r}. Add that column, or name a file with --labels."
            )
        rows = NewRows(table, needs, text).for_model()
        result = model.evaluate(rows, read_labels(labels, reading), pair, **passed_on)
        body = result.to_dict() if as_json else str(result)
    print_result(body, messages)


def _typed_costs(text: str) -> tuple[float, float]:
    try:
        false_positive, false_negative = map(float, text.replace(":", ",").split(","))
    except ValueError:
        raise OptionError(
            f"--costs takes the costs of a false positive and a false negative, such as 1,5, not {text!r}."
        ) from None
    return false_positive, false_negative
