"""What is added to the sum of losses."""

import math
from dataclasses import dataclass

from logitkit.errors import OptionError


@dataclass(frozen=True)
class Penalty:
    """strength / 2 x the sum of squared coefficients. The intercept is free."""

    strength: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.strength < math.inf:
            raise OptionError(f"The penalty must be zero or a positive number, not {self.strength}.")
