"""Tell what kind of table a caller holds, and wrap it.

Each library is asked directly: a common layer over them costs more for each column than a small fit does.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from logitkit.errors import DataError
from logitkit.tables.columns import as_column, is_instance
from logitkit.tables.factor import Column
from logitkit.tables.files import read_table
from logitkit.tables.table import Table


def is_table(data: object) -> bool:
    """Whether `as_table` takes this. Arrays, sparse matrices and single series are not tables."""
    return (
        is_instance(data, "pandas", "DataFrame")
        or is_instance(data, "polars", "DataFrame", "LazyFrame")
        or is_instance(data, "pyarrow", "Table", "RecordBatch")
        or isinstance(data, Table | str | os.PathLike)
        or (isinstance(data, Mapping) and not hasattr(data, "tocsr"))  # SciPy's DOK matrix is a dict.
    )


def as_table(data: Any, *, columns: Iterable[str] | None = None) -> Table:
    """A frame, a dict of columns, a path or a glob as a table.

    `columns` names those that will be asked for; a file or a lazy frame may then leave out the rest.
    """
    if isinstance(data, Table):
        return data
    if not is_table(data):
        raise DataError(
            "The data must be a path, a dict of columns, or a pandas, Polars or Arrow table, "
            f"but it is of type {type(data).__name__}."
        )
    if is_instance(data, "pandas", "DataFrame"):
        return PandasTable(data)
    if isinstance(data, str | os.PathLike):
        return read_table(data, columns=columns)
    if isinstance(data, Mapping):
        return DictTable(data)
    if is_instance(data, "pyarrow", "Table", "RecordBatch"):
        from logitkit.tables.arrow_frames import ArrowTable

        return ArrowTable(data)
    from logitkit.tables.polars_frames import PolarsTable, collect

    return PolarsTable(collect(data, columns) if hasattr(data, "collect") else data)


class PandasTable(Table):
    def __init__(self, frame: Any) -> None:
        super().__init__(frame.columns.tolist(), len(frame))
        # Making a Series takes twenty times as long as reaching its array, so prefer pandas' own shortcut.
        self._array = getattr(frame, "_get_column_array", None) or (lambda i: frame.iloc[:, i])

    def _convert(self, positions: list[int]) -> list[Column]:
        return [as_column(self._array(i), f"Column {self.names[i]!r}") for i in positions]


class DictTable(Table):
    def __init__(self, data: Mapping[Any, Any]) -> None:
        lengths = {}
        for name, values in data.items():
            if isinstance(values, str) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
                raise DataError(f"Column {name!r} is a single value. Give a list, such as [{values!r}].")
            lengths[len(values)] = name
        if len(lengths) > 1:
            sizes = " but ".join(f"{name!r} has {rows}" for rows, name in list(lengths.items())[:2])
            raise DataError(f"Every column must have the same number of rows: {sizes}.")
        super().__init__(data, next(iter(lengths), 0))
        self._values = list(data.values())

    def _convert(self, positions: list[int]) -> list[Column]:
        return [as_column(self._values[i], f"Column {self.names[i]!r}") for i in positions]
