"""Score labelled rows, whole or in pieces, and keep those that can be judged."""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from logitkit.engine import checked_weights
from logitkit.errors import DataError
from logitkit.formula import Frame
from logitkit.formula.evaluate import evaluate
from logitkit.formula.syntax import column
from logitkit.model.counts import needed, shares, successes
from logitkit.model.labelled import class_codes, given_labels, table_weights
from logitkit.model.model import Model
from logitkit.model.unscored import Unscored
from logitkit.tables import as_factor, as_table, is_table
from logitkit.tables.pieces import in_pieces, map_pieces
from logitkit.tables.table import place_in_memory


class Scored(NamedTuple):
    """Each row's class, score and weight."""

    codes: np.ndarray
    z: np.ndarray
    weights: np.ndarray | None

    @classmethod
    def joined(cls, pieces: "list[Scored]") -> "Scored":
        codes, z, weights = zip(*pieces, strict=True)
        masses = None if weights[0] is None else np.concatenate(weights)
        return cls(np.concatenate(codes), np.concatenate(z), masses)


def judged(model: Model, data: Any, y: Any, weights: Any, offset: Any, trials: Any) -> tuple[Scored, int]:
    """The rows that have a class, a score and some weight, and how many do not."""
    judge = partial(_judged_piece, model, y, weights, offset, trials)
    named = all(isinstance(given, str | None) for given in (y, weights, offset, trials))
    pieces = map_pieces(judge, data) if named and in_pieces(data) else [judge(data)]
    scored, tally = Scored.joined([piece[0] for piece in pieces]), Unscored()
    for piece in pieces:
        tally.merge(piece[1])
    if tally.count:
        warnings.warn(tally.warning(), stacklevel=3)
    if len(scored.z):
        return scored, tally.rows - len(scored.z)
    if any(weightless for *_, weightless in pieces):
        name = model.weights if weights is None else weights
        raise DataError(
            f"No row that can be scored has a weight{f' in {name!r}' * isinstance(name, str)}"
            f"{', and trials,' * bool(model.trials)} above zero. Correct that, or give other `weights`."
        )
    raise DataError(
        f"None of the {tally.rows:,} rows can be scored. Each needs a label in {model.outcome!r}, "
        "and a known value in every column that the model uses."
    )


def _judged_piece(
    model: Model, y: Any, weights: Any, offset: Any, trials: Any, data: Any
) -> tuple[Scored, Unscored, bool]:
    """The last tells whether some row was left out only for its weight."""
    table, tally = as_table(data) if is_table(data) else None, Unscored()
    if table is None and y is None:
        raise DataError("An array holds no outcome. Give the labels too, as in evaluate(X, y).")
    z = model._scores(table or data, offset, tally=tally)
    if y is not None and not (table and isinstance(y, str) and y in table.names):
        labels = given_labels(y, len(z))[1]
    elif table:
        node = column(y) if y else model.response or column(model.outcome)
        labels = as_factor(evaluate(node, Frame.of(table, node.columns())))
    place = table.place if table else place_in_memory
    if model.trials:
        trials = needed("trials", trials, model.trials, table, len(z))
        codes = shares(successes(labels, model.outcome), trials, model.outcome, model.trials, place)
    else:
        codes = class_codes(labels, model.classes, model.outcome, place)
    if table:
        weights = model.weights if weights is None and model.weights in table.names else weights
        weights = table_weights(table, weights)
    elif weights is not None:
        weights = checked_weights(weights, len(z))
    if model.trials:
        weights = trials if weights is None else weights * trials
    known = (codes >= 0) & ~np.isnan(z if z.ndim == 1 else z[:, 0])
    kept = known if weights is None else known & (weights > 0)
    if not kept.all():
        codes, z, weights = codes[kept], z[kept], None if weights is None else weights[kept]
    return Scored(codes, z, weights), tally, len(z) < int(np.count_nonzero(known))
