"""Arrow tables and arrays. Only a caller who holds one gets here, so pyarrow is no dependency."""

from typing import Any

import numpy as np
import pyarrow as pa

from logitkit.tables.columns import as_column, plain_level
from logitkit.tables.factor import Column, Factor, sorted_factor
from logitkit.tables.table import Table, unusable


class ArrowTable(Table):
    def __init__(self, table: Any) -> None:
        super().__init__(table.schema.names, table.num_rows)
        self._table = table

    def _convert(self, positions: list[int]) -> list[Column]:
        return [arrow_column(self._table.column(i), f"Column {self.names[i]!r}") for i in positions]


def arrow_column(array: Any, subject: str) -> Column:
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        factor = _from_dictionary(array)
        # Unless it is marked as ordered, a dictionary just follows the rows.
        return factor if kind.ordered else sorted_factor(factor.codes, factor.levels)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        text = array.cast(pa.large_string()) if types.is_string_view(kind) else array
        factor = _from_dictionary(text.dictionary_encode())
        return sorted_factor(factor.codes, factor.levels)
    whole = types.is_integer(kind) or types.is_boolean(kind)
    if types.is_decimal(kind) or types.is_null(kind) or (whole and array.null_count):
        array = array.cast(pa.float64(), safe=False)
    elif not (whole or types.is_floating(kind)):
        raise unusable(subject, kind)
    return as_column(array.to_numpy(zero_copy_only=False), subject)


def _from_dictionary(array: Any) -> Factor:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    codes = array.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    # Arrow lets a dictionary repeat a value or hold a null.
    entries = [None if entry != entry else entry for entry in array.dictionary.to_pylist()]
    code_of = {entry: code for code, entry in enumerate(dict.fromkeys(e for e in entries if e is not None))}
    if len(code_of) < len(entries):
        codes = np.array([*(code_of.get(entry, -1) for entry in entries), -1], np.int32)[codes]
    return Factor(codes, tuple(map(plain_level, code_of)))
