"""Logistic regression: right by default, fast, and easy to read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from logitkit.errors import (
    ClusterError,
    CollinearityWarning,
    ConvergenceWarning,
    DataError,
    FormulaError,
    InputError,
    LogitkitWarning,
    OptionError,
    SeparationWarning,
)

if TYPE_CHECKING:
    from logitkit import plots, textbook
    from logitkit.estimators import LogisticRegression, LogisticRegressionCV
    from logitkit.fitting import Fit, PenaltyPath, compare, fit, path
    from logitkit.inference.formats import format_table
    from logitkit.model import Model
    from logitkit.model.saved import load
    from logitkit.tables import read_table

__all__ = [
    "ClusterError",
    "CollinearityWarning",
    "ConvergenceWarning",
    "DataError",
    "Fit",
    "FormulaError",
    "InputError",
    "LogisticRegression",
    "LogisticRegressionCV",
    "LogitkitWarning",
    "Model",
    "OptionError",
    "PenaltyPath",
    "SeparationWarning",
    "compare",
    "fit",
    "format_table",
    "load",
    "path",
    "plots",
    "read_table",
    "textbook",
]

# Imported on first use: Numba and scikit-learn take far longer to load than a small fit takes to run.
_HOMES = {
    "Fit": "fitting",
    "PenaltyPath": "fitting",
    "path": "fitting",
    "fit": "fitting",
    "compare": "fitting",
    "format_table": "inference.formats",
    "Model": "model",
    "load": "model.saved",
    "read_table": "tables",
    "LogisticRegression": "estimators",
    "LogisticRegressionCV": "estimators",
}
_MODULES = {"plots", "textbook"}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
