"""`logitkit fit`."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Choice, argument, command, option

from logitkit.cli import options
from logitkit.cli.output import print_result, reported_warnings
from logitkit.errors import OptionError

if TYPE_CHECKING:
    from logitkit import Fit

EXAMPLES = """\b
Examples:
  logitkit fit loans.csv "default ~ income + debt_ratio + home" -o model.json --report report.html
  logitkit fit loans.csv "default ~ ." --reference home=own --json
  logitkit fit loans.csv "default ~ ." --penalty cv --l1-ratio 1 --standardize --bounds debt_ratio=0:
  logitkit fit loans.csv "default ~ income + home" --odds-ratios --interval profile --format markdown
  logitkit fit scores.dat --labels admitted.dat
"""
_TABLES = ("odds_ratios", "anova", "effects", "importance", "vif")
_COLUMN_OPTIONS = ("weights", "trials", "offset", "cluster", "strata", "groups")
_NOT_MODELS = (".csv", ".tsv", ".md", ".tex", ".html", ".htm", ".xlsx", ".parquet")
_HEADINGS = {"text": "{}\n", "markdown": "### {}\n\n", "latex": "% {}\n", "csv": ""}


def _labels_in_order(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True))


def _number_or_word(text: str) -> float | str:
    """`logitkit.fit` judges a word."""
    try:
        return float(text)
    except ValueError:
        return text


def _limits(text: str) -> tuple[float | None, float | None]:
    low, high = (float(end) if end.strip() else None for end in text.split(":"))
    return low, high


@command(cls=options.WithFormula, epilog=EXAMPLES, no_args_is_help=True)
@argument("data")
@argument("formula", required=False)
@options.labels
@options.event
@options.pairs("--reference", "NAME=LEVEL", "home=own", str, "A baseline level.", split=str.partition)
@options.weights
@option("--trials", metavar="COLUMN", help="Each row's trials. The outcome counts successes.")
@option("--offset", metavar="COLUMN", help="Log-odds to add with no coefficient.")
@option("--robust", metavar="HC0|HC1|HC2|HC3", help="Robust errors.")
@option("--cluster", metavar="COLUMN", help="Errors clustered by this column.")
@option("--firth", is_flag=True, help="Firth's bias reduction.")
@option("--order", type=_labels_in_order, metavar="LOW,...,HIGH", help="The labels, for proportional odds.")
@option("--strata", metavar="COLUMN", help="The matched sets, for conditional logit.")
@option("--penalty", type=_number_or_word, metavar="NUMBER|cv", help="A strength, or cv to cross-validate.")
@option("--l1-ratio", default=0.0, help="From 0 (ridge) to 1 (lasso).")
@option("--standardize", is_flag=True, help="Penalise as if columns had unit variance.")
@options.pairs("--penalty-factors", "NAME=NUMBER", "age=0", float, "A multiple of the penalty.")
@options.pairs("--bounds", "NAME=LOW:HIGH", "debt=0: or age=-1:1", _limits, "Limits, such as debt=0:.")
@option("--cv", type=int, help="For cv: the folds. By default 5.")
@option("--groups", metavar="COLUMN", help="For cv: rows that agree here share a fold.")
@option("--rule", metavar="min|1se", default="min", help="For cv: least loss, or one standard error from it.")
@option("--seed", default=0, help="For cv: decides the folds.")
@option("--interval", type=Choice(["wald", "profile"]), help="The kind of interval.")
@option("--level", default=0.95, help="The intervals' level. By default 0.95.")
@option("--odds-ratios", is_flag=True, help="Show odds ratios, with counts.")
@option("--anova", is_flag=True, help="Show a likelihood-ratio test for each term.")
@option("--effects", is_flag=True, help="Show average marginal effects.")
@option("--importance", is_flag=True, help="Show the variables by importance.")
@option("--vif", is_flag=True, help="Show variance inflation factors.")
@option("--format", metavar="markdown|latex|csv", default="text", help="Print only the tables, in this form.")
@option("-o", "--output", metavar="FILE", help="Also save the model, as JSON.")
@option("--report", metavar="FILE", help="Also write a report as one HTML page.")
@option("--test", metavar="FILE", help="For the report: held-out rows to judge the model on.")
@options.costs
@option("--memory-limit", metavar="SIZE", help="Stream files that would need more, such as 1GB.")
@option("--scheduler", metavar="ADDRESS", help="Fit on the workers of this Dask scheduler.")
@options.as_json
@options.reading
def fit(
    data: str,
    formula: str | None,
    labels: str | None,
    event: str | None,
    reference: dict[str, str] | None,
    interval: str | None,
    level: float,
    format: str,
    output: str | None,
    report: str | None,
    test: str | None,
    costs: tuple[float, float] | None,
    memory_limit: str | None,
    scheduler: str | None,
    as_json: bool,
    reading: dict[str, Any],
    **passed_on: Any,
) -> None:
    """Fit a model to a file and print its summary.

    DATA is a CSV, TSV, space-aligned, Excel, Parquet or LIBSVM file, a quoted glob, or - for a pipe.
    FORMULA is such as "y ~ age + C(race)". "y ~ ." takes every other column.
    """
    import logitkit as lk
    from logitkit.cli.distant import connected, distant_files
    from logitkit.cli.inputs import model_inputs, read_labels, typed_event, typed_level, used_columns
    from logitkit.model.files import files_named

    # What can be refused is refused before the fit, which may be long.
    asked = [name for name in _TABLES if passed_on.pop(name)]
    _check_format(format, as_json, asked)
    _check_outputs(output, report, files_named(data, labels, test))
    if report is None and (test is not None or costs):
        raise OptionError("--test and --costs are for --report. For figures alone, use `logitkit evaluate`.")
    if test is not None and not files_named(test):
        raise OptionError(f"There is no file {test!r} for --test.")
    _check_search(passed_on)
    needing_rows = {"labels": labels, "report": report, "interval profile": interval == "profile"}
    needing_rows |= {name: True for name in asked if name not in ("odds_ratios", "vif")}

    with reported_warnings() as messages:
        columns = None if labels else used_columns(formula, [passed_on[name] for name in _COLUMN_OPTIONS])
        distant = distant_files(data, memory_limit, scheduler, reading, needing_rows)
        files, table = distant or (None, lk.read_table(data, columns=columns, **reading))
        formula, table = model_inputs(formula, table, read_labels(labels, reading))
        passed_on["event"] = typed_event(event, table, formula)
        passed_on["reference"] = {name: typed_level(x, table, name) for name, x in (reference or {}).items()}
        with connected(scheduler):
            result = lk.fit(formula, files or table, **passed_on)
        body = _described(result, asked, interval, level, "json" if as_json else format)
        if output is not None:
            result.save(output)
        if report is not None:
            from logitkit.cli.new_rows import rows_to_judge

            result.report(report, None if test is None else rows_to_judge(result.model, test, reading), costs)
    print_result(body, messages)


def _check_outputs(output: str | None, report: str | None, inputs: tuple[str, ...]) -> None:
    from logitkit.model.files import checked_target

    targets = [checked_target(to, inputs) for to in (output, report) if to is not None]
    if len(set(targets)) < len(targets):
        raise OptionError(f"The model and the report cannot both go to {output!r}. Name two files.")
    if output is not None and Path(output).suffix.lower() in _NOT_MODELS:
        raise OptionError(
            f"-o saves the model as JSON, so {output!r} would not hold what its name says. "
            "To keep what is printed, use > in place of -o. For a page, use --report."
        )


def _check_search(given: dict[str, Any]) -> None:
    usual = {"cv": None, "groups": None, "rule": "min"}
    if not isinstance(given["penalty"], str) and (used := [x for x in usual if given[x] != usual[x]]):
        raise OptionError(
            f"--{used[0]} helps to choose a penalty, so it needs --penalty cv."
            + " For clustered errors use --cluster." * ("groups" in used)
        )


def _check_format(format: str, as_json: bool, asked: list[str]) -> None:
    if format not in _HEADINGS:
        raise OptionError(f"--format takes text, markdown, latex or csv, not {format!r}.")
    if as_json and format != "text":
        raise OptionError("--json and --format do not go together. Leave one out.")
    if format == "csv" and len(asked) > 1:
        raise OptionError("A CSV file holds one table. Ask for one, or choose another --format.")


def _described(
    fit: "Fit", asked: list[str], interval: str | None, level: float, format: str
) -> dict[str, Any] | str:
    """The summary and the tables asked for, as JSON data or as text."""
    from logitkit.fitting.results.coefficients import usual_interval
    from logitkit.inference.formats import TITLES, format_table, records

    # Tables beside a summary take its kind of interval.
    interval = interval or (usual_interval(fit._problem) if format == "text" else "wald")
    settings: dict[str, Any] = {
        "odds_ratios": {"interval": interval, "level": level},
        "effects": {"level": level},
    }
    tables = {name: getattr(fit, name)(**settings.get(name, {})) for name in asked}
    if format == "json":
        return fit.to_dict(interval, level) | {name: records(table) for name, table in tables.items()}
    if format != "text" and len(tables) < 2:  # a lone table is for pasting, and has no title
        return format_table(tables[asked[0]] if asked else fit.table(interval, level), format).rstrip("\n")
    parts = [fit.summary(interval, level)] if format == "text" else []
    for name, table in tables.items():
        parts.append(_HEADINGS[format].format(TITLES[name]) + format_table(table, format).rstrip("\n"))
    return "\n\n".join(parts)
