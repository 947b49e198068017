"""How people write numbers and dates. Each pattern means the same to Python's `re` and to DuckDB's RE2."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Spelling:
    kind: str
    pattern: str
    conversion: str
    """SQL in which `{}` is a cell that matches. It gives a value, or for a number its plain digits."""

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self.pattern, re.ASCII)

    def fits(self, cell: str) -> bool:
        return self._compiled.fullmatch(cell) is not None

    def convert(self, cell: str) -> str:
        return self.conversion.replace("{}", cell)


# What a column of numbers or dates holds where it has no value. In a column of text, these are text.
MISSING = Spelling(
    "missing",
    r"(?i:#?n/?a|n\.a\.|nan|null|none|\\N|#(?:div/0!|name\?|null!|num!|ref!|value!))|-{1,3}|–|—"
    "|[$€£] *-|- *[$€£]",
    "NULL",
)
DIGITS = Spelling("number", r"\d+", "NULL")
BOOLEAN = Spelling("boolean", "(?i:true|false)", "CAST({} AS BOOLEAN)")

_SPACES = " \u00a0\u202f\u2009"
_GAP = f"[{_SPACES}]*"
UNIT = r"(?:US|[ACR])?\$|[€£¥₹₩₽₺₪%]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|kr|zł|Kč"
# A leading zero or a sixteenth digit marks an identifier.
_WHOLE = r"(?:0|[1-9]\d{0,14})"


def _number(point: str, thousands: str) -> Spelling:
    grouped = "|".join(
        rf"[1-9]\d{{0,2}}(?:{mark}\d{{3}}){{1,5}}" for mark in (f"[{thousands}]", f"[{_SPACES}]", "['’]")
    )
    lakhs = r"[1-9]\d?(?:,\d\d){1,5},\d{3}|" if thousands == "," else ""
    digits = rf"(?:(?:{lakhs}{grouped}|{_WHOLE})(?:[{point}]\d+)?|[{point}]\d+)"
    before, after = f"(?:(?:{UNIT}){_GAP})?", f"(?:{_GAP}(?:{UNIT}))?"
    forms = [
        f"[-−]?{before}{digits}{after}",
        f"{before}[-−]{digits}{after}",
        f"{before}{digits}-{after}",
        rf"{before}\({before}{digits}{after}\)",
        rf"\+{before}(?:0|[1-9]\d{{0,5}})(?:[{point}]\d+)?{after}",  # any longer, it is a phone number
        rf"[-+]?\d(?:[{point}]\d+[eE][-+]?|[eE][-+])\d{{1,3}}",  # but 1E5 is a product code
        "[-+]?(?:inf|Inf|Infinity)",
    ]
    magnitude = f"replace(regexp_replace({{}}, '[^0-9{point}]', '', 'g'), ',', '.')"
    conversion = (
        r"CASE WHEN regexp_matches({}, '\d[eE][-+\d]|[iI]nf') THEN replace({}, ',', '.') "
        f"WHEN regexp_matches({{}}, '[-−(]') THEN '-' || {magnitude} ELSE {magnitude} END"
    )
    return Spelling("number", "|".join(forms), conversion)


INTEGER = Spelling("number", f"-?{_WHOLE}", "{}")
PLAIN_NUMBER = Spelling("number", rf"-?{_WHOLE}(?:\.\d+)?", "{}")
PLAIN_COMMA_NUMBER = Spelling("number", rf"-?{_WHOLE}(?:,\d+)?", "replace({}, ',', '.')")
POINT_NUMBER = _number(".", ",")
COMMA_NUMBER = _number(",", ".")

_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", "(?:0?[1-9]|1[0-2])", r"[12]\d{3}"
_NAME = (
    "(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = "(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?),? "
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d{1,6}0*)?)?"
_ISO = rf"\d{{4}}-{_MONTH}-{_DAY}"
_FORMATS = [
    day + time
    for day in ("%Y-%m-%d", "%d-%b-%Y", "%d-%B-%Y", "%b-%d-%Y", "%B-%d-%Y")
    for time in ("", "-%H:%M", "-%H:%M:%S", "-%H:%M:%S.%n", "-%I:%M-%p", "-%I:%M:%S-%p")
]


def _date(first: str, second: str, as_iso: str) -> Spelling:
    days = [
        _ISO,
        f"{_YEAR}[./]{_MONTH}[./]{_DAY}",
        f"{first}[-./]{second}[-./]{_YEAR}",
        rf"{_DAY}(?:st|nd|rd|th|\.)?[-/ ]{_NAME}\.?,?[-/ ]{_YEAR}",
        rf"{_NAME}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
    ]
    text = "upper({})"
    for old, new in (
        (f"^{_WEEKDAY}", ""),
        (r"(\d)(?:ST|ND|RD|TH|T)", r"\1 "),
        (r"SEPT\b", "SEP"),
        (r"(\d)([AP]M)", r"\1 \2"),
        (r"(:\d\d)\.|[-./, ]+", r"\1-"),
        (r"(:\d\d:\d\d)-(\d)", r"\1.\2"),
        (r"^(\d\d?)-(\d\d?)-(\d{4})", as_iso),
    ):
        text = f"regexp_replace({text}, '{old}', '{new}', 'g')"
    pattern = f"(?:{_WEEKDAY})?(?:{'|'.join(days)})(?:(?:T|,? ){_CLOCK}(?: ?[AaPp][Mm])?)?"
    return Spelling("date", pattern, f"CAST(try_strptime({text}, {_FORMATS}) AS TIMESTAMP)")


PLAIN_DATE = Spelling("date", _ISO, "TRY_CAST({} AS DATE)")
ISO_DATE = Spelling("date", rf"{_ISO}(?:[T ]{_CLOCK})?", "TRY_CAST({} AS TIMESTAMP)")
INSTANT = Spelling(
    "date",
    rf"{_ISO}[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z| UTC| ?[-+]\d\d(?::?\d\d)?)",
    r"timezone('UTC', TRY_CAST(regexp_replace(regexp_replace({}, ' ([-+])', '\1'), "
    r"'([T ]\d\d:\d\d)([-+Z ])', '\1:00\2') AS TIMESTAMPTZ))",
)
DAY_FIRST = _date(_DAY, _MONTH, r"\3-\2-\1")
MONTH_FIRST = _date(_MONTH, _DAY, r"\3-\1-\2")
SHORT_YEAR = Spelling(
    "date",
    rf"\d\d?(?:/\d\d?/|-\d\d-|\.\d\d\.|[-/ ]{_NAME}[-/ ])\d\d(?:,? {_CLOCK}(?: ?[AaPp][Mm])?)?",
    "NULL",
)
GUARDED_TEXT = Spelling(
    "text", r"""=".*"|'\d+""", r"""nullif(regexp_replace({}, '^="(.*)"$|^''(\d+)$', '\1\2'), '')"""
)
"""How exports keep a spreadsheet from dropping a code's zeros."""

