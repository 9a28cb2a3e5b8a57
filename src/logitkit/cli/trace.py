"""`logitkit trace`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from logitkit.cli.options import AsJson, Data, Decimal, Encoding, Event, Formula, Header, Labels, Text
from logitkit.cli.output import print_json, reported_warnings
from logitkit.errors import OptionError

EXAMPLES = """\b
Examples:
  logitkit trace loans.csv "default ~ income + debt_ratio" --method newton
  logitkit trace loans.csv "default ~ ." --standardize --rate 0.1 --rate 1 --plot costs.png
  logitkit trace scores.dat --labels admitted.dat --method sgd --decay 0.1 --json
"""


class Method(StrEnum):
    GD = "gd"
    SGD = "sgd"
    NEWTON = "newton"


def trace(
    data: Data,
    formula: Formula = None,
    labels: Labels = None,
    method: Annotated[Method, Option(help="Gradient descent, its stochastic form, or Newton's.")] = Method.GD,
    rate: Annotated[
        list[float] | None, Option(metavar="NUMBER", help="The learning rate. Repeat it for a sweep.")
    ] = None,
    steps: Annotated[int | None, Option(metavar="COUNT", help="Steps to take; epochs for sgd.")] = None,
    tol: Annotated[
        float | None, Option(metavar="NUMBER", help="Stop once the cost changes by less than this.")
    ] = None,
    penalty: Annotated[float, Option(metavar="NUMBER", help="The strength of an L2 penalty.")] = 0.0,
    standardize: Annotated[bool, Option("--standardize", help="Work on standardised columns.")] = False,
    batch_size: Annotated[int | None, Option(metavar="COUNT", help="For sgd: rows in an update.")] = None,
    decay: Annotated[
        float | None, Option(metavar="NUMBER", help="For sgd: divide the rate by 1 + decay x epochs.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="NUMBER", help="For sgd: decides the shuffles.")] = None,
    event: Event = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the costs to a PNG, SVG or PDF file.")
    ] = None,
    as_json: AsJson = False,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    text: Text = None,
) -> None:
    """Run a textbook method, and say how it went."""
    from logitkit import textbook
    from logitkit.cli.inputs import model_inputs, outcome_of, typed_level
    from logitkit.model.files import checked_target, files_named
    from logitkit.tables import read_table

    stochastic = {"batch_size": batch_size, "decay": decay, "seed": seed}
    for name, value in stochastic.items():
        if value is not None and method is not Method.SGD:
            raise OptionError(f"--{name.replace('_', '-')} needs --method sgd.")
    if rate and method is Method.NEWTON:
        raise OptionError("Newton's method has no rate. Leave out --rate.")
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OptionError(f"--plot takes a file name that ends in .png, .svg or .pdf, not {str(plot)!r}.")
    if plot:
        checked_target(plot, files_named(data, labels))
    run: Any = {"gd": textbook.gradient_descent, "sgd": textbook.sgd, "newton": textbook.newton}[method]
    with reported_warnings() as messages:
        table = read_table(data, header=header, encoding=encoding, decimal=decimal, text=text or ())
        outcomes = None if labels is None else read_table(labels, encoding=encoding, decimal=decimal)
        formula, table = model_inputs(formula, table, outcomes)
        options = {"rate": rate or None, "steps": steps, "tol": tol, **stochastic}
        result = run(
            formula,
            table,
            penalty=penalty,
            standardize=standardize,
            event=None if event is None else typed_level(event, table, outcome_of(formula)),
            **{name: value for name, value in options.items() if value is not None},
        )
        sweep = textbook.Sweep(result if rate else [result])
        if plot:
            from matplotlib.figure import Figure

            figure = Figure(figsize=(6.4, 4.4), layout="constrained")
            sweep.plot.costs(figure.add_subplot())
            figure.savefig(plot, dpi=150)
    if as_json:
        print_json({"traces": [each.to_dict() for each in sweep], "warnings": messages})
    else:
        print("\n\n".join(map(str, sweep)))
