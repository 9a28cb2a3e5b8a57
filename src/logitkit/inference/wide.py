"""A data frame that prints every column. Import it only where it is used, as it needs pandas."""

import pandas as pd


class WideFrame(pd.DataFrame):
    """Wraps where pandas would hide the middle columns. Whatever is derived from it is a plain frame."""

    def __repr__(self) -> str:
        with pd.option_context("display.max_columns", None):
            return super().__repr__()
