"""`logitkit fit`."""

import csv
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
    Sheet,
    Text,
    Weights,
)
from logitkit.cli.output import print_json, reported_warnings
from logitkit.cli.tables import asked_tables, check_output, laid_out

EXAMPLES = """\b
Examples:
  logitkit fit loans.csv "default ~ income + debt_ratio + home" -o model.json --report report.html
  logitkit fit loans.csv "default ~ ." --reference home=own --json
  logitkit fit loans.csv "default ~ ." --penalty cv --l1-ratio 1 --standardize --bounds debt_ratio=0:
  logitkit fit loans.csv "default ~ income + home" --odds-ratios --interval profile --format markdown
  logitkit fit scores.dat --labels admitted.dat
"""


def fit(
    data: Data,
    formula: Formula = None,
    labels: Labels = None,
    event: Event = None,
    reference: Reference = None,
    weights: Weights = None,
    trials: Annotated[
        str | None, Option(metavar="COLUMN", help="Each row's trials. The outcome counts successes.")
    ] = None,
    offset: Annotated[
        str | None, Option(metavar="COLUMN", help="Log-odds to add with no coefficient.")
    ] = None,
    robust: Annotated[str | None, Option(metavar="HC0|HC1|HC2|HC3", help="Robust errors.")] = None,
    cluster: Annotated[str | None, Option(metavar="COLUMN", help="Errors clustered by this column.")] = None,
    firth: Annotated[bool, Option("--firth", help="Firth's bias reduction.")] = False,
    order: Annotated[
        str | None, Option(metavar="LOW,...,HIGH", help="The outcome's labels, for proportional odds.")
    ] = None,
    strata: Annotated[
        str | None, Option(metavar="COLUMN", help="The matched sets, for conditional logit.")
    ] = None,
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
    interval: Annotated[str | None, Option(metavar="wald|profile", help="The kind of interval.")] = None,
    level: Annotated[float, Option(metavar="NUMBER", help="The intervals' level. By default 0.95.")] = 0.95,
    odds_ratios: Annotated[bool, Option("--odds-ratios", help="Show odds ratios, with counts.")] = False,
    anova: Annotated[bool, Option("--anova", help="Show a likelihood-ratio test for each term.")] = False,
    effects: Annotated[bool, Option("--effects", help="Show average marginal effects.")] = False,
    importance: Annotated[bool, Option("--importance", help="Show the variables by importance.")] = False,
    vif: Annotated[bool, Option("--vif", help="Show variance inflation factors.")] = False,
    format: Annotated[
        str, Option(metavar="markdown|latex|csv", help="Print only the tables, in this form.")
    ] = "text",
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Also save the model, as JSON.")
    ] = None,
    report: Annotated[
        str | None, Option(metavar="FILE", help="Also write a report as one HTML page.")
    ] = None,
    as_json: AsJson = False,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    text: Text = None,
    sheet: Sheet = None,
    memory_limit: Annotated[
        str | None, Option(metavar="SIZE", help="Stream files that would need more, such as 1GB.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Fit on the workers of this Dask scheduler.")
    ] = None,
) -> None:
    """Fit a model to a file and print its summary."""
    import logitkit as lk
    from logitkit.cli.distant import connected, distant_files
    from logitkit.cli.inputs import (
        model_inputs,
        outcome_of,
        typed_level,
        typed_references,
        used_columns,
    )
    from logitkit.cli.pairs import typed_bounds, typed_factors, typed_penalty
    from logitkit.fitting.intervals import usual_interval
    from logitkit.inference.formats import records
    from logitkit.model.files import checked_target, files_named
    from logitkit.tables import read_table

    shown = {
        "odds_ratios": odds_ratios,
        "anova": anova,
        "effects": effects,
        "importance": importance,
        "vif": vif,
    }
    asked = [name for name, wanted in shown.items() if wanted]
    check_output(format, as_json, asked)
    inputs = files_named(data, labels)
    targets = [checked_target(path, inputs) for path in (output, report) if path is not None]
    if len(set(targets)) < len(targets):
        raise lk.OptionError(f"The model and the report cannot both go to {output!r}. Name two files.")
    options: dict[str, Any] = {
        "weights": weights,
        "trials": trials,
        "offset": offset,
        "robust": robust,
        "cluster": cluster,
        "firth": firth,
        "order": None if order is None else next(csv.reader([order], skipinitialspace=True)),
        "strata": strata,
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
        columns = None if labels else used_columns(formula, weights, trials, offset, cluster, strata, groups)
        reading: dict[str, Any] = {
            "header": header,
            "encoding": encoding,
            "decimal": decimal,
            "text": text or (),
            "sheet": sheet,
        }
        needing_rows = {"labels": labels, "report": report, "interval profile": interval == "profile"}
        needing_rows |= {name: True for name in asked if name not in ("odds_ratios", "vif")}
        files, table = distant_files(data, memory_limit, scheduler, reading, **needing_rows) or (
            None,
            read_table(data, columns=columns, **reading),
        )
        outcomes = None if labels is None else read_table(labels, encoding=encoding, decimal=decimal)
        formula, table = model_inputs(formula, table, outcomes)
        label = None if event is None else typed_level(event, table, outcome_of(formula))
        baselines = typed_references(reference or [], table)
        with connected(scheduler):
            result = lk.fit(formula, files or table, event=label, reference=baselines, **options)
        # Tables beside a summary take its kind of interval.
        interval = interval or ("wald" if as_json or format != "text" else usual_interval(result._problem))
        tables = asked_tables(result, asked, interval, level)
        body: dict[str, Any] | str
        if as_json:
            body = result.to_dict(interval, level) | {name: records(t) for name, t in tables.items()}
        elif format == "text":
            body = "\n\n".join([result.summary(interval, level), *laid_out(tables, format)])
        else:
            body = "\n\n".join(laid_out(tables or {"table": result.table(interval, level)}, format))
        if output is not None:
            result.save(output)
        if report is not None:
            result.report(report)
    if isinstance(body, dict):
        print_json({**body, "warnings": list(dict.fromkeys([*messages, *body.get("warnings", ())]))})
    else:
        print(body)
