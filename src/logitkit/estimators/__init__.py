"""Estimators that stand in for scikit-learn's."""

from logitkit.estimators.cross_validated import LogisticRegressionCV
from logitkit.estimators.plain import LogisticRegression

__all__ = ["LogisticRegression", "LogisticRegressionCV"]
