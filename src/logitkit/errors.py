"""Every error and warning that logitkit raises."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the mend."""


class DataError(InputError):
    """A fault in an array, a table or a file."""


class FormulaError(InputError):
    """A formula that cannot be read, or that asks for something not on offer."""


class OptionError(InputError):
    """An option out of range, or options that make no sense together."""


class ClusterError(InputError):
    """A Dask cluster that cannot be reached, or cannot do the work."""


class LogitkitWarning(UserWarning):
    """The base of logitkit's warnings."""


class ConvergenceWarning(LogitkitWarning):
    """The solver stopped before it could show that it had reached the optimum."""


class ColumnWarning(LogitkitWarning):
    """A warning about particular columns, whose names are in `columns`."""

    def __init__(self, message: str, columns: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


class SeparationWarning(ColumnWarning):
    """The columns predict some rows perfectly, so their estimates are infinite."""


class CollinearityWarning(ColumnWarning):
    """The columns repeat what earlier columns say, so they were left out."""
