"""Variables as plain data: a column, or listed operations on columns. No text is ever run."""

import ast
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from logitkit.errors import FormulaError
from logitkit.formula.operations import FUNCTIONS
from logitkit.formula.transforms import TRANSFORMS

MAX_CALL_LENGTH = 10_000
MAX_CALL_DEPTH = 100

# Any character beyond ASCII may be part of a name: \w alone would split Hindi or Thai at each vowel sign.
NAME = r"(?:[A-Za-z_]|[^\x00-\x7f\s])(?:[\w.]|[^\x00-\x7f\s])*"
QUOTED_NAME = r"`[^`]*`"
TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

_PIECE = re.compile(rf"(?P<name>{QUOTED_NAME}|{NAME})|{TEXT}|{NUMBER}|&&?|\|\|?|!(?!=)|[~^#\s]")
# R's spellings and precedence: in Python, `x > 1 & z < 2` would compare x with `1 & z`.
_RESPELT = {"^": "**", "&": " and ", "&&": " and ", "|": " or ", "||": " or ", "!": " not ", "~": " not "}
_RESPELT |= {"TRUE": "True", "FALSE": "False", "#": "?"}
_RESPELT |= {word: word for word in ("and", "or", "not", "in", "True", "False")}
_FROM_R = {
    **dict.fromkeys(("factor", "as.factor"), "Write C(x) to take a column as categories."),
    "relevel": "Choose a baseline with the `reference` option.",
}
_OPERATORS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Pow: "**", ast.USub: "negative", ast.UAdd: "I", ast.Not: "not", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}


class Node(NamedTuple):
    """One step of an expression.

    `value` is a column's name, a constant, or a transform's options, which learning replaces by its state.
    """

    op: str
    args: tuple["Node", ...] = ()
    value: Any = None

    def columns(self) -> Iterator[str]:
        """The name of each column that the expression reads."""
        if self.op == "column":
            yield self.value
        for arg in self.args:
            yield from arg.columns()

    def bare(self) -> "Node":
        """The expression within any calls that change no value."""
        return self.args[0].bare() if self.op in ("I", "C") else self

    def labels(self) -> tuple[str, ...] | None:
        """The names of a learnt expression's columns, if it gives several."""
        state = self.bare().value
        return tuple(state["labels"]) if isinstance(state, dict) and "labels" in state else None


def column(name: str) -> Node:
    return Node("column", (), name)


def read_call(text: str) -> tuple[str, Node]:
    """The tidy spelling and the expression of a call such as `log(x+1)`."""
    if len(text) > MAX_CALL_LENGTH:
        raise FormulaError(f"{text[:30]}... is longer than the limit of {MAX_CALL_LENGTH:,} characters.")
    names: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        # Python would refuse some names (`class`, `a.b`) and rewrite others (the micro sign).
        piece = match[0]
        if piece in _RESPELT or not match["name"]:
            return " " if piece.isspace() else _RESPELT.get(piece, piece)
        stand_in = f"_{len(names)}"
        names[stand_in] = piece
        return f" {stand_in} "

    try:
        tree = ast.parse(_PIECE.sub(hide, text).strip(), mode="eval").body
        for part in ast.walk(tree):
            if isinstance(part, ast.Name):
                part.id = names[part.id]
            elif isinstance(part, ast.keyword) and part.arg:
                part.arg = names[part.arg]
        node = _node(tree, 0)
        label = ast.unparse(tree)
    except FormulaError as error:
        raise FormulaError(f"In {text[:80]}: {error}") from None
    except (SyntaxError, ValueError, KeyError, OverflowError, RecursionError, MemoryError):
        raise FormulaError(
            f"Cannot read {text[:80]}. Check its operators, commas and quotes; "
            f"it may nest at most {MAX_CALL_DEPTH} deep."
        ) from None
    if next(node.columns(), None) is None:
        raise FormulaError(f"{label} uses no column. Put `backticks`, not quotes, around a column's name.")
    return label, node


def _node(tree: ast.expr, depth: int) -> Node:
    if depth > MAX_CALL_DEPTH:
        raise FormulaError(f"operations nest deeper than the limit of {MAX_CALL_DEPTH}.")

    def of(op: str, *parts: ast.expr, value: Any = None) -> Node:
        return Node(op, tuple([_node(part, depth + 1) for part in parts]), value)

    match tree:
        case ast.Name(name):
            return column(name.strip("`"))
        case ast.Constant():
            return Node("constant", (), _literal(tree))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return of(_OPERATORS[type(op)], left, right)
        case ast.UnaryOp(op, operand):
            return of(_OPERATORS[type(op)], operand)
        case ast.BoolOp(op, values):
            return of(_OPERATORS[type(op)], *values)
        case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.List() | ast.Tuple() as choices]):
            found = of("in", left, value=_literal(choices))
            return found if isinstance(op, ast.In) else Node("not", (found,))
        case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
            return of(_OPERATORS[type(op)], left, right)
        case ast.Compare(left, [first, second], [middle, right]):
            if any(isinstance(part, ast.Compare) and len(part.ops) > 1 for part in ast.walk(middle)):
                raise FormulaError("a chain such as a < x < b cannot hold another. Join the tests with &.")
            return of("and", ast.Compare(left, [first], [middle]), ast.Compare(middle, [second], [right]))
        case ast.Call(ast.Name(name), args, keywords):
            name = name.removeprefix("np.")
            if name == "C" and depth > 0:
                raise FormulaError("C() must be the outermost call.")
            inputs, options = _arguments(name, args, keywords)
            return of(name, *inputs, value=options)
    raise FormulaError(
        "only columns, numbers, text, arithmetic, comparisons and listed functions are allowed."
    )


def _arguments(name: str, args: list[ast.expr], keywords: list[ast.keyword]) -> tuple[list[ast.expr], Any]:
    """A call's inputs, and its options if it is a transform."""
    if name == "C" or name in FUNCTIONS:
        wanted = 1 if name == "C" else FUNCTIONS[name].nin
        if keywords or len(args) != wanted:
            hint = " Choose a baseline with the `reference` option." if name == "C" else ""
            raise FormulaError(f"{name}() takes {wanted} argument{'s' * (wanted > 1)} and no options.{hint}")
        return args, None
    if name not in TRANSFORMS:
        listed = ", ".join(["C", *TRANSFORMS, *FUNCTIONS])
        mend = _FROM_R.get(name, f"The functions are: {listed}.")
        raise FormulaError(f"there is no function {name}(). {mend}")
    allowed = TRANSFORMS[name].options
    options = {str(keyword.arg): _literal(keyword.value) for keyword in keywords}
    if allowed and len(args) > 1 and isinstance(args[-1], ast.Constant) and allowed[0] not in options:
        options[allowed[0]] = _literal(args[-1])
        args = args[:-1]
    if not args or (len(args) > 1 and name != "poly") or not options.keys() <= set(allowed):
        offer = f"the options {', '.join(allowed)}" if allowed else "no options"
        raise FormulaError(f"{name}() takes {'columns' if name == 'poly' else 'one column'} and {offer}.")
    return args, options


def _literal(tree: ast.expr, nested: bool = False) -> Any:
    match tree:
        case ast.Constant(str() as text):
            return text
        case ast.Constant(int() | float() as number) if math.isfinite(number):
            return number
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float()) as number):
            return -_literal(number)
        case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name("c"), items, []) if not nested:
            return [_literal(item, nested=True) for item in items]
    raise FormulaError("an option or constant must be a finite number, text, True, False or a list of them.")