# Text that a caller might take for dates or numbers, and why it is neither.
LOOKALIKES = {
    SHORT_YEAR: "doesn't give the year in full. Convert it with strptime",
    Spelling(
        "date",
        rf"(?:{_WEEKDAY})?(?:{_YEAR}[-./]{_MONTH}[-./]{_DAY}|{_DAY}[-./]{_DAY}[-./]{_YEAR}"
        rf"|{_DAY}\.?[-/ ](?:de )?[^\d ]{{3,10}}[-/ ](?:de )?{_YEAR}|{_NAME}\.? {_DAY},? {_YEAR})"
        rf"(?:(?:[T :]|, | at ){_CLOCK}.{{0,20}})?|{_NAME}[- ](?:{_YEAR}|\d\d)|{_MONTH}/{_YEAR}",
        "NULL",
    ): "is a date in a form that isn't recognised. Convert it with strptime",
    Spelling("time", r"\d+:\d\d(?::\d\d)?", "NULL"): "is a time or a duration. Cast it to INTERVAL",
    Spelling("number", r"-?\d[\d.,]* [A-Za-z°]{1,3}", "NULL"): "has a unit. Take it off with split_part",
}

# In order of preference. The plain ones add nothing but speed.
SPELLINGS = (
    INTEGER,
    PLAIN_NUMBER,
    PLAIN_COMMA_NUMBER,
    POINT_NUMBER,
    COMMA_NUMBER,
    PLAIN_DATE,
    ISO_DATE,
    INSTANT,
    DAY_FIRST,
    MONTH_FIRST,
    BOOLEAN,
)


def kind_of(cell: str) -> str | None:
    """Return what a cell looks like by itself, or `None` for text."""
    return next(
        (spelling.kind for spelling in (*SPELLINGS, DIGITS, SHORT_YEAR, MISSING) if spelling.fits(cell)), None
    )
