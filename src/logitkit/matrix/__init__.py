"""How columns are stored. Everything else sees only the few products of `Matrix`."""

from logitkit.matrix.base import Matrix
from logitkit.matrix.build import Coded, from_array, from_columns, is_sparse

__all__ = ["Coded", "Matrix", "from_array", "from_columns", "is_sparse"]
