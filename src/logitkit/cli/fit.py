"""`logitkit fit`."""

from typing import Annotated, Any

from typer import Option

from logitkit.cli.options import (
    AsJson,
    Data,
    Decimal,
    Encoding,
    Event,
    Formula,
    Header,
    Labels,
    Reference,
    Text,
    Weights,
)
from logitkit.cli.output import print_json, reported_warnings

EXAMPLES = """\b
Examples:
  logitkit fit loans.csv "default ~ income + debt_ratio + home" --report report.html
  logitkit fit loans.csv "default ~ ." --reference home=own --json
  logitkit fit loans.csv "default ~ ." --penalty cv --l1-ratio 1 --standardize --bounds debt_ratio=0:
  logitkit fit scores.dat --labels admitted.dat
"""


def fit(
    data: Data,
    formula: Formula = None,
    labels: Labels = None,
    event: Event = None,
    reference: Reference = None,
    weights: Weights = None,
    penalty: Annotated[
        str | None, Option(metavar="NUMBER|cv", help="The penalty's strength, or cv to cross-validate it.")
    ] = None,
    l1_ratio: Annotated[float, Option(metavar="NUMBER", help="From 0 (ridge) to 1 (lasso).")] = 0.0,
    standardize: Annotated[
        bool, Option("--standardize", help="Penalise as if columns had unit variance.")
    ] = False,
    penalty_factors: Annotated[
        list[str] | None, Option(metavar="NAME=NUMBER", help="A multiple of the penalty. May be repeated.")
    ] = None,
    bounds: Annotated[
        list[str] | None,
        Option(metavar="NAME=LOW:HIGH", help="Limits on an estimate, such as debt=0:. May be repeated."),
    ] = None,
    cv: Annotated[int | None, Option(metavar="COUNT", help="For cv: the folds. By default 5.")] = None,
    groups: Annotated[
        str | None, Option(metavar="COLUMN", help="For cv: rows that agree here share a fold.")
    ] = None,
    rule: Annotated[
        str, Option(metavar="min|1se", help="For cv: the least loss, or the one-standard-error rule.")
    ] = "min",
    seed: Annotated[int, Option(metavar="NUMBER", help="For cv: decides the folds.")] = 0,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write a report as one HTML page.")
    ] = None,
    as_json: AsJson = False,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    text: Text = None,
) -> None:
    """Fit a model to a file and print its summary."""
    import logitkit as lk
    from logitkit.cli.inputs import model_inputs, outcome_of, typed_level, typed_references
    from logitkit.cli.pairs import typed_bounds, typed_factors, typed_penalty
    from logitkit.model.files import checked_target, files_named
    from logitkit.tables import read_table

    if report is not None:
        checked_target(report, files_named(data, labels))
    options: dict[str, Any] = {
        "weights": weights,
        "penalty": typed_penalty(penalty),
        "l1_ratio": l1_ratio,
        "standardize": standardize,
        "penalty_factors": typed_factors(penalty_factors or []) or None,
        "bounds": typed_bounds(bounds or []) or None,
        "cv": cv,
        "groups": groups,
        "rule": rule,
        "seed": seed,
    }
    with reported_warnings() as messages:
        table = read_table(data, header=header, encoding=encoding, decimal=decimal, text=text or ())
        outcomes = None if labels is None else read_table(labels, encoding=encoding, decimal=decimal)
        formula, table = model_inputs(formula, table, outcomes)
        label = None if event is None else typed_level(event, table, outcome_of(formula))
        baselines = typed_references(reference or [], table)
        result = lk.fit(formula, table, event=label, reference=baselines, **options)
        if report is not None:
            result.report(report)
        body = result.to_dict() if as_json else str(result)
    if isinstance(body, dict):
        print_json({**body, "warnings": list(dict.fromkeys([*messages, *body.get("warnings", ())]))})
    else:
        print(body)
