"""Reading the command line and the environment. A flag beats its variable."""

from __future__ import annotations

import argparse
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from filesystem_mcp import __version__
from filesystem_mcp.errors import StartupError
from filesystem_mcp.settings.options import DECLARED, GROUPS, Declared, OutOfRange, Settings, absolute

CLIENT_VARIABLE = re.compile(r"\$\{[^}]+\}")
"""An argument that `--setup` passes on, to be filled in when the client starts the server."""
_VARIABLE_ARGUMENT = re.compile(r"\$\{(\w+)\}")
_SWITCH_VALUES = {"true": True, "1": True, "false": False, "0": False}
_EXAMPLES = """examples:
  filesystem-mcp ~/project                    serve one folder over stdio
  filesystem-mcp ~/Documents --read-only      let it look, but change nothing
  filesystem-mcp ~/project --setup cursor     print a client's configuration
"""


@dataclass(frozen=True, slots=True)
class Invocation:
    settings: Settings
    warnings: list[str]
    print_config: bool
    setup: str | None
    write: bool
    server_arguments: list[str]
    """The command line again, without --setup, in a form that works from any folder."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise StartupError(f"{message} (see --help)")


def parse(arguments: Sequence[str], environment: Mapping[str, str]) -> Invocation:
    given = _parser().parse_intermixed_args(arguments)
    if given.write and not given.setup:
        raise StartupError("--write goes with --setup CLIENT")
    folders, again = list[str](), list[str]()
    for argument in given.folders:
        if given.setup and CLIENT_VARIABLE.fullmatch(argument):
            again.append(argument)
        elif (folder := _from_environment(argument, environment)).strip():
            folders.append(absolute(folder))
            again.append(folders[-1])
    values: dict[str, Any] = {"folders": tuple(folders)}
    warnings: list[str] = []
    for declared in DECLARED:
        flags = _from_flag(declared, getattr(given, declared.name, None) or [], warnings)
        found = _from_variable(declared, environment, warnings) if declared.option.split or not flags else []
        if found := flags + found:
            values[declared.name] = tuple(found) if declared.option.split else found[-1]
        for value in flags:
            again += [str(declared.flag), str(value)] if declared.option.value else [str(declared.flag)]
    return Invocation(Settings(**values), warnings, given.print_config, given.setup, given.write, again)


def _from_environment(argument: str, environment: Mapping[str, str]) -> str:
    match = _VARIABLE_ARGUMENT.fullmatch(argument)
    return environment.get(match[1], "") if match else argument


def _from_flag(declared: Declared, texts: list[str], warnings: list[str]) -> list[Any]:
    if declared.option.value is None:
        return [True] * bool(texts)
    return _parsed(declared, str(declared.flag), texts, warnings, strict=True)


def _from_variable(declared: Declared, environment: Mapping[str, str], warnings: list[str]) -> list[Any]:
    option, text = declared.option, environment.get(declared.variable, "").strip()
    if not text:
        return []
    if option.value is None:
        if text.lower() not in _SWITCH_VALUES:
            if option.is_strict:
                raise StartupError(f"{declared.variable} must be true, 1, false or 0")
            warnings.append(f"{declared.variable} must be true, 1, false or 0, so it is ignored")
        return [_SWITCH_VALUES.get(text.lower(), False)]
    texts = [part.strip() for part in option.split(text) if part.strip()] if option.split else [text]
    return _parsed(declared, declared.variable, texts, warnings, strict=option.is_strict)


def _parsed(
    declared: Declared, label: str, texts: list[str], warnings: list[str], *, strict: bool
) -> list[Any]:
    values = []
    for text in texts:
        try:
            values.append(declared.option.parse(text))
        except ValueError as error:
            problem = f"{label} {error}" if declared.option.value == "KEY" else f"{label} {text!r} {error}"
            if declared.option.is_strict or (strict and not isinstance(error, OutOfRange)):
                raise StartupError(problem) from None
            warnings.append(f"{problem}, so it is ignored")
    return values


def describe(declared: Declared) -> str:
    """Return a setting's help, with its default."""
    option, default = declared.option, declared.default
    text = option.help + ("; repeatable" if option.split and declared.flag else "")
    return f"{text} (default: {default})" if default else text


def _parser() -> _Parser:
    variables = [f"  {d.variable:<29} {describe(d)}" for d in DECLARED if not d.flag]
    parser = _Parser(
        prog="filesystem-mcp",
        usage="%(prog)s [FOLDER ...] [options]",
        description="Lets an assistant read, search and change files in allowed folders, and nowhere else.\n"
        "Each option can also be set by the variable in brackets.",
        epilog="\n".join(["variables without a flag:", *variables, "", _EXAMPLES]),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=32),
        allow_abbrev=False,
    )
    parser.add_argument(
        "folders", nargs="*", metavar="FOLDER", help="an allowed folder, or ${NAME} of a variable"
    )
    parser.add_argument("-v", "--version", action="version", version=__version__)
    parser.add_argument("--print-config", action="store_true", help="print the settings in force, and exit")
    parser.add_argument(
        "--setup", metavar="CLIENT", help="print a client's configuration, such as claude-desktop's"
    )
    parser.add_argument("--write", action="store_true", help="with --setup: merge it into the client's file")
    groups = {name: parser.add_argument_group(name) for name in GROUPS}
    for declared in DECLARED:
        if declared.flag:
            value = declared.option.value
            kind: dict[str, Any] = {"action": "append", "metavar": value} if value else {"action": "count"}
            text = f"{describe(declared)} [{declared.variable}]"
            groups[declared.option.group].add_argument(declared.flag, help=text, **kind)
    return parser
