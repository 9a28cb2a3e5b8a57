"""Estimators that stand in for scikit-learn's."""

from logitkit.estimators.plain import LogisticRegression

__all__ = ["LogisticRegression"]
