"""`logitkit evaluate`."""

from typing import Any

from click import argument, command, option

from logitkit.cli import options
from logitkit.cli.output import print_result, reported_warnings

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
@options.costs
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
    costs: tuple[float, float] | None,
    as_json: bool,
    reading: dict[str, Any],
    **passed_on: Any,
) -> None:
    """Judge a model's predictions on a file that holds the outcome.

    MODEL is a file saved by `logitkit fit -o`. DATA is a file, a quoted glob, or - for a pipe.
    """
    import logitkit as lk
    from logitkit.cli.inputs import read_labels
    from logitkit.cli.new_rows import rows_to_judge

    model = lk.load(model_file)
    with reported_warnings() as messages:
        rows = rows_to_judge(model, data, reading, labelled=labels is None)
        result = model.evaluate(rows, read_labels(labels, reading), costs, **passed_on)
        body = result.to_dict() if as_json else str(result)
    print_result(body, messages)
