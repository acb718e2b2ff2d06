"""Numbers with the digits that their errors support."""

import math

from leastwise.rounding import rounded_up

ABSENT = "–"
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def to_place(value: float, place: int) -> str:
    """Rounded to the digit that is worth 10**place."""
    value = round(value, -place) + 0.0
    power = magnitude(value) if value else place + 1
    if -5 < power < 12 or (not value and place > -9):
        return f"{value:,.{max(-place, 0)}f}".replace("-", "−")
    if not value:
        return "0"
    digits = f"{value / 10.0**power:.{max(power - place, 0)}f}".replace("-", "−")
    return f"{digits}×10{str(power).translate(SUPERSCRIPTS)}"


def without_zeros(text: str) -> str:
    number, times, power = text.partition("×")
    return (number.rstrip("0").rstrip(".") if "." in number else number) + times + power


def significant(value: float | None, digits: int = 3) -> str:
    """Without trailing zeros, and without rounding a whole number of everyday size."""
    if value is None or not math.isfinite(value):
        return ABSENT
    if abs(value) < 1e-300:
        return "0"
    place = magnitude(value) - digits + 1
    return without_zeros(to_place(value, min(place, 0) if abs(value) < 1e6 else place))


def within(value: float | None, error: float | None) -> str:
    """To the second digit of the error."""
    if not value or not error or not math.isfinite(value):
        return significant(value, 8)
    return to_place(value, max(magnitude(error) - 1, magnitude(value) - 14))


def bound(value: float, error: float | None) -> str:
    """As `within`, but never rounded to zero: its sign may be the point."""
    is_lost = error and 1e-6 * error < abs(value) < 10.0 ** (magnitude(error) - 1) / 2
    return significant(value, 1) if is_lost else within(value, error)


def p_value(p: float | None) -> str:
    return ABSENT if p is None else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def fixed(value: float | None, decimals: int = 2) -> str:
    return ABSENT if value is None else to_place(value, -decimals) if abs(value) < 1e6 else significant(value)


def percent(share: float | None) -> str:
    """Never 100% for less than the whole."""
    if share is None:
        return ABSENT
    return "over 99.9%" if 0.9995 <= share < 1 else significant(100 * share, 3 if share > 0.9 else 2) + "%"


def times(ratio: float) -> str:
    """Beyond a thousand, a ratio's digits say nothing."""
    return "over 1,000" if ratio > 1000 else "under 0.001" if ratio < 0.001 else significant(ratio, 2)


def count(value: float | None) -> str:
    return ABSENT if value is None else f"{value:,.0f}" if value < 1e6 else significant(value, 2)


def rough(value: float) -> str:
    """A count to two digits, and never less than it."""
    value = rounded_up(value, 2)
    return to_place(value, max(magnitude(value) - 1, 0))
