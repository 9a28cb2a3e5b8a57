"""Check the content of a version 1 file, and make a model of it."""

import math
from itertools import compress

import numpy as np

from logitkit.formula.design import Design, Term, Variable
from logitkit.model.mixes import Mixes
from logitkit.model.model import Model, Training
from logitkit.model.saved.entries import Entry
from logitkit.model.saved.expressions import read_expression

MAX_ORDER = 20

_FAMILIES = ("binary", "multinomial", "ordinal", "conditional")
_FIELDS = (
    *("format", "version", "family", "formula", "outcome", "outcome_expression", "classes", "weights"),
    *("offset", "trials", "training", "variables", "terms", "intercept", "coefficients", "thresholds"),
    "first_index",
)


def read_model(content: Entry) -> Model:
    file = dict(zip(_FIELDS, content.fields(*_FIELDS), strict=True))
    file["version"].whole(1, 1)
    family, classes = file["family"].choice(_FAMILIES), file["classes"].levels(2)
    if family != "ordinal":
        many = family == "multinomial"
        file["classes"].require((len(classes) > 2) == many, "have over two entries" if many else "be a pair")
    for key in ("offset", "trials"):
        file[key].require(type(file[key].value) in (str, bool), "be a column's name, true or false")
    file["trials"].require(len(classes) == 2 or not file["trials"].value, "be false with over two classes")
    design, mixes = _design(file["variables"], file["terms"])
    width = None if design is None else design.terms[-1].stop if design.terms else 0
    by_class = [len(classes)] if family == "multinomial" else []
    coef = [file["intercept"].numbers(*by_class)[None], file["coefficients"].numbers(width, *by_class)]
    response = file["outcome_expression"]
    node = None if response.value is None else read_expression(response)
    response.require(not (node and node.labels()), "give one column")
    return Model(
        outcome=file["outcome"].text(),
        classes=classes,
        coef=np.concatenate(coef),
        design=design,
        formula=file["formula"].optional_text(),
        response=node,
        weights=file["weights"].optional_text(),
        training=_training(file["training"]),
        offset=file["offset"].value,
        trials=file["trials"].value,
        thresholds=_thresholds(file["thresholds"], len(classes) - 1 if family == "ordinal" else 0),
        conditional=family == "conditional",
        mixes=mixes,
        first_index=None if file["first_index"].value is None else file["first_index"].whole(0, 1),
    )


def _training(entry: Entry) -> Training | None:
    if entry.value is None:
        return None
    rows, loss = entry.fields("rows", "loss")
    return Training(rows.whole(0, 2**63), loss.number())


def _thresholds(entry: Entry, count: int) -> np.ndarray | None:
    if not count:
        entry.require(entry.value is None, "be null unless the model is ordinal")
        return None
    thresholds = entry.numbers(count)
    entry.require((thresholds[1:] > thresholds[:-1]).all(), "rise")
    return thresholds


def _design(listed: Entry, products: Entry) -> tuple[Design | None, Mixes]:
    if listed.value is None and products.value is None:
        return None, {}
    variables: dict[str, Variable] = {}
    mixes: Mixes = {}
    for entry in listed.items():
        name, expression, levels, shares = entry.fields("name", "expression", "levels", "shares")
        name.require(name.text() not in variables, "be unique")
        node = read_expression(expression)
        labels = node.labels()
        if levels.value is None:
            levels.require(node.op != "C", "list the levels of C()")
            variables[name.value] = Variable(node, labels=labels)
        else:
            levels.require(labels is None, "be null for a polynomial or spline")
            variables[name.value] = Variable(node, levels=levels.levels(1))
        if shares.value is not None:
            mix = shares.numbers(len(variables[name.value].levels or ()))
            holds = ((mix >= 0) & (mix <= 1)).all() and math.isclose(mix.sum(), 1, rel_tol=1e-6)
            shares.require(holds, "be shares that add up to 1")
            mixes[name.value] = tuple(mix.tolist())
    terms: list[Term] = []
    for entry in products.items():
        terms.append(_term(entry, variables, terms[-1].stop if terms else 0))
    used = {name for term in terms for name in term.variables}
    products.require(len(used) == len(variables), "use every variable")
    return Design(variables, terms), mixes


def _term(entry: Entry, variables: dict[str, Variable], start: int) -> Term:
    names, flags = entry.fields("variables", "drop_baseline")
    labels = tuple([name.text() for name in names.items(1, MAX_ORDER)])
    holds = len(set(labels)) == len(labels) and all(label in variables for label in labels)
    names.require(holds, "name listed variables, once each")
    reduced = tuple([flag.flag() for flag in flags.items(len(labels), len(labels))])
    holds = all(len(variables[label].levels or ()) > 1 for label in compress(labels, reduced))
    flags.require(holds, "be true only for factors of two or more levels")
    return Term.of(variables, labels, reduced, start)
