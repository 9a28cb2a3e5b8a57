"""The tables that `logitkit fit` can add to its summary, and how it prints them."""

from typing import TYPE_CHECKING

from logitkit.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

    from logitkit import Fit


def check_output(format: str, as_json: bool, asked: list[str]) -> None:
    """Before the fit, which may be long."""
    from logitkit.inference.formats import FORMATS

    if format not in FORMATS:
        raise OptionError(f"--format takes text, markdown, latex or csv, not {format!r}.")
    if as_json and format != "text":
        raise OptionError("--json and --format do not go together. Leave one out.")
    if format == "csv" and len(asked) > 1:
        raise OptionError("A CSV file holds one table. Ask for one, or choose another --format.")


def asked_tables(fit: "Fit", asked: list[str], interval: str, level: float) -> dict[str, "pd.DataFrame"]:
    options: dict[str, dict[str, object]] = {
        "odds_ratios": {"interval": interval, "level": level},
        "effects": {"level": level},
    }
    return {name: getattr(fit, name)(**options.get(name, {})) for name in asked}


def laid_out(tables: dict[str, "pd.DataFrame"], format: str) -> list[str]:
    """Each table, under its title unless it stands alone for pasting."""
    from logitkit.inference.formats import TITLES, format_table

    heading = {"text": "{}\n", "markdown": "### {}\n\n", "latex": "% {}\n", "csv": ""}[format]
    heading *= format == "text" or len(tables) > 1
    return [heading.format(TITLES[name]) + format_table(t, format).rstrip("\n") for name, t in tables.items()]
