"""Expressions in a model file. The names here belong to the format, and never change."""

from typing import Any

import numpy as np

from logitkit.formula.syntax import Node, column
from logitkit.model.saved.entries import Entry

MAX_DEPTH = 210  # a formula nests 100 deep, and its `not in` is two steps here

_UNARY = ("I", "C", "negative", "not", "abs", "sqrt", "exp", "expm1", "sin", "cos", "floor", "ceil")
_LOGS = ("log", "log2", "log10", "log1p")
_BINARY = ("+", "-", "*", "/", "//", "%", "**", "minimum", "maximum", "<", "<=", ">", ">=", "==", "!=")
_SPLINES = ("bs", "ns", "cr")
# The least and the most arguments of each operation.
_ARITY = {
    **dict.fromkeys((*_UNARY, *_LOGS, *_SPLINES, "in", "center", "scale"), (1, 1)),
    **dict.fromkeys(_BINARY, (2, 2)),
    **{"and": (2, 10_000), "or": (2, 10_000), "poly": (1, 10_000)},
}
_FIELDS = {
    "in": ("values",),
    "poly": ("powers", "recurrences"),
    **dict.fromkeys(("center", "scale"), ("mean", "sd")),
    **dict.fromkeys(_SPLINES, ("degree", "knots", "mix")),
}


def write_expression(node: Node) -> dict[str, Any]:
    if node.op in ("column", "constant"):
        return {node.op: node.value}
    state = {"values": node.value} if node.op == "in" else node.value
    args = [write_expression(arg) for arg in node.args]
    return {"op": node.op, "args": args} | {key: state[key] for key in _FIELDS.get(node.op, ())}


def read_expression(entry: Entry) -> Node:
    node = _node(entry, 0, "I")
    entry.require(next(node.columns(), None) is not None, "use a column")
    return node


def _node(entry: Entry, depth: int, parent: str) -> Node:
    entry.require(depth <= MAX_DEPTH, f"nest no deeper than the limit of {MAX_DEPTH}")
    entry.require(type(entry.value) is dict, "be an object")
    if "column" in entry.value:
        return column(entry.fields("column")[0].text())
    if "constant" in entry.value:
        return Node("constant", (), _literal(entry.fields("constant")[0], text=parent in ("==", "!=")))
    op = Entry(entry.value.get("op"), f"{entry.place}.op").choice(_ARITY)
    _, given, *state = entry.fields("op", "args", *_FIELDS.get(op, ()))
    entry.require(op != "C" or depth == 0, "be outermost")
    args = tuple([_node(arg, depth + 1, op) for arg in given.items(*_ARITY[op])])
    given.require(op == "I" or not any(map(Node.labels, args)), "hold no polynomial or spline")
    if op == "in":
        return Node(op, args, [_literal(item, text=True) for item in state[0].items()])
    if op == "poly":
        return Node(op, args, _polynomial(len(args), *state))
    if op in _SPLINES:
        return Node(op, args, _spline(op, *state))
    if state:
        mean, sd = state
        sd.require(sd.number() > 0, "be positive")
        return Node(op, args, {"mean": mean.number(), "sd": sd.number()})
    return Node(op, args)


def _literal(entry: Entry, text: bool) -> Any:
    if not (type(entry.value) is bool or (text and type(entry.value) is str)):
        entry.number()
    return entry.value


def _polynomial(inputs: int, powers: Entry, recurrences: Entry) -> dict[str, Any]:
    checked = []
    for recurrence in recurrences.items(inputs, inputs):
        first, steps = recurrence.fields("first", "steps")
        values = steps.numbers(len(steps.items(1, 30)), 3)
        holds = (values[:, 1] >= 0).all() and (values[:, 2] > 0).all()
        steps.require(holds, "have no negative `back`, and every `norm` positive")
        checked.append({"first": first.number(), "steps": values.tolist()})
    degrees = [len(recurrence.value["steps"]) for recurrence in recurrences.items()]
    rows = []
    for row in powers.items(1, 10_000):
        rows.append([p.whole(0, most) for p, most in zip(row.items(inputs, inputs), degrees, strict=True)])
        row.require(any(rows[-1]), "have a power above zero")
    return {"labels": [".".join(map(str, row)) for row in rows], "powers": rows, "recurrences": checked}


def _spline(op: str, degree: Entry, knots: Entry, mix: Entry) -> dict[str, Any]:
    k = degree.whole(1, 10)
    t = knots.numbers(len(knots.items(2 * k + 2, 1_000)))
    rises = t[1:] > t[:-1]
    holds = t[0] == t[k] and t[-1] == t[-k - 1] and rises[k:-k].all()
    knots.require(holds and len(np.unique(t)) == len(t) - 2 * k, f"rise, with each bound {k + 1} times")
    width = len(mix.items(1)[0].items(1, 1_000))
    return {
        "labels": [str(i + 1) for i in range(width)],
        "knots": t.tolist(),
        "degree": k,
        "mix": mix.numbers(len(t) - k - 1, width).tolist(),
        "natural": op != "bs",
    }
