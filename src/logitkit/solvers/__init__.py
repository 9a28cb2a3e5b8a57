"""Minimisers of convex functions. They see an objective, and never the data."""

from logitkit.solvers.cholesky import Cholesky, dependent_columns
from logitkit.solvers.newton import newton
from logitkit.solvers.newton_cg import Curvature, newton_cg
from logitkit.solvers.objective import Goal, Objective, Point, Result, Status
from logitkit.solvers.profile import profile_end
from logitkit.solvers.proximal import ProximalNewton
from logitkit.solvers.quadratic import Centring, Limits, Quadratic
from logitkit.solvers.quasi_newton import Metric, quasi_newton

__all__ = [
    "Centring",
    "Cholesky",
    "Curvature",
    "Goal",
    "Limits",
    "Metric",
    "Objective",
    "Point",
    "ProximalNewton",
    "Quadratic",
    "Result",
    "Status",
    "dependent_columns",
    "newton",
    "newton_cg",
    "profile_end",
    "quasi_newton",
]
