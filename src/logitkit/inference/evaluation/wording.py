"""An evaluation in words, for the terminal and the report alike."""

import math
from typing import TYPE_CHECKING, NamedTuple

from logitkit.formula.levels import spell
from logitkit.inference.formats import cell
from logitkit.inference.plain import aligned

if TYPE_CHECKING:
    from logitkit.inference.evaluation import Evaluation

MAX_CLASSES = 20  # in a confusion matrix that is shown


class Measure(NamedTuple):
    name: str
    value: str
    meaning: str


def scope(e: "Evaluation") -> str:
    """Which rows were scored."""
    text = f"Scored on {e.n:,} row{'s' * (e.n != 1)}"
    if e.training:
        text = f"Scored on the {e.n:,} training rows, which flatters the model"
    if e.n_dropped:
        text += f"; {e.n_dropped:,} left out for a missing value, a new level or zero weight"
    if e.total_weight != e.n:
        text += f". Their weights sum to {e.total_weight:,.10g}"
    if math.isnan(e.auc):
        text += ". They are all of one class, so some measures do not exist"
    return text + "."


def measures(e: "Evaluation") -> list[Measure]:
    """Those that exist for these rows."""
    losses = [
        ("Log loss", e.log_loss, "Lower is better; confident mistakes cost most."),
        ("Brier score", e.brier, "Mean squared error of the probabilities."),
    ]
    if len(e.classes) > 2:
        rows = [
            ("Mean AUC", e.auc, "Each class against the rest: 0.5 is chance, 1 is perfect."),
            ("Accuracy", e.accuracy, "Share of rows whose likeliest class is right."),
            *losses,
        ]
    else:
        intercept, slope = e.calibration_intercept, e.calibration_slope
        interval = "" if math.isnan(e.auc_se) else " 95% interval {:.3f} to {:.3f}.".format(*e.auc_ci)
        rows = [
            ("AUC", e.auc, f"0.5 is chance, 1 is perfect.{interval}"),
            ("KS", e.ks, "Widest gap between the classes' scores, from 0 to 1."),
            *losses,
            ("Calibration intercept", intercept, "0 is ideal; above it, probabilities are too low."),
            ("Calibration slope", slope, "1 is ideal; below it, probabilities are too extreme."),
            ("Hosmer-Lemeshow p", e.hosmer_lemeshow.p_value, "A small value points to poor calibration."),
        ]
    return [
        Measure(name, cell("p_value", value) if name.endswith(" p") else f"{value:z.4f}", meaning)
        for name, value, meaning in rows
        if not math.isnan(value)
    ]


def confusion_cells(e: "Evaluation") -> list[list[str]]:
    """The confusion matrix with its headings, or nothing if it is too large to read."""
    if len(e.classes) > MAX_CLASSES:
        return []
    labels = [spell(label) for label in e.classes]
    rows = [[f"actual {a}", *(f"{x:,.10g}" for x in row)] for a, row in zip(labels, e.confusion, strict=True)]
    return [["", *(f"predicted {label}" for label in labels)], *rows]


def best(e: "Evaluation") -> str:
    false_positive, false_negative = e.costs
    return (
        f"If a false positive costs {false_positive:g} and a false negative {false_negative:g}, the best "
        f"threshold on these rows is {e.best_threshold:.4g}, at a cost of {e.best_cost:.4g} a row."
    )


def describe(e: "Evaluation") -> str:
    found = measures(e)
    figures = aligned([measure[:2] for measure in found])
    sections = [[scope(e)], [f"{line}  {m.meaning}" for line, m in zip(figures, found, strict=True)]]
    matrix = aligned(cells) if (cells := confusion_cells(e)) else []
    if len(e.classes) == 2:
        title = f"At threshold {e.threshold:.4g}, accuracy is {e.accuracy:.1%} and cost {e.cost:.4g} a row:"
        sections += [[title, *matrix], [best(e)]]
    else:
        areas = [[spell(label), f"{one.auc:.4f}"] for label, one in e.by_class.items()]
        sections += [matrix, aligned([["", "AUC against the rest"], *areas])]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)
