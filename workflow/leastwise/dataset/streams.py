"""A text file, packed or not, as pieces that end where a record ends."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from leastwise import limits
from leastwise.errors import InputError, listing, quoted

PIECE_CHARACTERS = 4_000_000
LONGEST_RECORD = 10_000_000
USUAL_ENCODINGS = (
    "Set `read.encoding` to the file's own, such as cp1252 (Western Windows), latin-1, cp932 (Japanese "
    'Windows), gbk, cp949 or utf-16 (Excel\'s "Unicode Text"), or save it again as "CSV UTF-8".'
)


def only_member(path: Path) -> Any:
    archive = zipfile.ZipFile(path)
    members = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not member.filename.startswith(("__MACOSX", "."))
    ]
    if len(members) != 1:
        names = listing(member.filename for member in members)
        raise InputError(f"{path.name} holds {len(members)} files, not one.", f"Unpack the table: {names}")
    limits.require_unpackable(path.name, path.stat().st_size, members[0].file_size)
    return archive.open(members[0])


UNPACKERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
    ".zip": only_member,
}


def pieces(path: Path, encoding: str) -> Iterator[str]:
    """Every piece ends in a line break, and all line breaks are \\n."""
    unpack = UNPACKERS.get(path.suffix.lower())
    size, unpacked = path.stat().st_size, 0
    try:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with io.TextIOWrapper(unpack(path) if unpack else path.open("rb"), codec) as stream:
            while piece := stream.read(PIECE_CHARACTERS):
                piece += rest_of_record(stream, piece, path.name)
                unpacked += len(piece)
                if unpack:
                    limits.require_unpackable(path.name, size, unpacked)
                yield piece if piece.endswith("\n") else piece + "\n"
    except LookupError:
        raise InputError(f"{quoted(encoding)} is not a text encoding.", USUAL_ENCODINGS) from None
    except UnicodeError:
        raise InputError(f"{path.name} is not {encoding.upper()} text.", USUAL_ENCODINGS) from None
    except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} is damaged or cannot be opened.", f"The reader says: {error}"
        ) from None


def rest_of_record(stream: io.TextIOWrapper, piece: str, file: str) -> str:
    rest = stream.readline(LONGEST_RECORD)
    if len(rest) == LONGEST_RECORD:
        raise InputError(f"{file} has a line of over {LONGEST_RECORD:,} characters.", "Is it a table?")
    lines = [rest]
    if '"' in piece or '"' in rest:
        # An odd count of quotes means a line break inside a cell, or a harmless inch sign.
        quotes = piece.count('"') + rest.count('"')
        while quotes % 2 and len(lines) < 1000 and (line := stream.readline(LONGEST_RECORD // 1000)):
            quotes += line.count('"')
            lines.append(line)
        if not lines[-1].endswith("\n"):
            lines.append(stream.readline(LONGEST_RECORD))
    return "".join(lines)
