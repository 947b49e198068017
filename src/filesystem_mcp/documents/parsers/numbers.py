"""A cell's number as its sheet shows it, since that is what a person searches for: 19.90, 007, 15%."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import cache

_DIGITS = re.compile(r"[#?,]*(?P<whole>[0,]*)(?:\.(?P<fixed>0*)(?P<optional>[#?]*))?(?<=[0#?])")
_CURRENCY = re.compile(r"\[\$([^-\]]+)|(?<!\[)([$¢-¥₠-₿])")
_DECORATION = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_MASK_PART = re.compile(r'(0)|"([^"]*)"|\\(.)|([-/ ()])')


@dataclass(frozen=True, slots=True)
class Pattern:
    """A number format of Excel's. Its separators depend on the reader's locale; these are English."""

    whole_digits: int
    decimals: int
    optional_decimals: int
    is_grouped: bool
    prefix: str
    suffix: str

    def apply(self, number: Decimal) -> str:
        with localcontext(rounding=ROUND_HALF_UP):
            digits = f"{abs(number):{',' * self.is_grouped}.{self.decimals + self.optional_decimals}f}"
        whole, _, fraction = digits.partition(".")
        digits = f"{whole.zfill(self.whole_digits)}.{fraction.rstrip('0').ljust(self.decimals, '0')}"
        return f"{'-' * (number < 0)}{self.prefix}{digits.removesuffix('.')}{self.suffix}"


@dataclass(frozen=True, slots=True)
class Mask:
    """A format that makes a code of a whole number, such as 00000-0000 or "SKU-"000."""

    parts: tuple[str | None, ...]
    """None stands for a digit."""

    def apply(self, number: Decimal) -> str:
        if number < 0 or number != number.to_integral_value():
            return f"{number:f}"
        places = self.parts.count(None)
        digits = str(int(number)).zfill(places)
        extra = len(digits) - places + 1  # the first place takes those that have none
        fill = iter([digits[:extra], *digits[extra:]])
        return "".join(next(fill) if part is None else part for part in self.parts)


Style = Pattern | Mask | str
"""A format, or the very text that the sheet shows."""


@cache
def parse_pattern(code: str) -> Pattern | Mask | None:
    """Return None for a format that is no plain number: General, dates, fractions, exponents."""
    positive = code.partition(";")[0]
    if mask := _parse_mask(positive):
        return mask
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
    return Pattern(whole.count("0"), len(fixed), len(optional), "," in digits[0], prefix, suffix)


def _parse_mask(code: str) -> Mask | None:
    if _MASK_PART.sub("", code) or _CURRENCY.search(code):
        return None
    parts = tuple(None if zero else "".join(text) for zero, *text in _MASK_PART.findall(code))
    return Mask(parts) if parts.count(None) > 1 else None


def is_percentage(style: Style | None) -> bool:
    return "%" in (style.suffix if isinstance(style, Pattern) else style if isinstance(style, str) else "")


def show_number(value: float, style: Style | None) -> str:
    """Where the sheet rounds the number or spells it another way, the plain one follows in brackets."""
    if style is None:
        return f"{value:.15g}"
    unit = "%" * is_percentage(style)
    number = _stored(value).scaleb(2 if unit else 0)
    shown = style if isinstance(style, str) else style.apply(number)
    if isinstance(style, Mask) or f"{abs(number).normalize():f}" in shown:
        return shown
    return f"{shown} ({_padded(number, style)}{unit})"


def number_to_query(value: float, style: Style | None) -> str | None:
    """Return a code as it is shown, or an amount exactly, with its zeros. None if the style adds nothing."""
    if style is None or is_percentage(style):
        return None
    shown = style if isinstance(style, str) else style.apply(_stored(value))
    if isinstance(style, Mask) or (shown.isdigit() and shown.startswith("0") and int(shown) == value):
        return shown
    return _padded(_stored(value), style) if round(value, 9) == value and abs(value) < 1e15 else None


def _stored(value: float) -> Decimal:
    return Decimal(f"{value:.15g}")  # the digits that spreadsheets keep, so 0.1 + 0.2 is 0.3


def _padded(number: Decimal, style: Style) -> str:
    """Write every digit of the number, and at least the decimals that its cell shows."""
    whole, _, fraction = f"{number.normalize():f}".partition(".")
    decimals = style.decimals if isinstance(style, Pattern) else 0
    return f"{whole}.{fraction.ljust(decimals, '0')}".removesuffix(".")
