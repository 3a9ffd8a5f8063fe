"""Numbers as they read in a sentence."""

import numpy as np


def number(value: float, digits: int = 3) -> str:
    if abs(value) >= 10**digits:
        return f"{value:,.0f}"
    return np.format_float_positional(value + 0.0, precision=digits, fractional=False, trim="-")


def percent(share: float, digits: int = 3) -> str:
    return f"{number(round(100 * share, 10), digits)}%"
