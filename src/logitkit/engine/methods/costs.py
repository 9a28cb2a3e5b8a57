"""What each way of fitting would cost, in passes over the data, judged from the problem's shape alone."""

import math

from logitkit.engine.likelihood import Likelihood

MAX_HESSIAN = 8192  # parameters; half a gigabyte
_CALL = 15_000  # nanoseconds of Python around a pass


class Costs:
    def __init__(self, objective: Likelihood) -> None:
        layout = objective.source.layout
        self.rows, self.size = objective.source.rows, len(objective.held)
        self.parameters = objective.held.size
        self.classes, self.grams = self.parameters // self.size, objective.family.grams
        self.distant = objective.source.distant
        self.gram_row = layout.gram_cost
        products = 1 if self.classes == 1 else 1.5 + 0.25 * self.classes
        per_row = layout.pass_cost * products + 6 * self.classes
        self.pass_time = _CALL + self.rows * per_row + 10 * self.parameters
        self.whole_hessian = self.hessian(self.rows)

    def _factorising(self, size: int) -> float:
        return math.inf if size > MAX_HESSIAN else 0.025 * size**3 + 12 * size**2

    def hessian(self, rows: float) -> float:
        building = self.grams * (rows * self.gram_row + _CALL / 3)
        return 0.7 + (building + self._factorising(self.parameters)) / self.pass_time

    def model(self, rows: float) -> float:
        """A Hessian for coordinate descent, which needs no factorising, in steps of the proximal solver."""
        building = self.grams * (rows * self.gram_row + _CALL / 3) + 8 * self.parameters**2
        return 0.7 + building / (self.pass_time + 15 * _CALL)

    def class_blocks(self, rows: float) -> float:
        if self.classes * self.size**2 > MAX_HESSIAN**2 / 4:
            return math.inf
        each = rows * self.gram_row / 1.5 + self._factorising(self.size) / 2
        return 0.7 + self.classes * each / self.pass_time

    @property
    def hessian_fits(self) -> bool:
        return self.parameters <= MAX_HESSIAN

    @property
    def passes_are_dear(self) -> bool:
        """Whether to spend arithmetic on exact Hessians, for the sake of few passes."""
        return self.distant and self.whole_hessian < 40

    @property
    def newton_is_cheap(self) -> bool:
        """Whether exact Hessians take less time than the bookkeeping of doing without them."""
        return self.whole_hessian * self.pass_time < 400_000

    @property
    def hessian_rows(self) -> float:
        """Enough rows for a good Hessian, or as many as three passes pay for."""
        if self.whole_hessian < 5:
            return self.rows
        affordable = 3 * self.pass_time / (self.grams * self.gram_row)
        return max(12 * self.parameters, min(affordable, max(200 * self.parameters, 60_000)))

    @property
    def block_rows(self) -> float:
        return max(3 * self.size, 2 * self.pass_time / (self.classes * self.gram_row))
