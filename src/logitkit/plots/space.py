"""What a model says as one or two variables move and the others stay at typical values."""

from abc import ABC, abstractmethod
from functools import cached_property
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from logitkit.engine import linear_predictor
from logitkit.errors import OptionError
from logitkit.formula import Design, Frame
from logitkit.formula.frame import missing
from logitkit.formula.learn import aliases
from logitkit.formula.levels import listing, spell
from logitkit.matrix import Matrix
from logitkit.model import Model
from logitkit.plots.variables import Variable
from logitkit.sources import Rows
from logitkit.tables import Factor, as_factor

Positions = dict[str, np.ndarray]  # by variable, all of one length

_SAMPLE = 50_000
_MOST_NAMED = 6


class Training(Protocol):
    """The rows that a model was fitted on. An array has no frame."""

    @property
    def rows(self) -> Rows: ...
    @property
    def names(self) -> list[str]: ...
    @property
    def intercept(self) -> bool: ...
    @property
    def frame(self) -> Frame | None: ...


def moments(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean and standard deviation, the intercept's first."""
    sums, squares = np.zeros((2, rows.X.shape[1] + 1))
    for block in rows.blocks:
        weights = np.ones(len(block)) if block.weights is None else block.weights
        block.X.add_transposed(weights, sums, weights, squares)
    means = sums / sums[0]
    return means, np.sqrt((squares / sums[0] - means**2).clip(0))


class Space(ABC):
    """A model and its training rows, seen by variable. An array's variables are its columns."""

    def __init__(self, model: Model, rows: Rows, names: list[str]) -> None:
        self.model, self.rows, self.names = model, rows, names
        self._variables: dict[str, Variable] = {}
        self._aliases: dict[str, str] = {}

    @staticmethod
    def of(model: Model, training: Training) -> "Space":
        if model.design and training.frame:
            return _Formula(model, training.rows, model.design, training.frame)
        return _Array(model, training.rows, training.names)

    @abstractmethod
    def scores(self, at: Positions) -> np.ndarray:
        """The linear predictor at these points; NaN where a transform is undefined."""

    @abstractmethod
    def design_rows(self, at: Positions) -> np.ndarray:
        """What multiplies each coefficient at these points."""

    @abstractmethod
    def _candidates(self) -> list[str]:
        """The variables worth a look for a default axis."""

    @abstractmethod
    def _read(self, name: str) -> Variable: ...

    @abstractmethod
    def _held(self, names: list[str]) -> str: ...

    @cached_property
    def sample(self) -> np.ndarray:
        """Rows that have weight, in a random order that is always the same; all of them if they are few."""
        weights = self.rows.weights
        rows = np.arange(len(self.rows)) if weights is None else np.flatnonzero(weights)
        return np.random.default_rng(0).choice(rows, min(len(rows), _SAMPLE), replace=False)

    def fitted(self) -> np.ndarray:
        """The scores of the training rows."""
        return self.model.link(self.rows.predictor(self.model.coef))

    def variable(self, name: Any) -> Variable:
        if isinstance(name, Integral) and 0 <= int(name) < len(self.names):
            name = str(name) if str(name) in self.names else self.names[int(name)]
        name = self._aliases.get(str(name), str(name))
        if name not in self._variables:
            if name not in self.names:
                raise OptionError(f"The model has no variable {name!r}. Choose from {listing(self.names)}.")
            self._variables[name] = self._read(name)
        return self._variables[name]

    def choose(self, *wanted: Any) -> list[Variable]:
        """The variables named. For each None, the most telling of the kind that draws best."""
        named = [self.variable(name) for name in wanted if name is not None]
        if len(set(named)) < len(named):
            raise OptionError(f"The variables are both {named[0].name!r}. Choose two different ones.")
        if len(self.names) < len(wanted):
            instead = "Use sigmoid() for one." if self.names else "Add one to the formula."
            count = "two variables" if len(wanted) > 1 else "a variable"
            raise OptionError(f"This plot needs {count}, but the model has {len(self.names)}. {instead}")
        spare = []
        if lacking := len(wanted) - len(named):
            spare = [v for v in map(self.variable, self._candidates()) if v not in named]
            spare = sorted(spare, key=lambda v: (_awkwardness(v), -self._sway(v)))[:lacking]
            spare.sort(key=lambda v: (_awkwardness(v), self.names.index(v.name)))
        return [(spare if name is None else named).pop(0) for name in wanted]

    def note(self, *moving: Variable) -> str:
        """Says where the other variables are held, and what is off the axes."""
        shown = {variable.name for variable in moving}
        others = [name for name in self.names if name not in shown]
        parts = [self._held(others) if others else "", *(variable.cut_note() for variable in moving)]
        return " ".join(filter(None, parts))

    def mesh(self, x: Variable, y: Variable, points: int, margin: float = 0.0) -> tuple[np.ndarray, ...]:
        """A square grid's two coordinates, and the scores on it."""
        xs, ys = np.meshgrid(x.grid(points, margin), y.grid(points, margin))
        z = self.scores({x.name: xs.ravel(), y.name: ys.ravel()})
        return xs, ys, z.reshape(*xs.shape, *z.shape[1:])

    def _sway(self, variable: Variable) -> float:
        """How far the scores move over the variable's usual values."""
        usual = variable.quantiles(np.linspace(0.02, 0.98, 25))
        z = self.scores({variable.name: usual.astype(float)}).reshape(len(usual), -1)
        return float(np.nan_to_num(z - z[len(z) // 2]).std(axis=0).sum())

    def event(self) -> str:
        """Such as `default = yes`."""
        return f"{self.model.outcome} = {spell(self.model.classes[1])}"


def _awkwardness(variable: Variable) -> int:
    """A number makes the best axis, then a factor or flag, then a constant."""
    return 2 if variable.variety == 1 else 1 if variable.levels or variable.variety == 2 else 0


def _is_flag(values: np.ndarray) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _held_at(kind: str, names: list[str], values: list[str]) -> str:
    pairs = ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=False))
    more = f" and {len(names) - len(values):,} more" if len(names) > len(values) else ""
    return f"Other variables held at {kind}: {pairs}{more}."


class _Array(Space):
    """Linear in each column, so no grid need be as wide as the data."""

    def __init__(self, model: Model, rows: Rows, names: list[str]) -> None:
        super().__init__(model, rows, names)
        self._means, self._spreads = moments(rows)

    def scores(self, at: Positions) -> np.ndarray:
        places, coef = self._places(at), self.model.coef
        moved = np.column_stack([*at.values()]) - self._means[places]
        return self.model.link(self._means @ coef + moved @ coef[places])

    def design_rows(self, at: Positions) -> np.ndarray:
        moving = np.column_stack([*at.values()])
        rows = np.tile(self._means, (len(moving), 1))
        rows[:, self._places(at)] = moving
        return rows

    def _candidates(self) -> list[str]:
        """Reading a column takes a pass over all, so the spreads and the coefficients pick a few."""
        sway = self._spreads * np.linalg.norm(self.model.coef.reshape(len(self._spreads), -1), axis=1)
        return [self.names[j] for j in np.argsort(-sway[1:], kind="stable")[:4]]

    def _places(self, names: Any) -> list[int]:
        return [self.names.index(name) + 1 for name in names]

    def _read(self, name: str) -> Variable:
        unit = np.zeros(len(self.names) + 1)
        unit[self._places([name])] = 1
        return Variable(name, linear_predictor(self.rows.X, unit), self.sample)

    def _held(self, names: list[str]) -> str:
        means = self._means[self._places(names[:_MOST_NAMED])]
        return _held_at("their means", names, [f"{mean:.4g}" for mean in means])


class _Formula(Space):
    """Moves the table's own columns, so that transforms and interactions follow."""

    def __init__(self, model: Model, rows: Rows, design: Design, frame: Frame) -> None:
        super().__init__(model, rows, design.columns())
        self._design, self._frame = design, frame
        known = [aliases(label, variable.node) for label, variable in design.variables.items()]
        self._aliases = {names[1]: names[0] for names in known if len(names) == 2}  # C(race) is race

    @cached_property
    def _typical(self) -> dict[str, float]:
        return {name: self.variable(name).typical(self.rows.weights) for name in self.names}

    def scores(self, at: Positions) -> np.ndarray:
        matrix, unknown = self._encode(at)
        z = linear_predictor(matrix, self.model.coef)
        z[unknown] = np.nan
        return self.model.link(np.where(np.isfinite(z), z, np.nan))

    def design_rows(self, at: Positions) -> np.ndarray:
        matrix = self._encode(at)[0]
        columns = np.zeros((len(self.model.coef), matrix.shape[0]))
        matrix.add_transposed(np.eye(matrix.shape[0]), columns)
        return columns.T

    def _encode(self, at: Positions) -> tuple[Matrix, np.ndarray]:
        """The matrix at these points, and which of them the formula cannot be worked out at."""
        count = len(next(iter(at.values())))
        columns = {
            name: self.variable(name).column(at[name] if name in at else np.full(count, typical))
            for name, typical in self._typical.items()
        }
        values = self._design.values(Frame(columns, count, str))
        unknown = np.zeros(count, bool)
        for label, value in values.items():
            if not isinstance(value, Factor):
                finite = np.isfinite(value)
                unknown |= ~np.atleast_2d(finite).all(axis=0)
                values[label] = np.where(finite, value, 0.0)
            elif (gaps := missing(value)) is not None:
                unknown |= gaps
        return self._design.encode(values, count), unknown

    def _candidates(self) -> list[str]:
        return self.names[:50]

    def _read(self, name: str) -> Variable:
        column = self._frame.columns[name]
        if isinstance(column, Factor) or name in self._aliases.values() or _is_flag(column):
            factor = (column if isinstance(column, Factor) else as_factor(column)).used()
            return Variable(name, factor.codes, self.sample, factor.levels)
        return Variable(name, np.asarray(column, np.float64), self.sample)

    def _held(self, names: list[str]) -> str:
        values = [self.variable(name).spell(self._typical[name]) for name in names[:_MOST_NAMED]]
        return _held_at("typical values", names, values)
