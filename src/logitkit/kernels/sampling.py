"""Choosing rows with unequal chances, the same way every time."""

import numpy as np

from logitkit.kernels.jit import kernel


@kernel
def draw(
    importance: np.ndarray | None,
    groups: np.ndarray,
    rates: np.ndarray,
    rows: np.ndarray,
    factors: np.ndarray,
) -> int:
    """Keep row i with chance importance[i] * rates[groups[i]]; list them, and their inverse chances.

    Multiples of the golden ratio stand in for random numbers. They spread more evenly, and neither
    sorted nor periodic data falls into step with them.
    """
    kept = 0
    for i in range(len(groups)):
        chance = rates[np.uintp(groups[i])] * (1.0 if importance is None else importance[i])
        if ((i + 1) * 2654435769 & 0xFFFFFFFF) < chance * 2.0**32 and kept < len(rows):
            rows[kept], factors[kept] = i, max(1.0, 1.0 / chance)
            kept += 1
    return kept
