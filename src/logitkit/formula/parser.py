"""The term algebra, by recursive descent, with a bound on the work that any formula can ask for.

formula     = variable "~" sum
sum         = ["+" | "-"] product {("+" | "-") product}
product     = interaction {("*" | "/") interaction}
interaction = power {":" power}
power       = atom [("^" | "**") integer]
atom        = variable | "." | "0" | "1" | "(" sum ")"
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from logitkit.errors import FormulaError
from logitkit.formula.syntax import NAME, NUMBER, QUOTED_NAME, TEXT, Node, column, read_call

MAX_LENGTH = 200_000
MAX_DEPTH = 50
MAX_ORDER = 20
MAX_EXPANSION = 200_000

_TOKEN = re.compile(rf"\s*(?:(?P<name>{QUOTED_NAME}|{NAME})(?P<call>\s*\()?|{NUMBER}|\*\*|\S|$)")
_BRACKET = re.compile(rf"{QUOTED_NAME}|{TEXT}|[()]")

# Terms in order of appearance. The key makes `a:b` and `b:a` one term; the value keeps its spelling.
_Terms = dict[frozenset[str], tuple[str, ...]]


class Formula(NamedTuple):
    """A formula with its operators expanded. Variables are known by their labels, such as `log(x)`."""

    outcome: tuple[str, Node] | None
    variables: dict[str, Node]
    terms: list[tuple[str, ...]]
    intercept: bool
    swept: frozenset[str]  # columns that only `.` brought in
    mentioned: list[str]  # columns spelt out, even if then taken away

    @classmethod
    def of_columns(cls, names: Sequence[str]) -> "Formula":
        """`~ .`, with no outcome."""
        variables = {name: column(name) for name in names}
        return cls(None, variables, [(name,) for name in names], True, frozenset(names), [])

    def columns(self) -> list[str]:
        """The columns that the terms read."""
        return list(dict.fromkeys(name for node in self.variables.values() for name in node.columns()))


def parse(text: str, columns: Sequence[str] = ()) -> Formula:
    """Read a formula. `.` stands for those of `columns` that the outcome does not use."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"The formula is longer than the limit of {MAX_LENGTH:,} characters. Use `.`.")
    if "~" not in text:
        raise FormulaError(f"The formula {text[:80]!r} has no `~`. Write it as `outcome ~ a + b`.")
    return _parsed(text, tuple(columns))


@lru_cache(maxsize=8)  # a loop of small fits would spend much of its time here; callers change no Formula
def _parsed(text: str, columns: tuple[str, ...]) -> Formula:
    return _Parser(text, columns).formula()


