"""Arrow tables and arrays. Only a caller who holds one gets here, so pyarrow is no dependency."""

from typing import Any

import numpy as np
import pyarrow as pa

from logitkit.tables.columns import as_column, plain_level
from logitkit.tables.factor import FEW_ROWS, Column, Factor, factor_of_texts, sorted_factor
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
        return _from_dictionary(array)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        if len(array) <= FEW_ROWS:
            return factor_of_texts(array.to_pylist())
        text = array.cast(pa.large_string()) if types.is_string_view(kind) else array
        return sorted_factor(*_codes_and_entries(text.dictionary_encode()))
    whole = types.is_integer(kind) or types.is_boolean(kind)
    if types.is_decimal(kind) or types.is_null(kind) or (whole and array.null_count):
        array = array.cast(pa.float64(), safe=False)
    elif not (whole or types.is_floating(kind)):
        raise unusable(subject, kind)
    return as_column(array.to_numpy(zero_copy_only=False), subject)


def _from_dictionary(array: Any) -> Factor:
    codes, entries = _codes_and_entries(array)
    # Arrow lets a dictionary repeat a value or hold a null. Unless it is ordered, it just follows the rows.
    levels = list(dict.fromkeys(entry for entry in entries if entry is not None and entry == entry))
    codes = Factor(codes, tuple(entries)).renamed(entries, levels).codes
    levels = list(map(plain_level, levels))
    return Factor(codes, tuple(levels)) if array.type.ordered else sorted_factor(codes, levels)


def _codes_and_entries(array: Any) -> tuple[np.ndarray, list[Any]]:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    codes = array.indices
    if codes.null_count or codes.type != pa.int32():  # each of these calls is slow to start
        codes = codes.cast(pa.int32()).fill_null(-1)
    return codes.to_numpy(), array.dictionary.to_pylist()
