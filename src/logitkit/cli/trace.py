"""`logitkit trace`."""

from pathlib import Path
from typing import Any

from click import Choice, argument, command, option

from logitkit.cli import options
from logitkit.cli.output import print_result, reported_warnings
from logitkit.errors import OptionError

EXAMPLES = """\b
Examples:
  logitkit trace loans.csv "default ~ income + debt_ratio" --method newton
  logitkit trace loans.csv "default ~ ." --standardize --rate 0.1 --rate 1 --plot costs.png
  logitkit trace scores.dat --labels admitted.dat --method sgd --decay 0.1 --json
"""


@command(cls=options.WithFormula, epilog=EXAMPLES, no_args_is_help=True)
@argument("data")
@argument("formula", required=False)
@options.labels
@options.event
@option(
    "--method",
    type=Choice(["gd", "sgd", "newton"]),
    default="gd",
    help="Gradient descent (the default), its stochastic form, or Newton's method.",
)
@option("--rate", type=float, multiple=True, help="The learning rate. Repeat it for a sweep.")
@option("--steps", type=int, help="Steps to take; epochs for sgd.")
@option("--tol", type=float, help="Stop once the cost changes by less than this.")
@option("--penalty", type=float, help="The strength of an L2 penalty.")
@option("--standardize", is_flag=True, help="Work on standardised columns.")
@option("--batch-size", type=int, help="For sgd: rows in an update.")
@option("--decay", type=float, help="For sgd: divide the rate by 1 + decay x epochs.")
@option("--seed", type=int, help="For sgd: decides the shuffles.")
@option("--plot", metavar="FILE", help="Draw the costs to a PNG, SVG or PDF file.")
@options.as_json
@options.reading
def trace(
    data: str,
    formula: str | None,
    labels: str | None,
    event: str | None,
    method: str,
    rate: tuple[float, ...],
    plot: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **settings: Any,
) -> None:
    """Run a textbook method, and say how it went.

    DATA and FORMULA are as for `logitkit fit`.
    """
    from logitkit import read_table, textbook
    from logitkit.cli.inputs import model_inputs, read_labels, typed_event
    from logitkit.model.files import checked_target, drafted, files_named

    given = {
        name: value for name, value in {**settings, "rate": list(rate) or None}.items() if value is not None
    }
    if method != "sgd" and (stochastic := given.keys() & {"batch_size", "decay", "seed"}):
        raise OptionError(f"--{min(stochastic).replace('_', '-')} needs --method sgd.")
    if method == "newton" and rate:
        raise OptionError("Newton's method has no rate. Leave out --rate.")
    if plot:
        if Path(plot).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise OptionError(f"--plot takes a file name that ends in .png, .svg or .pdf, not {plot!r}.")
        checked_target(plot, files_named(data, labels))
    run: Any = {"gd": textbook.gradient_descent, "sgd": textbook.sgd, "newton": textbook.newton}[method]
    with reported_warnings() as messages:
        formula, table = model_inputs(formula, read_table(data, **reading), read_labels(labels, reading))
        result = run(formula, table, event=typed_event(event, table, formula), **given)
        sweep = textbook.Sweep(result if rate else [result])
        if plot:
            from matplotlib.figure import Figure

            figure = Figure(figsize=(6.4, 4.4), layout="constrained")
            sweep.plot.costs(figure.add_subplot())
            with drafted(plot) as draft:
                figure.savefig(draft, format=Path(plot).suffix[1:], dpi=150)
    if as_json:
        print_result({"traces": [each.to_dict() for each in sweep]}, messages)
    else:
        print("\n\n".join(map(str, sweep)))
