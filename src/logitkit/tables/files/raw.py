"""From a path to UTF-8 bytes."""

import io
import os
import sys
import zipfile

from logitkit.errors import DataError, OptionError

# Told of every code page, a detector often takes a few accents in a table for some rare one.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "gb18030"]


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
        with open(path, "rb") if path != "-" else io.BytesIO(sys.stdin.buffer.read()) as source:
            with xopen(io.BytesIO(source.read()), "rb", threads=0) as file:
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
    if encoding is not None:
        try:
            text = raw.decode(encoding)
        except LookupError:
            raise OptionError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or gbk.") from None
        except UnicodeError as error:
            raise DataError(f"{name} is not in {encoding} ({error}). Give another encoding.") from None
    elif raw.isascii() and b"\0" not in raw:
        return raw
    else:
        from charset_normalizer import from_bytes

        match = from_bytes(raw, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=1.0).best()
        text = "\0" if match is None else str(match)
    if "\0" in text:
        raise DataError(
            f"{name} is neither Parquet nor text in a common encoding. Save it as CSV in UTF-8, "
            "or name its encoding with the `encoding` option."
        )
    return text.lstrip("\ufeff").encode()
