"""A model as the content of a file."""

import json
import math
from collections.abc import Iterable
from functools import partial
from typing import Any

from logitkit.formula.design import Term, Variable
from logitkit.model.model import Model
from logitkit.model.saved.entries import INFINITIES
from logitkit.model.saved.expressions import write_expression
from logitkit.tables.columns import plain_level

FORMAT = "logitkit-model"
VERSION = 1

_SPELLING: dict[Any, Any] = {number: {"number": text} for text, number in INFINITIES.items()}
_line = partial(json.dumps, ensure_ascii=False, allow_nan=False)


def document(model: Model) -> dict[str, Any]:
    design, training = model.design, model.training
    if training and not math.isfinite(training.loss):
        training = None
    return {
        "format": FORMAT,
        "version": VERSION,
        "family": _family(model),
        "formula": model.formula,
        "outcome": model.outcome,
        "outcome_expression": model.response and write_expression(model.response),
        "classes": _levels(model.classes),
        "weights": model.weights,
        "offset": model.offset,
        "trials": model.trials,
        "training": training and {"rows": int(training.rows), "loss": float(training.loss)},
        "variables": design and [_variable(model, *item) for item in design.variables.items()],
        "terms": design and [_term(term) for term in design.terms],
        "intercept": model.coef[0].tolist(),
        "coefficients": model.coef[1:].tolist(),
        "thresholds": None if model.thresholds is None else model.thresholds.tolist(),
        "first_index": model.first_index,
    }


def laid_out(content: dict[str, Any]) -> str:
    """A line for each field, variable and term, so that the file can be read and compared."""
    lines = []
    for key, value in content.items():
        spread = value and key in ("variables", "terms")
        text = "[\n    " + ",\n    ".join(map(_line, value)) + "\n  ]" if spread else _line(value)
        lines.append(f'  "{key}": {text}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _family(model: Model) -> str:
    if model.conditional:
        return "conditional"
    if model.thresholds is not None:
        return "ordinal"
    return "binary" if model.coef.ndim == 1 else "multinomial"


def _levels(levels: Iterable[Any]) -> list[Any]:
    plain = [str(level) if isinstance(level, str) else plain_level(level) for level in levels]
    return [_SPELLING.get(level, level) for level in plain]


def _variable(model: Model, name: str, variable: Variable) -> dict[str, Any]:
    levels = None if variable.levels is None else _levels(variable.levels)
    shares = list(model.mixes[name]) if name in model.mixes else None
    return {"name": name, "expression": write_expression(variable.node), "levels": levels, "shares": shares}


def _term(term: Term) -> dict[str, Any]:
    return {"variables": list(term.variables), "drop_baseline": list(map(bool, term.reduced))}
