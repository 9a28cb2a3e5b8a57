"""The statistical questions that a fit answers."""


class Questions:
    """The part of `Fit` that tests terms, checks rows and measures effects."""
