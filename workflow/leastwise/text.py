"""Text without the differences that nobody can see, or that nobody means."""

import re
import unicodedata

INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def tidy(text: str) -> str:
    """Drop what nobody can see: padding, doubled spaces, control codes, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())


def folded(text: str) -> str:
    return tidy(unicodedata.normalize("NFKC", text)).casefold()
