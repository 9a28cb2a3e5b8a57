"""`logitkit predict`."""

from collections.abc import Generator
from contextlib import closing
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from logitkit.cli.options import Data, Decimal, Encoding, Header, Sheet, Text
from logitkit.cli.output import reported_warnings
from logitkit.errors import OptionError

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from logitkit.model import Model

EXAMPLES = """\b
Examples:
  logitkit predict model.json new.csv -o scored.csv
  logitkit predict model.json new.csv --keep id --keep branch --threshold 0.3
  logitkit predict model.json "new/*.parquet" --unseen average -o scored.parquet
"""
BLOCK_ROWS = 100_000

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model saved by `logitkit fit -o`.")]
Offset = Annotated[
    str | None, Option(metavar="COLUMN", help="The offsets, if not in the column used in training.")
]


class Unseen(StrEnum):
    MISSING = "missing"
    AVERAGE = "average"


def predict(
    model_file: ModelFile,
    data: Data,
    output: Annotated[
        str | None,
        Option(
            "-o", "--output", metavar="FILE", help="A .csv, .tsv or .parquet file. By default, print CSV."
        ),
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column to carry through. May be repeated.")
    ] = None,
    unseen: Annotated[
        Unseen, Option(help="For a level new to the model: no probability, or the training mix.")
    ] = Unseen.MISSING,
    threshold: Annotated[
        float | None, Option(metavar="NUMBER", help="Add each row's class: the event from this probability.")
    ] = None,
    classify: Annotated[bool, Option("--classify", help="Add each row's likeliest class.")] = False,
    offset: Offset = None,
    header: Header = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    text: Text = None,
    sheet: Sheet = None,
) -> None:
    """Write a probability for each row of a file, in order."""
    import warnings

    import polars as pl

    import logitkit as lk
    from logitkit.cli.new_rows import Needs, NewRows
    from logitkit.cli.sinks import write_blocks
    from logitkit.engine import probabilities
    from logitkit.fitting.progress import progress
    from logitkit.inference.evaluation import checked_threshold
    from logitkit.model.files import files_named
    from logitkit.model.unscored import Unscored
    from logitkit.tables import read_blocks

    model = lk.load(model_file)
    if threshold is not None:
        checked_threshold(threshold, len(model.classes))
    kept, text, classify = list(dict.fromkeys(keep or ())), text or [], classify or threshold is not None
    names = _probability_names(model)
    if clash := set(kept) & {*names, *["class"] * classify}:
        raise OptionError(
            f"The output has its own column {min(clash)!r}, so --keep cannot carry one. Rename it."
        )
    needs, unscored = Needs(model), Unscored()
    offsets = [name for name in [offset or model.offset] if isinstance(name, str)]

    def scored() -> Generator[pl.DataFrame, None, None]:
        tables = read_blocks(
            data,
            rows=BLOCK_ROWS,
            columns=[*needs.columns, *offsets, *kept] if needs.columns else None,
            header=header,
            encoding=encoding,
            decimal=decimal,
            sheet=sheet,
            text=[*text, *kept, *needs.categories],
        )
        with progress("Scoring", None, unit="row") as advance:
            for table in tables:
                # A model of an array takes columns by position, among which an identifier has no place.
                by_position = model.design is None and len(table.names) >= len(model.coef)
                rows = NewRows(table, needs, text, hidden=kept if by_position else None)
                carried = [rows.cells(name) for name in kept]
                p = probabilities(model._scores(rows.for_model(), offset, unseen.value, unscored))
                columns = zip(names, p.reshape(len(p), len(names)).T, strict=True)
                added = [pl.Series(name, values, nan_to_null=True) for name, values in columns]
                yield pl.DataFrame(carried + added + ([_classes(model, p, threshold)] if classify else []))
                if advance:
                    advance(table.rows)

    with reported_warnings(), closing(scored()) as blocks:
        write_blocks(blocks, output, files_named(model_file, data))
        if unscored.count:
            warnings.warn(unscored.warning(), stacklevel=1)


def _probability_names(model: "Model") -> list[str]:
    from logitkit.formula.levels import spell

    if len(model.classes) == 2:
        return ["probability"]
    return [f"probability_{spell(label)}" for label in model.classes]


def _classes(model: "Model", p: "np.ndarray", threshold: float | None) -> "pl.Series":
    import polars as pl

    whole = all(isinstance(label, float) and label.is_integer() for label in model.classes)
    labels = pl.Series("class", [*map(int, model.classes)] if whole else model.classes, strict=False)
    return labels.append(labels.clear(1)).gather(model._codes(p, threshold))
