"""Rounding to the safe side, for numbers that a reader may type back in."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context


def rounded_down(value: float, digits: int) -> float:
    return float(Context(digits, ROUND_FLOOR).create_decimal(f"{value:.15g}"))


def rounded_up(value: float, digits: int) -> float:
    return float(Context(digits, ROUND_CEILING).create_decimal(f"{value:.15g}"))
