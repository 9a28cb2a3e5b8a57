"""What prediction needs, and no rows."""

from logitkit.model.model import Model

__all__ = ["Model"]
