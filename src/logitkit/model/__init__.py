"""What prediction needs, and no rows."""

from logitkit.model.model import Model, Training

__all__ = ["Model", "Training"]
