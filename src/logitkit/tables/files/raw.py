"""From a path to UTF-8 bytes."""

import io
import os
import sys
import unicodedata
import zipfile
from pathlib import Path

from logitkit.errors import DataError, OptionError

# Told of every code page, a detector often takes a few accents in a table for some rare one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030"]


def starts_with(path: str, magic: bytes) -> bool:
    """Look at the start of a regular file. A pipe is left alone, since looking would use it up."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(magic)) == magic


def read_bytes(path: str, name: str) -> bytes:
    """The contents of a file or of standard input, uncompressed."""
    from xopen import xopen

    try:
        raw = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        with xopen(io.BytesIO(raw), "rb", threads=0) as file:
            raw = file.read()
        return _unzip(raw, name) if raw.startswith(b"PK\x03\x04") else raw
    except DataError:
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise DataError(f"Cannot read {name}: {reason}.") from None


def _unzip(raw: bytes, name: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        members = [m for m in archive.namelist() if not m.endswith("/") and not m.startswith("__MACOSX/")]
        if len(members) != 1:
            raise DataError(f"{name} is a workbook or an archive of several files. Save the table as CSV.")
        return archive.read(members[0])


def to_utf8(raw: bytes, name: str, encoding: str | None) -> bytes:
    if encoding is None:
        if raw.isascii() and b"\0" not in raw:
            return raw
        import chardet

        encoding = chardet.detect(raw, include_encodings=_ENCODINGS, max_bytes=len(raw))["encoding"]
    mend = "Save it as CSV in UTF-8, or name its encoding with the `encoding` option."
    try:
        text = raw.decode(encoding) if encoding else None
    except LookupError:
        raise OptionError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or gbk.") from None
    except UnicodeError as error:
        raise DataError(f"Cannot read {name} as {encoding} text ({error}). {mend}") from None
    if text is None or "\0" in text:
        raise DataError(f"{name} holds binary data, and is neither text nor Parquet. {mend}")
    # An accent typed as a mark of its own must not make a second level.
    return unicodedata.normalize("NFC", text.lstrip("\ufeff")).encode()
