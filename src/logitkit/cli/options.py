"""Options that several commands share, and values typed as NAME=VALUE."""

import os
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from click import Command, Context, Parameter, option

from logitkit.errors import OptionError

labels = option("--labels", metavar="FILE", help="A file of one column that holds the outcome.")
event = option("--event", metavar="LABEL", help="The label to model. By default the later in sort order.")
weights = option("--weights", metavar="COLUMN", help="The column that weights the rows.")
new_offset = option("--offset", metavar="COLUMN", help="The offsets, if not in the column used in training.")
as_json = option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `read_table`, and hand them to the command as one dict, `reading`."""

    @option("--header/--no-header", default=None, help="Whether DATA's first row holds names.")
    @option("--encoding", metavar="NAME", help="The text encoding, such as cp1251.")
    @option("--decimal", metavar="MARK", help="The decimal mark, a point or a comma.")
    @option("--text", metavar="COLUMN", multiple=True, help="Read a column as categories. May be repeated.")
    @option("--sheet", metavar="NAME", help="The sheet of a workbook.")
    @wraps(command)
    def gathered(**given: Any) -> None:
        reading = {name: given.pop(name) for name in ("header", "encoding", "decimal", "text", "sheet")}
        command(reading=reading, **given)

    return gathered


def pairs(
    flag: str,
    form: str,
    example: str,
    convert: Callable[[str], object],
    help: str,
    split: Callable[[str, str], tuple[str, str, str]] = str.rpartition,
) -> Any:
    """An option that gives a dict. By default the last `=` splits, since `bs(age, df=4)` holds one too."""

    def gather(_context: Context, _option: Parameter, typed: tuple[str, ...]) -> dict[str, object] | None:
        values = {}
        for pair in typed:
            name, _, text = (part.strip() for part in split(pair, "="))
            if re.match(r"[^=(\[]+=[-+\d.:eE\s]+,[^<>]+=", pair):
                raise OptionError(f"{flag} takes one {form}, not {pair!r}. Repeat the option for each name.")
            if name in values:
                raise OptionError(f"{flag} names {name!r} twice. Give it one value.")
            try:
                if not (name and text):
                    raise ValueError
                values[name] = convert(text)
            except ValueError:
                raise OptionError(f"{flag} takes {form}, such as {example}, not {pair!r}.") from None
        return values or None

    return option(flag, metavar=form, multiple=True, callback=gather, help=f"{help} May be repeated.")


def _typed_costs(_context: Context, _option: Parameter, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        false_positive, false_negative = map(float, text.replace(":", ",").split(","))
    except ValueError:
        raise OptionError(
            f"--costs takes the costs of a false positive and a false negative, such as 1,5, not {text!r}."
        ) from None
    return false_positive, false_negative


costs = option(
    "--costs",
    metavar="FP,FN",
    callback=_typed_costs,
    help="The costs of a false positive and a false negative.",
)


class WithFormula(Command):
    """A command that takes DATA and FORMULA, and explains the usual slips in typing them."""

    allow_extra_args = True

    def invoke(self, ctx: Context) -> Any:
        data, formula = ctx.params["data"], ctx.params["formula"]
        if ctx.args:
            ctx.fail(
                f"Got unexpected extra arguments ({' '.join(ctx.args)}). "
                'Put the formula, and any glob, in quotes: "y ~ a + b".'
            )
        if formula and "~" in data[1:] and "~" not in formula[1:] and not os.path.exists(data):
            ctx.fail(f'The file comes before the formula: {ctx.command_path} {formula} "{data}"')
        return super().invoke(ctx)