class _Parser:
    def __init__(self, text: str, columns: Sequence[str]) -> None:
        self.text = text
        self.columns = columns
        self.variables: dict[str, Node] = {}
        self.spelt_out: dict[str, Node] = {}
        self.intercept = True
        self.negated = False
        self.depth = 0
        self.expansion = 0
        self.advance(0)

    def formula(self) -> Formula:
        if not self.match["name"]:
            raise self.expected("the outcome's name")
        outcome = self.variable()
        if not self.accept("~"):
            raise self.expected("`~` after a single outcome")
        taken = set(outcome[1].columns())
        self.columns = [name for name in self.columns if name not in taken]
        terms = sorted(self.sum().values(), key=len)
        if self.token:
            raise self.expected("an operator")
        used = set(chain.from_iterable(terms))
        if outcome[0] in used:
            raise FormulaError(f"The outcome {outcome[0]!r} is also among the terms. Take it off the right.")
        if not terms and not self.intercept:
            raise FormulaError("The formula has no terms and no intercept, so there is nothing to fit.")
        variables = {label: node for label, node in self.variables.items() if label in used}
        mentioned = [name for node in self.spelt_out.values() for name in node.columns()]
        swept = frozenset(used - self.spelt_out.keys())
        return Formula(outcome, variables, terms, self.intercept, swept, mentioned)

    def sum(self) -> _Terms:
        terms: _Terms = {}
        sign = self.accept("+", "-") or "+"
        while sign:
            if self.accept("-"):  # `+ -1`
                sign = "+" if sign == "-" else "-"
            self.negated ^= sign == "-"
            others = self.product()
            self.negated ^= sign == "-"
            if sign == "+":
                self.add(terms, others)
            else:
                for key in others:
                    terms.pop(key, None)
            sign = self.accept("+", "-")
        return terms

    def product(self) -> _Terms:
        terms = self.interaction()
        while operator := self.accept("*", "/"):
            others = self.interaction()
            if operator == "*":
                crossed = self.cross(terms.values(), others.values())
                self.add(terms, others)
            else:
                whole = tuple(dict.fromkeys(chain.from_iterable(terms.values())))
                crossed = self.cross([whole], others.values())
            self.add(terms, crossed)
        return terms

    def interaction(self) -> _Terms:
        terms = self.power()
        while self.accept(":"):
            terms = self.cross(terms.values(), self.power().values())
        return terms

    def power(self) -> _Terms:
        base = self.atom()
        if not self.accept("^", "**"):
            return base
        if not re.fullmatch("[1-9][0-9]{0,8}", self.token):
            raise self.expected("a positive whole number")
        order = int(self.accept(self.token))
        if len(base) == 1 and order > 1:
            name = ":".join(*base.values())
            raise FormulaError(f"{name}^{order} would mean just {name}. For a power write I({name}^{order}).")
        terms, newest = dict(base), base
        while newest and (order := order - 1):
            crossed = self.cross(newest.values(), base.values())
            newest = {key: term for key, term in crossed.items() if key not in terms}
            terms.update(newest)
        return terms

    def atom(self) -> _Terms:
        if self.match["name"]:
            label, node = self.variable()
            self.spelt_out[label] = node
            return self.main_effect(label, node)
        if self.accept("."):
            self.spend(len(self.columns))
            return dict(
                item for name in self.columns for item in self.main_effect(name, column(name)).items()
            )
        if digit := self.accept("0", "1"):
            self.intercept = (digit == "1") != self.negated
            return {}
        if not self.accept("("):
            raise self.expected("a column, a function, `.` or `(`")
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise FormulaError(f"The formula's parentheses nest deeper than the limit of {MAX_DEPTH}.")
        terms = self.sum()
        self.depth -= 1
        if not self.accept(")"):
            raise self.expected("`)`")
        return terms

    def variable(self) -> tuple[str, Node]:
        if not self.match["call"]:
            name = self.accept(self.token).strip("`")
            return name, column(name)
        start, depth = self.match.start("name"), 1
        for bracket in _BRACKET.finditer(self.text, self.match.end()):
            depth += (bracket[0] == "(") - (bracket[0] == ")")
            if depth == 0:
                self.spend(12 + 2 * (bracket.end() - start))  # about as long as reading it takes
                self.advance(bracket.end())
                return read_call(self.text[start : bracket.end()])
        raise FormulaError(f"The `(` of {self.text[start : start + 80]} is never closed.")

    def main_effect(self, label: str, node: Node) -> _Terms:
        known = self.variables.setdefault(label, node)
        if known.op != node.op:
            raise FormulaError(f"{label} is both a column's name and a call. Rename the column.")
        return {frozenset([label]): (label,)}

    def add(self, terms: _Terms, others: _Terms) -> None:
        self.spend(len(others) // 10)  # copying a term is far cheaper than making one
        for key, term in others.items():
            terms.setdefault(key, term)

    def cross(self, left: Collection[tuple[str, ...]], right: Collection[tuple[str, ...]]) -> _Terms:
        if not (any(left) and right):
            raise FormulaError("`*`, `:`, `/` and `^` join terms, not numbers. Put arithmetic inside I().")
        self.spend(len(left) * len(right))
        terms: _Terms = {}
        for first in left:
            for second in right:
                joined = first + second
                key = frozenset(joined)
                if key not in terms:
                    if len(key) > MAX_ORDER:
                        raise FormulaError(f"A term joins more than the limit of {MAX_ORDER} variables.")
                    terms[key] = joined if len(joined) == len(key) else tuple(dict.fromkeys(joined))
        return terms

    def spend(self, terms: int) -> None:
        self.expansion += terms
        if self.expansion > MAX_EXPANSION:
            raise FormulaError(
                f"The formula expands past the limit of {MAX_EXPANSION:,} terms, counting repeats. "
                "Ask for fewer interactions, or pass a matrix: lk.fit(X, y)."
            )

    def advance(self, position: int) -> None:
        match = _TOKEN.match(self.text, position)
        assert match  # the pattern takes any character, and the end
        self.match, self.token = match, match[0].strip()

    def accept(self, *tokens: str) -> str:
        """Step over the next token and return it, if it is one of these."""
        token = self.token
        if token not in tokens:
            return ""
        self.advance(self.match.end())
        return token

    def expected(self, what: str) -> FormulaError:
        if self.token == "|":
            return FormulaError(
                "The formula has a `|`, but there are no random effects such as (1 | id). Name the grouping "
                "column in `cluster` for clustered errors, or in `strata` for conditional logit. "
                "For a logical or, write I(a | b)."
            )
        position = self.match.end() - len(self.token)
        found = f"{self.token[:40]!r} at character {position + 1}" if self.token else "its end"
        return FormulaError(
            f"The formula needs {what}, but has {found}. Put `backticks` around a name that holds "
            "spaces or signs or starts with a digit, and put arithmetic inside I()."
        )
