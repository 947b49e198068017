"""Every setting, with what `--help`, the parser and the docs need to know of it."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from decimal import Decimal
from typing import Any, TypeVar

from filesystem_mcp.errors import Failure, StartupError
from filesystem_mcp.text.decoding import codec_name

T = TypeVar("T")

MIB = 1 << 20
MAX_REQUEST_SIZE = 32 * MIB
LOG_LEVELS = {
    "debug": logging.DEBUG,
    **dict.fromkeys(("info", "notice"), logging.INFO),
    **dict.fromkeys(("warning", "warn"), logging.WARNING),
    "error": logging.ERROR,
    **dict.fromkeys(("critical", "alert", "emergency"), logging.CRITICAL),
}


class OutOfRange(ValueError):
    """A number that the server can do without: it warns, and uses the default."""


@dataclass(frozen=True, slots=True)
class Option:
    group: str
    help: str
    value: str | None = None
    """What the value is called in the help. None for a switch."""
    parse: Callable[[str], Any] = str
    split: Callable[[str], Sequence[str]] | None = None
    """How its variable holds several values. The flag can then be repeated, and adds to them."""
    variable: str | None = None
    """If not `FS_` and the setting's name."""
    has_flag: bool = True
    is_strict: bool = False
    """Whether a bad value in the variable stops the server, as one in the flag does."""


def _option(default: T, *arguments: Any, **details: Any) -> T:
    return field(default=default, metadata={"option": Option(*arguments, **details)})


@dataclass(frozen=True, slots=True)
class Number:
    kind: Callable[[str], float]
    low: float
    high: float

    def __call__(self, text: str) -> float:
        try:
            number = self.kind(text)
        except ValueError:
            raise ValueError("must be a whole number" if self.kind is int else "must be a number") from None
        if not self.low <= number <= self.high:
            raise OutOfRange(f"must be from {self}")
        return number

    def __str__(self) -> str:
        return f"{Decimal(str(self.low)):,f} to {self.high:,}"


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"must be one of {', '.join(choices)}")
        return text.lower()

    return parse


def _encoding(text: str) -> str:
    try:
        name = codec_name(text)
    except Failure:
        raise ValueError("is not a known text encoding") from None
    if "\n".encode(name) != b"\n":
        raise ValueError("must be an encoding that extends ASCII, such as cp1251 or shift_jis")
    return name


def _state_key(text: str) -> str:
    if len(os.fsencode(text)) < 32:
        raise ValueError("must have at least 32 bytes")
    return text


