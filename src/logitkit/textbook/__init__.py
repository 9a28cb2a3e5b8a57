"""The methods of the textbooks, from zero and with every step recorded. To fit a model, use `lk.fit`."""

from logitkit.textbook.descent import gradient_descent
from logitkit.textbook.newtons_method import newton
from logitkit.textbook.stochastic import sgd
from logitkit.textbook.trace import Sweep, Trace
from logitkit.textbook.verdict import Verdict

__all__ = ["Sweep", "Trace", "Verdict", "gradient_descent", "newton", "sgd"]
