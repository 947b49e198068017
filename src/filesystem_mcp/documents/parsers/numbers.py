"""A cell's number as its sheet shows it, since that is what a person searches for: 19.90, 007, 15%."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import cache

_DIGITS = re.compile(r"[#?,]*(?P<whole>[0,]*)(?:\.(?P<fixed>0*)(?P<optional>[#?]*))?(?<=[0#?])")
_CURRENCY = re.compile(r"\[\$([^-\]]+)|(?<!\[)([$¢-¥₠-₿])")
_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')


@dataclass(frozen=True, slots=True)
class Pattern:
    """The parts of an Excel number format that don't depend on the reader's locale."""

    whole_digits: int
    decimals: int
    optional_decimals: int
    prefix: str
    suffix: str

    def apply(self, number: Decimal) -> str:
        with localcontext(rounding=ROUND_HALF_UP):
            digits = f"{abs(number):.{self.decimals + self.optional_decimals}f}"
        whole, _, fraction = digits.partition(".")
        digits = f"{whole.zfill(self.whole_digits)}.{fraction.rstrip('0').ljust(self.decimals, '0')}"
        return f"{'-' * (number < 0)}{self.prefix}{digits.removesuffix('.')}{self.suffix}"


Style = Pattern | str
"""A pattern, or the very text that the sheet shows."""


@cache
def parse_pattern(code: str) -> Pattern | None:
    """Return None for a format that is no plain number: General, dates, fractions, exponents."""
    positive = code.partition(";")[0]
    masked = _DECORATION.sub(lambda match: " " * len(match[0]), positive)
    digits = _DIGITS.fullmatch(masked.strip(" ()%+-$¢£¥€"))
    if not digits:
        return None
    prefix, suffix = "", "%" * ("%" in masked)
    if currency := _CURRENCY.search(positive):
        symbol = currency[1] or currency[2]
        if currency.start() < masked.index(digits[0]):
            prefix = symbol
        else:
            suffix += f" {symbol}"
    whole, fixed, optional = digits.groups("")
    return Pattern(whole.count("0"), len(fixed), len(optional), prefix, suffix)


def show_number(value: float, style: Style | None) -> str:
    """Where the sheet rounds the number or spells it another way, the stored one follows in brackets."""
    stored = f"{value:.15g}"  # the digits that spreadsheets keep, so 0.1 + 0.2 is 0.3
    if style is None:
        return stored
    unit = "%" if "%" in (style if isinstance(style, str) else style.suffix) else ""
    number = Decimal(stored).scaleb(2 if unit else 0)
    exact = f"{number.normalize():f}"
    shown = style if isinstance(style, str) else style.apply(number)
    return shown if exact.lstrip("-") in shown else f"{shown} ({exact}{unit})"
