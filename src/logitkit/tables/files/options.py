"""What a caller may say about a file."""

from collections.abc import Iterable

from logitkit.errors import OptionError


class FileOptions:
    def __init__(
        self,
        header: bool | None = None,
        columns: Iterable[str] | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
        text: Iterable[str] = (),
        sheet: str | int | None = None,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise OptionError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
        self.header, self.encoding, self.decimal, self.sheet = header, encoding, decimal, sheet
        self.columns, self.text = _names(columns or ()), _names(text)


def _names(names: Iterable[str]) -> set[str]:
    return {names} if isinstance(names, str) else set(names)
