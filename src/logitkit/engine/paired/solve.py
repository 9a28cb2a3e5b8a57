"""From rows to an ordinal or conditional solution.

Its coefficients are a zero in the intercept's place, the slopes, and then any thresholds.
"""

from collections.abc import Sequence

import numpy as np

from logitkit.engine.data import NonFinite, prepare
from logitkit.engine.methods.costs import MAX_HESSIAN
from logitkit.engine.paired.objective import climb
from logitkit.engine.paired.peak import PairedPeak
from logitkit.engine.solution import Solution
from logitkit.errors import CollinearityWarning, LogitkitWarning, OptionError, SeparationWarning
from logitkit.families.conditional import Conditional
from logitkit.families.ordinal import Ordinal
from logitkit.kernels.threads import serial_blas
from logitkit.solvers import Goal, Status
from logitkit.sources import Memory, Rows


def solve_paired(
    rows: Rows, classes: int, names: Sequence[str], strata: np.ndarray | None = None
) -> Solution:
    """Conditional logit if there are `strata`, a code for each row, and proportional odds if not."""
    cuts, width = classes - 1 if strata is None else 0, rows.X.shape[1]
    if cuts + width >= MAX_HESSIAN:
        raise OptionError(
            f"{cuts + width:,} coefficients are past the limit of {MAX_HESSIAN - 1:,} for an ordinal or "
            "conditional fit. Leave out some columns, or merge levels."
        )
    with serial_blas, np.errstate(all="ignore"):
        data = prepare(Memory(rows), classes, centered=True)
        if rows.weights is not None and not rows.weights.all():
            rows = rows.take(np.flatnonzero(rows.weights))
        center = data.center
        family = (
            Ordinal(rows.changed(X=rows.X.centered(center)), classes)
            if strata is None
            else Conditional(rows.X.compressed(), rows.y, strata, rows.offset)
        )
        try:
            summit = climb(family, Goal(absolute=1e-17 * data.unit), data.unit)
        except NonFinite:
            data.refuse_non_finite(names)
    reported = np.zeros((1 + width + cuts, cuts + width))
    reported[1 : 1 + width, cuts:] = np.eye(width)
    reported[1 + width :] = np.hstack([np.eye(cuts), np.tile(center, (cuts, 1))])
    result, coef = summit.result, reported @ summit.theta
    rank = cuts + width - int(summit.aliased.sum())
    solution = Solution.of(coef, result.value, rank, result.steps, result.status is Status.CONVERGED)
    solution.flag_aliased(names, np.pad(summit.aliased[cuts:], (1, cuts)))
    signs = np.pad(summit.signs[cuts:], (1, cuts)).astype(np.int8)
    solution.flag_separated(names, signs.copy(), summit.separated, complete=not solution.loss)
    loose = np.abs(reported @ summit.loose) > 1e-9 * (np.abs(reported) @ np.abs(summit.loose))
    signs[1 + width :] = (np.where(coef < 0, -1, 1) * loose)[1 + width :]
    solution.infinite = signs
    solution.warnings = [_reworded(warning, strata is not None) for warning in solution.warnings]
    peak = PairedPeak(data, rows, summit, reported, solution.aliased | (signs != 0))
    solution.peak, solution.covariance = peak, peak.covariance()
    return solution


def _reworded(warning: LogitkitWarning, stratified: bool) -> LogitkitWarning:
    """These models take neither a penalty nor Firth's method, and strata absorb more than constants."""
    if isinstance(warning, SeparationWarning):
        finding = str(warning).rpartition(". ")[0]
        return SeparationWarning(
            f"{finding}. Merging rare levels may give finite estimates.", warning.columns
        )
    if stratified and isinstance(warning, CollinearityWarning):
        message = str(warning).replace("as constant", "as constant within strata", 1)
        return CollinearityWarning(message, warning.columns)
    return warning
