"""Options that several commands share, and values typed as NAME=VALUE."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from click import Context, Parameter, option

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
