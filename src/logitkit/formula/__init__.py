"""From a formula and a table to a matrix: parse, choose the rows, learn a design, encode."""

from logitkit.formula.design import Design
from logitkit.formula.frame import Frame
from logitkit.formula.learn import learn
from logitkit.formula.parser import Formula, parse

__all__ = ["Design", "Formula", "Frame", "learn", "parse"]
