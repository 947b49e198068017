"""Bytes to text and back: the one place that decides a file's encoding."""

from __future__ import annotations

import codecs
import math
import re
from dataclasses import dataclass

from filesystem_mcp.errors import Code, Failure

UTF8 = "utf-8"
BOM = "\ufeff"
WIDE_BOMS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
"""Longest first, since UTF-32's begins with UTF-16's."""
BINARY_PROBE = 8000
"""As in git, a NUL among this many leading bytes marks a file as binary."""
UNDECODED = re.compile("[\ud800-\udfff]")
"""Lone surrogates, which stand for bytes that no encoding explains."""


class BinaryFile(Failure):
    """Text was asked of a file that holds none."""


@dataclass(frozen=True, slots=True)
class Text:
    """A file's text, and what is needed to write it back as it was."""

    content: str
    """Without the BOM. A byte that the encoding doesn't define is kept as a lone surrogate."""
    encoding: str = UTF8
    """A Python codec that writes no BOM by itself, such as `utf-16-le`."""
    has_bom: bool = False

    def encode(self, content: str) -> bytes:
        """Return the bytes of this file, had it held `content`."""
        try:
            return (BOM + content if self.has_bom else content).encode(self.encoding, _errors(self.encoding))
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            raise Failure(
                Code.INVALID_INPUT,
                f"The file is {self.encoding}, which can't hold {character!r} (U+{ord(character):04X}).",
                "Use another character, or write the text to a new file, which will be UTF-8.",
            ) from None


@dataclass(frozen=True, slots=True)
class Decoder:
    """UTF-16 or UTF-32 by BOM, else UTF-8 if valid, else `legacy`; `forced` overrides all of them."""

    legacy: str = "cp1252"
    forced: str | None = None

    def forcing(self, encoding: str | None) -> Decoder:
        return Decoder(self.legacy, codec_name(encoding)) if encoding else self

    def is_binary(self, data: bytes) -> bool:
        return data.find(0, 0, BINARY_PROBE) >= 0 and not self.forced and not data.startswith(WIDE_BOMS)

    def require_text(self, data: bytes) -> None:
        if self.is_binary(data):
            raise BinaryFile(
                Code.INVALID_INPUT,
                "This is a binary file, not text.",
                'If it is text without a BOM, name its encoding, such as encoding: "utf-16-le".',
            )

    def decode(self, data: bytes) -> Text:
        self.require_text(data)
        encoding = self.encoding_of(data)
        try:
            content = data.decode(encoding, _errors(encoding))
        except UnicodeDecodeError as error:
            raise Failure(
                Code.INVALID_INPUT, f"The file is not valid {encoding} at byte {error.start}."
            ) from None
        return Text(content.removeprefix(BOM), encoding, content.startswith(BOM))

    def encoding_of(self, data: bytes) -> str:
        """Return the codec for `data`, which must end on a whole character."""
        name = self.forced or self._detect(data)
        if name in ("utf-16", "utf-32"):  # these would write a BOM and a byte order of their own
            return f"{name}-be" if data.startswith(BOM.encode(f"{name}-be")) else f"{name}-le"
        return name

    def _detect(self, data: bytes) -> str:
        from charset_normalizer import from_bytes  # 60 ms that the handshake need not wait for

        # A sample of one character leaves the library nothing to guess from, so the first encoding that
        # fits wins. With its usual samples it reads the UTF-8 text "─m" as cp1252.
        match = from_bytes(
            data,
            cp_isolation=["utf_8", "utf_16", "utf_32", self.legacy],
            steps=1,
            chunk_size=1,
            threshold=math.inf,
            preemptive_behaviour=False,
            enable_fallback=False,
        ).best()
        return codec_name(match.encoding) if match and match.encoding != "ascii" else UTF8


def codec_name(encoding: str) -> str:
    """Return Python's name for a text encoding, however it was spelt."""
    try:
        "a".encode(encoding)
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise Failure(
            Code.INVALID_INPUT,
            f"{encoding!r} is not a known text encoding.",
            "Use a name such as utf-8, utf-16-le, cp1252 or shift_jis.",
        ) from None


def is_wide(encoding: str) -> bool:
    return encoding.startswith(("utf-16", "utf-32"))


def _errors(encoding: str) -> str:
    return "surrogatepass" if is_wide(encoding) else "surrogateescape"