def absolute(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    try:
        return os.path.abspath(os.path.expanduser(text))
    except OSError:
        raise StartupError(f"{text!r} is relative, and the working folder is gone") from None


def _paths(text: str) -> list[str]:
    return text.split(os.pathsep)


def _commas(text: str) -> list[str]:
    return re.findall(r"(?:\{[^{}]*\}|[^,])+", text)  # a comma in braces belongs to its glob


_FOLDERS, _POLICY, _LIMITS, _HISTORY, _HTTP, _OTHER = GROUPS = (
    *("Folders", "Policy", "Limits", "History", "HTTP", "Other"),
)
_NONE: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    allowed_dirs: tuple[str, ...] = _option(
        _NONE,
        _FOLDERS,
        "more allowed folders; a bad one only warns",
        "PATH",
        absolute,
        _paths,
        has_flag=False,
    )
    read_only_dir: tuple[str, ...] = _option(
        _NONE, _FOLDERS, "a folder that can be read but not changed", "PATH", absolute, _paths
    )
    allow_cwd: bool = _option(False, _FOLDERS, "allow the working folder")
    walk_cwd: bool = _option(
        False,
        _FOLDERS,
        "allow the project around the working folder: the nearest with .git, package.json or pyproject.toml",
        variable="FS_ALLOW_CWD_WALK",
    )
    allow_missing_roots: bool = _option(False, _FOLDERS, "accept a folder that doesn't exist yet")
    root_boundary: tuple[str, ...] = _option(
        _NONE,
        _FOLDERS,
        "every folder, client Root and grant must be inside this one",
        "PATH",
        absolute,
        _paths,
    )

    read_only: bool = _option(False, _POLICY, "leave out every tool that writes", is_strict=True)
    deny: tuple[str, ...] = _option(
        _NONE, _POLICY, "deny names that match; beats --allow", "GLOB", split=_commas, variable="FS_DENYLIST"
    )
    allow: tuple[str, ...] = _option(
        _NONE,
        _POLICY,
        "lift the default rules for these names",
        "GLOB",
        split=_commas,
        variable="FS_ALLOWLIST",
    )
    allow_sensitive: bool = _option(
        False, _POLICY, "lift all default rules: secrets, .git, client configurations"
    )

    max_output: int = _option(50_000, _LIMITS, "text in one reply", "CHARS", Number(int, 100, 1024 * MIB))
    timeout: float = _option(30, _LIMITS, "one scan or query", "SECONDS", Number(float, 0.000001, 86_400))
    max_file_size: int = _option(
        10 * MIB, _LIMITS, "the largest file to edit, patch or diff", "BYTES", Number(int, MIB, 100 * MIB)
    )
    max_watchers: int = _option(
        256, _LIMITS, "paths watched at once", "N", Number(int, 1, 4096), has_flag=False
    )

    history_size: int = _option(
        1024 * MIB,
        _HISTORY,
        "old contents kept for undo; 0 turns undo off",
        "BYTES",
        Number(int, 0, 1 << 60),
    )
    history_dir: str | None = _option(
        None, _HISTORY, "keep history here, across restarts and between replicas", "PATH", absolute
    )
    audit_log: str | None = _option(
        None, _HISTORY, "add a JSON line for each change and denial", "FILE", absolute
    )

    port: int | None = _option(
        None,
        _HTTP,
        "serve HTTP on this port, instead of stdio",
        "PORT",
        Number(int, 1, 65535),
        is_strict=True,
    )
    http_host: str = _option("127.0.0.1", _HTTP, "the address to listen on", "HOST")
    api_key: str | None = _option(
        None, _HTTP, "the bearer key, of 16 or more characters; required off loopback", "KEY"
    )
    allowed_hosts: tuple[str, ...] = _option(
        _NONE, _HTTP, "the names by which clients may reach the server", "HOST", split=_commas, has_flag=False
    )
    allow_unrestricted_hosts: bool = _option(
        False, _HTTP, "on 0.0.0.0 or ::, accept any Host header", has_flag=False
    )
    allowed_origins: tuple[str, ...] = _option(
        _NONE, _HTTP, "the web origins that may call the server", "ORIGIN", split=_commas, has_flag=False
    )
    rate_limit_rpm: int | None = _option(
        None,
        _HTTP,
        "requests a minute from one address: by default 120 with a key, else 6000",
        "N",
        Number(int, 1, 100_000),
        has_flag=False,
    )
    trust_proxy: str | None = _option(
        None, _HTTP, "the proxies in front: their number, or their addresses", "PROXIES", has_flag=False
    )
    public_url: str | None = _option(None, _HTTP, "the URL of /mcp as clients see it", "URL", has_flag=False)
    request_state_key: str | None = _option(
        None,
        _HTTP,
        "32 or more bytes that seal confirmations; replicas must share it",
        "KEY",
        _state_key,
        has_flag=False,
    )

    tools: str = _option(
        "native",
        _OTHER,
        "the tool set: native or reference",
        "SET",
        _one_of("native", "reference"),
        is_strict=True,
    )
    legacy_encoding: str = _option("cp1252", _OTHER, "for text that isn't Unicode", "NAME", _encoding)
    no_index: bool = _option(False, _OTHER, "never build the in-memory search index")
    log_level: str = _option("info", _OTHER, "debug, info, warning or error", "LEVEL", _one_of(*LOG_LEVELS))

    folders: tuple[str, ...] = ()
    """Those on the command line."""


@dataclass(frozen=True, slots=True)
class Declared:
    name: str
    default: Any
    option: Option

    @property
    def flag(self) -> str | None:
        return "--" + self.name.replace("_", "-") if self.option.has_flag else None

    @property
    def variable(self) -> str:
        return self.option.variable or f"FS_{self.name.upper()}"


DECLARED = [Declared(f.name, f.default, f.metadata["option"]) for f in fields(Settings) if f.metadata]
