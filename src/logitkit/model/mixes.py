"""Score a level that training never saw as the average of those that it did."""

from collections.abc import Mapping

import numpy as np

from logitkit.errors import OptionError
from logitkit.formula import Design, Frame
from logitkit.tables import Factor

Mixes = dict[str, tuple[float, ...]]  # by variable: the share of each of its levels, in their order


def training_mixes(design: Design, frame: Frame, weights: np.ndarray | None) -> Mixes:
    """Each factor's shares of the training rows' weight."""
    mixes = {}
    for label, variable in design.variables.items():
        if variable.levels and isinstance(factor := variable.values(frame), Factor):
            totals = np.bincount(factor.codes, weights, len(variable.levels))
            mixes[label] = tuple((totals / totals.sum()).tolist())
    return mixes


def wants_average(unseen: object) -> bool:
    if unseen is not None and not (isinstance(unseen, str) and unseen in ("average", "missing")):
        raise OptionError(f"`unseen` must be 'missing' or 'average', not {unseen!r}.")
    return unseen == "average"


def with_average_levels(
    design: Design, coef: np.ndarray, mixes: Mapping[str, tuple[float, ...]]
) -> np.ndarray:
    """The coefficients once each factor in `mixes` has a last level that stands for its mix."""
    blocks = [coef[:1]]
    for term in design.terms:
        axes = design.axes(term)
        block = coef[1 + term.start : 1 + term.stop].reshape(*[a.width for a in axes], *coef.shape[1:])
        for axis, (label, _, reduced, _) in enumerate(axes):
            if label in mixes:
                average = np.tensordot(mixes[label][reduced:], block, (0, axis))
                block = np.concatenate([block, np.expand_dims(average, axis)], axis)
        blocks.append(block.reshape(-1, *coef.shape[1:]))
    return np.concatenate(blocks)
