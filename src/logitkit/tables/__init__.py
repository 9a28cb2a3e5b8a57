"""Frames, dicts and files, seen as named columns of numbers or of factor codes."""

from logitkit.tables.columns import as_factor
from logitkit.tables.convert import as_table, is_table
from logitkit.tables.factor import Column, Factor
from logitkit.tables.files import read_table
from logitkit.tables.table import Table

__all__ = ["Column", "Factor", "Table", "as_factor", "as_table", "is_table", "read_table"]
