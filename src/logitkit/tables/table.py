"""What every kind of table offers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable

from logitkit.errors import DataError
from logitkit.tables.factor import Column


class Table(ABC):
    """Named columns of equal length. Each is converted when first asked for, so unused ones do no harm."""

    has_header = True  # False for a file whose columns had to be named x0, x1, ...

    def __init__(self, names: Iterable[object], rows: int) -> None:
        self.names = [str(name) for name in names]
        self.rows = rows
        self._positions = dict(zip(self.names, range(len(self.names)), strict=True))
        self._converted: dict[str, Column] = {}
        if len(self._positions) < len(self.names):
            name = Counter(self.names).most_common(1)[0][0]
            first, second, *_ = (i + 1 for i, other in enumerate(self.names) if other == name)
            raise DataError(f"Columns {first} and {second} are both named {name!r}. Rename one of them.")

    def column(self, name: str) -> Column:
        """One column: an array of numbers with NaN where missing, or a factor."""
        return self.columns([name])[0]

    def columns(self, names: Iterable[str]) -> list[Column]:
        """Several columns, converted together."""
        names = list(names)
        if new := [name for name in dict.fromkeys(names) if name not in self._converted]:
            try:
                positions = [self._positions[name] for name in new]
            except KeyError as error:
                raise self._unknown(error.args[0]) from None
            self._converted.update(zip(new, self._convert(positions), strict=True))
        return [self._converted[name] for name in names]

    def place(self, row: int) -> str:
        """Where a user would look for the row with this zero-based index."""
        return place_in_memory(row)

    @abstractmethod
    def _convert(self, positions: list[int]) -> list[Column]:
        """The columns at these positions."""

    def _unknown(self, name: object) -> DataError:
        from difflib import get_close_matches

        folded = {known.casefold(): known for known in self.names}
        if close := get_close_matches(str(name).casefold(), folded, n=1):
            return DataError(f"There is no column {name!r}. Did you mean {folded[close[0]]!r}?")
        listed = ", ".join(map(repr, self.names[:12])) + (", ..." if len(self.names) > 12 else ".")
        return DataError(f"There is no column {name!r}. The columns are: {listed if self.names else 'none.'}")


def place_in_memory(row: int) -> str:
    """Rows in memory count from 0, as Python does."""
    return f"row {row}"


def unusable(subject: str, kind: object) -> DataError:
    """The error for dates, lists and whatever else is neither a number nor a category."""
    return DataError(
        f"{subject} holds {kind} values, which are neither numbers nor categories. Turn them into "
        "numbers (for a date, the days since some start) or into text, or leave the column out."
    )
