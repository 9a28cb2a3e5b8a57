"""`logitkit predict`."""

import warnings
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from click import Choice, argument, command, option

from logitkit.cli import options
from logitkit.cli.output import probability_names, reported_warnings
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


@command(epilog=EXAMPLES, no_args_is_help=True)
@argument("model_file", metavar="MODEL")
@argument("data")
@option(
    "-o",
    "--output",
    metavar="FILE",
    default="-",
    help="A .csv, .tsv or .parquet file. By default, print CSV.",
)
@option("--keep", metavar="COLUMN", multiple=True, help="A column to carry through. May be repeated.")
@option(
    "--unseen",
    type=Choice(["missing", "average"]),
    default="missing",
    help="For a level new to the model: no probability (the default), or the training mix.",
)
@option("--threshold", type=float, help="Add each row's class: the event from this probability.")
@option("--classify", is_flag=True, help="Add each row's likeliest class.")
@options.new_offset
@options.reading
def predict(
    model_file: str,
    data: str,
    output: str,
    keep: tuple[str, ...],
    unseen: str,
    threshold: float | None,
    classify: bool,
    offset: str | None,
    reading: dict[str, Any],
) -> None:
    """Write a probability for each row of a file, in order.

    MODEL is a file saved by `logitkit fit -o`. DATA is a file, a quoted glob, or - for a pipe.
    """
    import polars as pl

    import logitkit as lk
    from logitkit.cli.new_rows import Needs, NewRows
    from logitkit.cli.sinks import write_blocks
    from logitkit.inference.evaluation import checked_threshold
    from logitkit.model.files import files_named
    from logitkit.model.unscored import Unscored
    from logitkit.progress import progress
    from logitkit.tables import read_blocks

    model = lk.load(model_file)
    if threshold is not None:
        checked_threshold(threshold, len(model.classes))
        classify = True
    kept, text, names = list(dict.fromkeys(keep)), reading.pop("text"), probability_names(model)
    if clash := set(kept) & {*names, *["class"] * classify}:
        raise OptionError(
            f"The output has its own column {min(clash)!r}, so --keep cannot carry one. Rename it."
        )
    needs, unscored = Needs(model), Unscored()
    offsets = [name for name in [offset or model.offset] if isinstance(name, str)]
    used = [*needs.columns, *offsets, *kept] if needs.columns else None

    def scored() -> Generator[pl.DataFrame, None, None]:
        tables = read_blocks(
            data, rows=BLOCK_ROWS, columns=used, text=[*text, *kept, *needs.categories], **reading
        )
        with progress("Scoring", None, unit="row") as advance:
            for table in tables:
                # A model of an array takes columns by position, among which an identifier has no place.
                by_position = model.design is None and len(table.names) >= len(model.coef)
                rows = NewRows(table, needs, text, hidden=kept if by_position else None)
                carried = [rows.cells(name) for name in kept]
                p = model._probabilities(rows.for_model(), offset, unseen, unscored)
                columns = zip(names, p.reshape(len(p), len(names)).T, strict=True)
                added = [pl.Series(name, values, nan_to_null=True) for name, values in columns]
                yield pl.DataFrame(carried + added + ([_classes(model, p, threshold)] if classify else []))
                if advance:
                    advance(table.rows)

    with reported_warnings(), closing(scored()) as blocks:
        write_blocks(blocks, output, files_named(model_file, data))
        if unscored.count:
            warnings.warn(unscored.warning(), stacklevel=1)


def _classes(model: "Model", p: "np.ndarray", threshold: float | None) -> "pl.Series":
    import polars as pl

    whole = all(isinstance(label, float) and label.is_integer() for label in model.classes)
    labels = pl.Series("class", [*map(int, model.classes)] if whole else model.classes, strict=False)
    return labels.append(labels.clear(1)).gather(model._codes(p, threshold))
