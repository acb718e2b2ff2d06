"""Formulas as other programs want them, and the same as leastwise does, ready to paste."""

import re

from leastwise.dataset.names import Header
from leastwise.errors import InputError
from leastwise.text import typeable

STATA_PREFIX = re.compile(r"(?<![\w.`])(i|c|ib\w*)\.(\w+)")
RANDOM_EFFECT = re.compile(r"\s*\+?\s*\([^()|]*\|\|?\s*([^()|]+?)\s*\)")


def cure(text: str, header: Header) -> InputError | None:
    """For a formula that could not be read."""
    if random := RANDOM_EFFECT.search(re.sub(r"\w\([^()]*\)", lambda call: "_" * len(call[0]), text)):
        group = re.split("[/:]", text[random.start(1) : random.end(1)])[0].strip("` ")
        fixed = re.sub(r"~\s*\+", "~", RANDOM_EFFECT.sub("", text)).strip()
        fixed += " 1" * fixed.endswith("~")
        return InputError(
            f"leastwise fits no random effects such as {text[random.start() : random.end()].strip(' +')}.",
            f"To allow for rows that share a group, set `cluster: {group}` and write: {fixed}",
        )

    def unprefixed(found: re.Match[str]) -> str:
        if header.has(found[0]) or not header.has(found[2]):
            return found[0]
        return found[2] if found[1] == "c" else f"C({found[2]})"

    if (plain := STATA_PREFIX.sub(unprefixed, text)) != text or (
        "#" in text and not any("#" in name for name in header.names)
    ):
        plain = re.sub(r"\s*##\s*", " * ", plain).replace("#", ":")
        return InputError(
            "The formula is in Stata's notation.",
            f"Write: {re.sub(r'\b(\w+) \* \1\b', r'\1 + I(\1^2)', plain)}",
        )
    awkward = sorted(
        (name for name in header.names if name and typeable(name) != name and not name.isdigit()),
        key=len,
        reverse=True,
    )
    pattern = "|".join(
        ["`[^`]*`", r'"[^"]*"', *(rf"(?<![\w.]){re.escape(name)}(?![\w.])" for name in awkward)]
    )
    quoted = re.sub(pattern, lambda found: found[0] if found[0][0] in '`"' else typeable(found[0]), text)
    if quoted != text:
        return InputError("A column's name with spaces or signs goes in backticks.", f"Write: {quoted}")
    return None
