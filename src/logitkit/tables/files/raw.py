"""From a path to UTF-8 bytes, whole or in pieces."""

import codecs
import io
import os
import re
import sys
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice, pairwise
from typing import IO

from logitkit.errors import DataError, OptionError

# Told of every code page, a detector often takes a few accents in a table for some rare one.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "gb18030"]
_MEND = "Save it as CSV in UTF-8, or name its encoding with the `encoding` option."
_BINARY = "{} holds binary data, and is neither text, Excel nor Parquet. " + _MEND
_CELL = re.compile(rb"[^,;\t\n]+[,;\t\n]?")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_LONGEST_LINE = 2**28
ZIP = b"PK\x03\x04"


def starts_with(path: str, magic: bytes) -> bool:
    """Look at the start of a regular file. A pipe is left alone, since looking would use it up."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(magic)) == magic


def read_chunks(path: str, name: str, size: int = -1) -> Iterator[bytes]:
    """The contents of a file or of standard input, uncompressed, `size` bytes at a time."""
    from xopen import xopen

    try:
        with ExitStack() as stack:
            file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(_open(path))
            file = xopen(file, "rb", threads=0)
            chunk = file.read(size)
            if chunk.startswith(ZIP):
                archive = path if starts_with(path, ZIP) else io.BytesIO(chunk + file.read())
                file = stack.enter_context(_unzipped(archive, name))
                chunk = file.read(size)
            while chunk:
                yield chunk
                chunk = file.read(size)
    except DataError:
        raise
    except Exception as error:  # Each decompressor has error types of its own.
        reason = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
        raise DataError(f"Cannot read {name}: {reason}.") from None


def _open(path: str) -> IO[bytes]:
    """Opened by descriptor, a file has no name by which xopen would judge it. A buffer would cost a copy."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    return open(descriptor, "rb", buffering=0 if os.path.isfile(path) else -1)


def _unzipped(source: str | io.BytesIO, name: str) -> IO[bytes]:
    """The only file of an archive. A workbook is an archive too, and stays as it is."""
    with zipfile.ZipFile(source) as archive:
        members = [m for m in archive.namelist() if not m.endswith("/") and not m.startswith("__MACOSX/")]
        if len(members) == 1:
            return archive.open(members[0])
    if "content.xml" not in members and not any(member.startswith("xl/") for member in members):
        raise DataError(f"{name} is an archive of several files. Unpack it and name one of them.")
    return _open(source) if isinstance(source, str) else io.BytesIO(source.getvalue())


def utf8_lines(chunks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[tuple[bytes, bool]]:
    """Pieces of UTF-8 that hold whole lines, each with whether it is the last."""
    rest, decoder = b"", None
    for chunk, following in pairwise(chain(chunks, [b""])):
        last = not following
        if decoder or encoding or not chunk.isascii() or b"\0" in chunk:
            try:
                encoding = encoding or _detected(rest + chunk, name, last)
                decoder = decoder or _decoder(encoding)
                chunk = decoder.decode(chunk, last).encode().removeprefix(codecs.BOM_UTF8)
            except UnicodeError as error:
                raise DataError(f"Cannot read {name} as {encoding} text ({error}). {_MEND}") from None
            if b"\0" in chunk:
                raise DataError(_BINARY.format(name))
        piece = rest + chunk
        end = len(piece) if last else piece.rfind(b"\n") + 1 or piece.rstrip(b"\r").rfind(b"\r") + 1
        piece, rest = piece[:end], piece[end:]
        if len(rest) > _LONGEST_LINE:
            raise DataError(f"{name} has a line of over {_LONGEST_LINE >> 20} MB. Is it a table?")
        if b"\r" in piece and _LONE_RETURN.search(piece):
            piece = piece.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if piece or last:
            yield piece, last


def _detected(raw: bytes, name: str, last: bool) -> str:
    import chardet

    if b"\0" not in raw:  # Digits and repeats would drown the few cells that are evidence.
        lines = islice((line for line in io.BytesIO(raw) if not line.isascii()), 2000)
        cells = dict.fromkeys(_CELL.findall(b"".join(lines) + b"\n" * last))
        raw = b"".join(cell for cell in cells if not cell.isascii())
    if encoding := chardet.detect(raw, include_encodings=_ENCODINGS)["encoding"]:
        return encoding
    raise DataError(_BINARY.format(name))


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # Refuses the codecs that are not for text.
        return codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise OptionError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or gbk.") from None
