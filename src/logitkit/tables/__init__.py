"""Frames, dicts and files, seen as named columns of numbers or of factor codes."""

from logitkit.tables.columns import as_factor
from logitkit.tables.convert import as_table, is_table
from logitkit.tables.factor import Column, Factor
from logitkit.tables.files import read_table
from logitkit.tables.files.blocks import block_loaders, estimated_bytes, read_blocks
from logitkit.tables.files.libsvm import SparseTable
from logitkit.tables.table import Table

__all__ = [
    "Column",
    "Factor",
    "SparseTable",
    "Table",
    "as_factor",
    "as_table",
    "block_loaders",
    "estimated_bytes",
    "is_table",
    "read_blocks",
    "read_table",
]
