"""Pictures of a model. Matplotlib is imported only when one is drawn."""

from logitkit.plots.namespace import Plots
from logitkit.plots.surfaces import surface

__all__ = ["Plots", "surface"]
