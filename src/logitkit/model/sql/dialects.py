"""What differs between databases. SQLGlot quotes names and text, and names the types."""

import re
from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from logitkit.errors import OptionError
from logitkit.model.sql.text import Sql, Value, call, case, filled, infix

DIALECTS = ("duckdb", "postgres", "sqlite", "bigquery", "spark")
# What no quoting makes safe in a name. Spark substitutes ${...} before it parses.
_UNQUOTABLE = {"bigquery": r"[`\\\n\r]", "spark": r"\$\{"}
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")


class Dialect:
    def __init__(self, name: str) -> None:
        self.name = name
        self._write = sqlglot.Dialect.get_or_raise(name).generator().sql
        self._double, self._text = (self._write(exp.DataType.build(kind)) for kind in ("DOUBLE", "TEXT"))

    @classmethod
    def named(cls, name: str) -> "Dialect":
        known = str(name).lower().replace("postgresql", "postgres")
        if known not in DIALECTS:
            raise OptionError(f"There is no SQL dialect {name!r}. Choose from {', '.join(DIALECTS)}.")
        return cls(known)

    def identifier(self, name: str) -> str:
        self.check_names([name])
        return self.column(name).text

    def check_names(self, names: Sequence[str]) -> None:
        seen: dict[str, str] = {}
        for name in names:
            if not name or _UNWRITABLE.search(name) or re.search(_UNQUOTABLE.get(self.name, "\0"), name):
                raise OptionError(f"{self.name} cannot have a column named {name!r}. Rename it and refit.")
            if (twin := seen.setdefault(name.lower(), name)) != name and self.name != "postgres":
                raise OptionError(f"{self.name} takes {twin!r} and {name!r} for one column. Rename one.")

    def column(self, name: str) -> Sql:
        return Sql(self._write(exp.Identifier(this=name, quoted=True)))

    def text(self, name: str) -> Sql:
        return filled(f"CAST({{}} AS {self._text})", self.column(name))

    def double(self, value: Value) -> Sql:
        return filled(f"CAST({{}} AS {self._double})", value)

    def number(self, name: str) -> Sql:
        """A column of integers, decimals, floats or booleans, as a float."""
        column = self.column(name)
        if self.name == "sqlite":  # it would cast any text, such as an empty cell, to zero
            return case((infix("=", filled("CAST({} AS NUMERIC)", column), column), self.double(column)))
        if self.name == "postgres":  # only through text does one cast take both booleans and numbers
            truth = (self.string("true"), 1.0), (self.string("false"), 0.0)
            return case(*truth, of=self.text(name), otherwise=self.double(self.text(name)))
        return self.double(column)

    def string(self, text: str) -> Sql:
        if _UNWRITABLE.search(text):
            raise OptionError(f"SQL cannot hold the level {text!r}. Remove its odd character and refit.")
        if self.name == "spark" and "${" in text:
            return call("CONCAT", *map(self.string, re.split(r"(?<=\$)(?=\{)", text)))
        return Sql(self._write(exp.Literal.string(text)))

    @property
    def infinity(self) -> Sql:
        return Sql("9e999") if self.name == "sqlite" else self._float("Infinity")

    def known(self, x: Sql) -> Sql:
        """NULL in place of NaN, which would otherwise compare as a number."""
        if self.name == "sqlite":  # it has no NaN
            return x
        if self.name == "bigquery":
            return case((infix("=", x, x), x))
        return call("NULLIF", x, self._float("NaN"))

    def least(self, a: Value, b: Value) -> Sql:
        return call("MIN" if self.name == "sqlite" else "LEAST", a, b)

    def greatest(self, a: Value, b: Value) -> Sql:
        return call("MAX" if self.name == "sqlite" else "GREATEST", a, b)

    def _float(self, text: str) -> Sql:
        return self.double(self.string(text))
